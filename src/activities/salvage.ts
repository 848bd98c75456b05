// Terminating a workflow runs none of its code, but a query replays its history and gets what it knew at the end.

import { Context, getClient } from '@temporalio/activity';
import { WorkflowFailedError, type WorkflowHandle } from '@temporalio/client';
import { unlessNotFound } from '../client/errors.js';
import { query } from '../client/query.js';
import { equal } from '../model/json.js';
import { inParallel } from '../model/lists.js';
import { Message, type StackState, stackRunsQuery, workflowIds } from '../model/protocol.js';
import type { Target } from '../model/record.js';
import { stackName } from '../stack/document.js';

/** A run that is terminated before it has read its predecessor holds nothing, so several may have to be asked. */
const MOST_RUNS_ASKED = 20;

/** A run with more events than this has certainly been run. */
const SHORT_HISTORY = 100;

/** Waits for a workflow to close, and asks it what it had done. Undefined if Temporal has nothing on it. */
export async function readLedger<T>(workflowId: string): Promise<T | undefined> {
  const client = getClient();
  const handle = client.workflow.getHandle(workflowId);
  try {
    await client
      .withAbortSignal(Context.current().cancellationSignal, () => handle.result())
      .catch((error: unknown) => {
        if (!(error instanceof WorkflowFailedError)) throw error;
      });
    return await ask<T>(handle);
  } catch (error) {
    return unlessNotFound(error);
  }
}

/** What the latest run of a stack that held anything held. */
export async function readStackState(name: string, exceptRunId?: string): Promise<StackState | undefined> {
  const client = getClient();
  const workflowId = workflowIds.stack(name);
  if (exceptRunId === undefined) {
    const current = await stateOf(client.workflow.getHandle(workflowId));
    if (current) return current;
  }
  const runs: { runId: string; startTime: Date }[] = [];
  for await (const run of client.workflow.list({
    query: `WorkflowId = ${JSON.stringify(workflowId)}`,
    pageSize: MOST_RUNS_ASKED,
  })) {
    if (run.runId !== exceptRunId && runs.push(run) === MOST_RUNS_ASKED) break;
  }
  for (const { runId } of runs.sort((a, b) => Number(b.startTime) - Number(a.startTime))) {
    const state = await stateOf(client.workflow.getHandle(workflowId, runId));
    if (state) return state;
  }
  return undefined;
}

/**
 * The stacks of this worker's task queue that are tied to a place.
 *
 * @param alsoNamed Temporal's listing lags, so stacks that are known of are asked for by name.
 */
export async function readStacksIn(target: Target, alsoNamed: string[]): Promise<StackState[]> {
  const { workflow } = getClient();
  const { taskQueue } = Context.current().info;
  const ids = new Set(alsoNamed.filter((name) => stackName.safeParse(name).success).map(workflowIds.stack));
  const query = stackRunsQuery(taskQueue);
  for await (const { workflowId } of workflow.list({ query })) ids.add(workflowId);
  const states: StackState[] = [];
  await inParallel([...ids], 8, async (id) => {
    const described = await workflow.getHandle(id).describe().catch(unlessNotFound);
    // A stack on another queue is in another account, and may have no worker to answer for it.
    const state =
      described?.taskQueue === taskQueue ? await readStackState(id.slice(workflowIds.stack('').length)) : undefined;
    if (!state) return;
    // A stack learns its place from its first operation, when that ends.
    const isSettling = state.running !== undefined && Object.keys(state.record.blocks).length === 0;
    if (isSettling || equal(state.record.target, target)) states.push(state);
  });
  return states;
}

async function stateOf(handle: WorkflowHandle): Promise<StackState | undefined> {
  try {
    // A result needs no worker, and the run may have been on another task queue.
    const { status } = await handle.describe();
    return status.name === 'COMPLETED' ? await handle.result() : await ask<StackState>(handle);
  } catch (error) {
    return unlessNotFound(error);
  }
}

/** Temporal cannot query a run that was closed before any worker ran it. The run that it continued knows as much. */
async function ask<T>(handle: WorkflowHandle): Promise<T | undefined> {
  const { status, historyLength, workflowId } = await handle.describe();
  const events =
    status.name !== 'RUNNING' && historyLength <= SHORT_HISTORY ? (await handle.fetchHistory()).events : undefined;
  if (!events || events.some((event) => event.workflowTaskCompletedEventAttributes))
    return query<T | undefined>(handle, status.name === 'RUNNING' ? Message.state : Message.ledger);
  const previous = events[0]?.workflowExecutionStartedEventAttributes?.continuedExecutionRunId;
  return previous ? ask(getClient().workflow.getHandle(workflowId, previous)) : undefined;
}
