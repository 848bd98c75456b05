import { condition, getExternalWorkflowHandle, workflowInfo } from '@temporalio/workflow';
import { type BlockReport, Message } from '../../model/protocol.js';
import { unlessClosed } from '../authority.js';
import { idsCell } from '../ui/details.js';
import type { BlockRun } from './run.js';

/** An operation's history is finite, and most blocks are done before anyone could look. */
const QUIET_MS = 2000;

/**
 * Tells the operation why this block is waiting, for the operation's page in the web UI. It does so when that changes,
 * and ever more rarely: a day's wait takes at most fifty reports. It starts no timer, and so delays nothing.
 */
export async function reportWaits(run: BlockRun): Promise<void> {
  const { parent } = workflowInfo();
  // A sweep's parent is the stack, which has no use for this.
  if (!run.task.reports || !parent?.workflowId.endsWith('/operation')) return;
  const state = run.at.report ?? { since: Date.now(), dueAt: Date.now() + QUIET_MS, said: '' };
  run.at.report = state;
  const gist = (): string => {
    const { wait, begun, finished, options = [] } = run.progress;
    return wait ? `${wait.code} ${begun} ${finished} ${options.map(({ refusal }) => refusal)}` : state.said;
  };
  for (;;) {
    await condition(() => Date.now() >= state.dueAt && gist() !== state.said);
    state.said = gist();
    state.dueAt = Date.now() + Math.max(QUIET_MS, (Date.now() - state.since) / 4);
    const report: BlockReport = {
      ticket: run.task.ticket,
      progress: run.progress,
      ids: idsCell(run.book.members.keys(), run.book.members.size),
    };
    await unlessClosed(getExternalWorkflowHandle(parent.workflowId, parent.runId).signal(Message.report, report));
  }
}
