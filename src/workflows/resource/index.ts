import { continueAsNew, defineQuery, setHandler } from '@temporalio/workflow';
import type { ResourceLedger } from '../../model/ledger.js';
import { type BlockProgress, Message } from '../../model/protocol.js';
import { endedProgress } from '../progress.js';
import { keepDetailsCurrent, resourceDetails } from '../ui/details.js';
import { shielded } from '../waiting.js';
import { converge } from './converge.js';
import { reportWaits } from './report.js';
import { BlockRun } from './run.js';
import type { Position, ResourceTask } from './task.js';
import { unwind } from './unwind.js';

/**
 * Does one job for one block. However it ends, it returns its ledger as a value: the operation decides what has to be
 * undone.
 */
export function holdfastResource(task: ResourceTask, position?: Position): Promise<ResourceLedger> {
  return shielded(async (isCancelled) => {
    const run = new BlockRun(task, isCancelled, position);
    setHandler(defineQuery<BlockProgress>(Message.progress), () => run.progress);
    setHandler(defineQuery<ResourceLedger>(Message.ledger), () => run.result);

    const stopDetails = keepDetailsCurrent(() => resourceDetails(run.progress, run.book.members));
    void reportWaits(run);
    const { job } = task;
    const goesOn = job.to === 'converge' ? await converge(run, job) : await unwind(run, job);
    if (goesOn) await continueAsNew<typeof holdfastResource>({ ...task, ledger: run.book.ledger }, run.position);
    stopDetails(resourceDetails(endedProgress(run.progress), run.book.members));
    return run.result;
  });
}
