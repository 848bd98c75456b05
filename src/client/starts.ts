// How a stack's workflow is started, by a client and by a worker alike.
import type { WorkflowExecutionInfo } from '@temporalio/client';
import { FORMAT_MEMO, workflowIds } from '../model/protocol.js';
import { RECORD_FORMAT } from '../model/record.js';

interface Start {
  workflowId: string;
  taskQueue: string;
  workflowIdConflictPolicy: 'USE_EXISTING';
  staticSummary: string;
}

export function stackStart(name: string, taskQueue: string): Start & { memo: Record<string, unknown> } {
  return {
    workflowId: workflowIds.stack(name),
    taskQueue,
    workflowIdConflictPolicy: 'USE_EXISTING',
    staticSummary: `stack \`${name}\``,
    memo: { [FORMAT_MEMO]: RECORD_FORMAT },
  };
}

export function migrationStart(name: string, taskQueue: string): Start & { args: [string] } {
  return {
    workflowId: workflowIds.migration(name),
    taskQueue,
    workflowIdConflictPolicy: 'USE_EXISTING',
    staticSummary: `migrate \`${name}\``,
    args: [name],
  };
}

/** A stack closes by itself only once it holds nothing. After any other end, a new run has to take its record over. */
export function wasEndedFromOutside({ status }: Pick<WorkflowExecutionInfo, 'status'>): boolean {
  return !['RUNNING', 'COMPLETED', 'CONTINUED_AS_NEW'].includes(status.name);
}
