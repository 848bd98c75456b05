import { WorkflowExecutionAlreadyStartedError } from '@temporalio/common';
import {
  ChildWorkflowCancellationType,
  ChildWorkflowFailure,
  type ChildWorkflowHandle,
  condition,
  getExternalWorkflowHandle,
  ParentClosePolicy,
  startChild,
  TemporalFailure,
  type Workflow,
  type WorkflowResultType,
} from '@temporalio/workflow';
import { summaryOf } from './ui/markdown.js';

export interface ChildOptions<W extends Workflow> {
  workflowId: string;
  args: Parameters<W>;
  summary: string;
  /** Waits for a workflow that still runs under the same ID, which a terminated parent has left behind. */
  awaitVacancy(): Promise<unknown>;
}

export async function startWhenVacant<W extends Workflow>(
  type: string,
  options: ChildOptions<W>,
): Promise<ChildWorkflowHandle<W>> {
  const { workflowId, args, summary } = options;
  for (;;) {
    try {
      return await startChild<Workflow>(type, {
        workflowId,
        args,
        staticSummary: summaryOf(summary),
        // The default would terminate the child along with its parent, in the middle of a call.
        parentClosePolicy: ParentClosePolicy.REQUEST_CANCEL,
        cancellationType: ChildWorkflowCancellationType.WAIT_CANCELLATION_COMPLETED,
      });
    } catch (error) {
      if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
      await options.awaitVacancy();
    }
  }
}

/** Waits for a child to close, and asks it to stop as soon as `shouldStop`. */
export async function seeThrough<W extends Workflow>(
  child: ChildWorkflowHandle<W>,
  shouldStop: () => boolean,
): Promise<{ result: WorkflowResultType<W> } | { failure: ChildWorkflowFailure }> {
  let isClosed = false;
  const closing = child
    .result()
    .then((result) => ({ result }), asChildFailure)
    .finally(() => {
      isClosed = true;
    });
  await condition(() => isClosed || shouldStop());
  if (!isClosed) {
    // It may close by itself before the request reaches it.
    await getExternalWorkflowHandle(child.workflowId)
      .cancel()
      .catch((error: unknown) => {
        if (!(error instanceof TemporalFailure)) throw error;
      });
  }
  return closing;
}

function asChildFailure(error: unknown): { failure: ChildWorkflowFailure } {
  if (error instanceof ChildWorkflowFailure) return { failure: error };
  throw error;
}
