import { continueAsNew, defineQuery, setHandler, workflowInfo } from '@temporalio/workflow';
import type { ResourceLedger } from '../../model/ledger.js';
import { type BlockProgress, Message, placeOf, workflowIds } from '../../model/protocol.js';
import { checkParent, ownRunId, unlessReset } from '../authority.js';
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
  const { stack = '' } = placeOf(workflowInfo().workflowId);
  return shielded((isCancelled) =>
    unlessReset([workflowIds.operation(stack), workflowIds.stack(stack)], async () => {
      checkParent(task?.site?.runId);
      const run = new BlockRun({ ...task, site: { ...task.site, runId: ownRunId() } }, isCancelled, position);
      setHandler(defineQuery<BlockProgress>(Message.progress), () => run.progress);
      setHandler(defineQuery<ResourceLedger>(Message.ledger), () => run.result);

      const stopDetails = keepDetailsCurrent(() => resourceDetails(run.progress, run.book.members));
      void reportWaits(run);
      const { job } = task;
      const goesOn = job.to === 'converge' ? await converge(run, job) : await unwind(run, job);
      run.book.dropMootCalls(task.traits.surveyed);
      if (goesOn) await continueAsNew<typeof holdfastResource>({ ...task, ledger: run.book.ledger }, run.position);
      run.isClosed = true;
      stopDetails(resourceDetails(endedProgress(run.progress), run.book.members));
      return run.result;
    }),
  );
}
