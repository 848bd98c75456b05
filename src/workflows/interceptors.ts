import type { ActivateInput, WorkflowInterceptors, WorkflowInternalsInterceptor } from '@temporalio/workflow';
import { Message, QUERY_RAN_AHEAD } from '../model/protocol.js';
import { lookForReset } from './authority.js';
import { refreshDetails } from './details.js';

/** The query by which the web UI reads a workflow's details. It takes no handler of ours. */
const METADATA_QUERY = '__temporal_workflow_metadata';

export function interceptors(): WorkflowInterceptors {
  return { internals: [{ activate: detectReset }, { activate: runAheadGuard() }, { activate: detailsOnDemand }] };
}

function detectReset(input: ActivateInput, next: (input: ActivateInput) => void): void {
  if (!input.activation.jobs?.some(({ queryWorkflow }) => queryWorkflow)) lookForReset();
  next(input);
}

function detailsOnDemand(input: ActivateInput, next: (input: ActivateInput) => void): void {
  if (input.activation.jobs?.some(({ queryWorkflow }) => queryWorkflow?.queryType === METADATA_QUERY)) refreshDetails();
  next(input);
}

/**
 * Guards against a fault in Temporal's SDK. To answer a query on a workflow that it has not cached, a worker also
 * applies the events that no workflow task has taken up yet, with the clock still at the last task. It then keeps that
 * run for the next task, and whatever the run decided by the stale clock can never be replayed: the workflow is stuck
 * for good. Failing the query is the only way to have the run dropped, and the client asks again.
 */
function runAheadGuard(): WorkflowInternalsInterceptor['activate'] {
  let lastTask: string | undefined;
  let hasRunAhead = false;
  return (input: ActivateInput, next: (input: ActivateInput) => void): void => {
    const { jobs, timestamp, historySizeBytes } = input.activation;
    const queries = (jobs ?? []).flatMap(({ queryWorkflow }) => queryWorkflow ?? []);
    if (queries.length === 0 && input.batchIndex === 0) {
      // Only the start of a workflow task moves these on.
      const task = `${timestamp?.seconds} ${timestamp?.nanos} ${historySizeBytes}`;
      hasRunAhead = task === lastTask;
      lastTask = task;
    }
    // A ledger is asked only of a closed workflow, which has no next task.
    if (hasRunAhead && queries.some(({ queryType }) => queryType !== Message.ledger)) throw new Error(QUERY_RAN_AHEAD);
    next(input);
  };
}
