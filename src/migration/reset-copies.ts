import type { Client } from '@temporalio/client';
import { unlessNotFound } from '../client/errors.js';
import { FORMAT_MEMO, Message, placeOf, workflowIds } from '../model/protocol.js';
import { readOpening } from './history.js';

/**
 * Ends a running operation or resource workflow of format 1 if a reset has made it. Other copies stop by
 * themselves, but this one cannot be replayed that far, and would keep its ID for ever.
 *
 * @returns Whether the run needs no further look. Before its stack is migrated, a copy may be doing its work.
 */
export async function endIfResetCopy(client: Client, workflowId: string, runId: string): Promise<boolean> {
  if (!(await readOpening(client, { workflowId, runId }, 1)).isCopy) return true;

  const { workflow } = client;
  const { stack = '' } = placeOf(workflowId);
  const described = await workflow.getHandle(workflowIds.stack(stack)).describe().catch(unlessNotFound);
  if (described?.status.name === 'RUNNING' && !(FORMAT_MEMO in (described.memo ?? {}))) return false;
  // Told first, so that nobody is left waiting if this worker dies in between.
  for (const parent of [workflowIds.operation(stack), workflowIds.stack(stack)])
    await workflow.getHandle(parent).signal(Message.reset, workflowId).catch(unlessNotFound);
  const reason = 'A reset retries nothing and undoes nothing. Use "holdfast apply" or "holdfast destroy".';
  await workflow.getHandle(workflowId, runId).terminate(reason).catch(unlessNotFound);
  return true;
}
