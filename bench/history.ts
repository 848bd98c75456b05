import type { Client, WorkflowHandle } from '@temporalio/client';

export type HistoryEvent = NonNullable<Awaited<ReturnType<WorkflowHandle['fetchHistory']>>['events']>[number];

export interface WorkflowEvent {
  at: number;
  workflowId: string;
  event: HistoryEvent;
}

/** The events of every run of every workflow on the server, from a moment on. */
export async function eventsSince(client: Client, since: number): Promise<WorkflowEvent[]> {
  const runs = new Map<string, string>();
  for await (const { runId, workflowId } of client.workflow.list()) runs.set(runId, workflowId);

  const found: WorkflowEvent[] = [];
  for (const [runId, workflowId] of runs) {
    const { events } = await client.workflow.getHandle(workflowId, runId).fetchHistory();
    for (const event of events ?? []) {
      const { seconds, nanos } = event.eventTime ?? {};
      found.push({ at: Number(seconds) * 1000 + Math.floor((nanos ?? 0) / 1e6), workflowId, event });
      // The list can lag, so the runs that a history names join this loop too.
      const child = event.childWorkflowExecutionStartedEventAttributes?.workflowExecution;
      if (child?.runId && child.workflowId) runs.set(child.runId, child.workflowId);
      const nextRunId = event.workflowExecutionContinuedAsNewEventAttributes?.newExecutionRunId;
      if (nextRunId) runs.set(nextRunId, workflowId);
    }
  }
  return found.filter(({ at }) => at >= since);
}
