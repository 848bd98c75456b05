import { randomUUID } from 'node:crypto';

/** The ID of each event at which a run can be reset. */
export async function resetPoints(world, workflowId, runId) {
  const { events } = await world.temporal.workflow.getHandle(workflowId, runId).fetchHistory();
  return events.filter((event) => event.workflowTaskCompletedEventAttributes).map(({ eventId }) => eventId);
}

/** Resets a run as the web UI does, and gives the failure with which the copy ends. */
export async function reset(world, workflowId, workflowTaskFinishEventId, runId) {
  const { workflow, workflowService, options } = world.temporal;
  const copy = await workflowService.resetWorkflowExecution({
    namespace: options.namespace,
    workflowExecution: { workflowId, runId },
    workflowTaskFinishEventId,
    requestId: randomUUID(),
    reason: 'retry',
  });
  return workflow
    .getHandle(workflowId, copy.runId, { followRuns: false })
    .result()
    .catch((error) => error.cause ?? error);
}
