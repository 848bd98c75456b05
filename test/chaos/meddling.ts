// What an operator can do to a stack's workflows with Temporal's own tools.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Client, isGrpcServiceError, ServiceError, WorkflowNotFoundError } from '@temporalio/client';
import { workflowIds } from '../../src/model/protocol.js';
import type { Meddling } from './sequences.js';
import { chosen } from './stacks.js';

const REASON = 'The chaos campaign drew it';

/** The server may have been killed, the workflow may have closed, and Temporal turns some resets down. */
function unlessTurnedDown(error: unknown): undefined {
  if (error instanceof WorkflowNotFoundError || error instanceof ServiceError || isGrpcServiceError(error)) return;
  throw error;
}

async function stateOf(temporal: Client, workflowId: string): Promise<string | undefined> {
  return (await temporal.workflow.getHandle(workflowId).describe().catch(unlessTurnedDown))?.status.name;
}

export async function isOperating(temporal: Client, stack: string): Promise<boolean> {
  return (await stateOf(temporal, workflowIds.operation(stack))) === 'RUNNING';
}

/** Returns what it did, or undefined if that is not known to have taken effect. */
export async function meddle(
  temporal: Client,
  stack: string,
  addresses: string[],
  meddling: Meddling,
): Promise<string | undefined> {
  const { by, workflow, block } = meddling;
  const ids =
    workflow === 'resource'
      ? addresses.map((address) => workflowIds.resource(stack, address))
      : [workflowIds[workflow](stack)];
  const states = await Promise.all(ids.map((id) => stateOf(temporal, id)));
  const running = ids.filter((_, at) => states[at] === 'RUNNING');
  const workflowId = chosen(running.length > 0 ? running : ids.filter((_, at) => states[at]), block);
  if (!workflowId) return undefined;
  const act = async (): Promise<string | undefined> => {
    if (by === 'reset') return reset(temporal, workflowId, meddling);
    await temporal.workflow.getHandle(workflowId).terminate(REASON);
    return `terminated ${workflowId}`;
  };
  return act().catch(unlessTurnedDown);
}

/** It mostly goes back within the latest run, and sometimes to any run that Temporal lists. */
async function reset(temporal: Client, workflowId: string, { run, task }: Meddling): Promise<string | undefined> {
  const runs = await runsOf(temporal, workflowId);
  const { runId: latest } = await temporal.workflow.getHandle(workflowId).describe();
  const runId = chosen([latest, latest, latest, chosen(runs, task)], run) ?? latest;
  const { events } = await temporal.workflow.getHandle(workflowId, runId).fetchHistory();
  const point = chosen(events?.filter((event) => event.workflowTaskCompletedEventAttributes) ?? [], task);
  if (!point) return undefined;
  await temporal.workflowService.resetWorkflowExecution({
    namespace: temporal.options.namespace,
    workflowExecution: { workflowId, runId },
    workflowTaskFinishEventId: point.eventId,
    requestId: randomUUID(),
    reason: REASON,
  });
  return `reset ${workflowId} to event ${point.eventId} of ${runId === latest ? 'its latest' : 'an earlier'} run`;
}

async function runsOf(temporal: Client, workflowId: string, condition = ''): Promise<string[]> {
  const runs: string[] = [];
  for await (const { runId } of temporal.workflow.list({ query: `WorkflowId = "${workflowId}" ${condition}` }))
    runs.push(runId);
  return runs;
}

/**
 * A stack that is left would sweep for ever, with no simulator to answer it, and one that is only terminated comes
 * back. So each run from which it could come back is deleted, until none is there.
 */
export async function erase(temporal: Client, stack: string): Promise<void> {
  const workflowId = workflowIds.stack(stack);
  const { namespace } = temporal.options;
  const deleteRun = (runId: string): Promise<unknown> =>
    temporal.workflowService
      .deleteWorkflowExecution({ namespace, workflowExecution: { workflowId, runId } })
      .catch(unlessTurnedDown);
  const isErased = async (): Promise<boolean> => {
    const ended = await runsOf(temporal, workflowId, 'AND ExecutionStatus IN ("Terminated", "Failed")');
    await Promise.all(ended.map(deleteRun));
    try {
      const { runId, status } = await temporal.workflow.getHandle(workflowId).describe();
      if (status.name === 'COMPLETED') return true;
      await deleteRun(runId);
      return false;
    } catch (error) {
      if (error instanceof WorkflowNotFoundError) return true;
      throw error;
    }
  };
  for (let tries = 0; tries < 30 && !(await isErased().catch(unlessTurnedDown)); tries++) await sleep(500);
  await temporal.workflow.getHandle(workflowIds.operation(stack)).terminate(REASON).catch(unlessTurnedDown);
}
