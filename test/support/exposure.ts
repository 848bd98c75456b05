// Gathers all that someone with no key can read.
import { inflateSync } from 'node:zlib';
import type { Client } from '@temporalio/client';

/** Every text in a value, with what Base64 and compression hide. */
export function exposedIn(value: unknown): string[] {
  if (value instanceof Uint8Array) return exposedIn(inflated(value).toString());
  if (typeof value === 'object' && value !== null) return Object.entries(value).flat().flatMap(exposedIn);
  if (typeof value !== 'string') return [String(value)];
  const runs = value.match(/[A-Za-z0-9+/]{12,}/g) ?? [];
  // A run can start with letters that are no part of the encoding.
  return [value, ...runs.flatMap((run) => [0, 1, 2, 3].map((at) => Buffer.from(run.slice(at), 'base64').toString()))];
}

function inflated(bytes: Uint8Array): Buffer {
  try {
    return inflateSync(bytes);
  } catch {
    return Buffer.from(bytes);
  }
}

/** Each run in the namespace: its listing, its history and, with a worker to answer, its details for the web UI. */
export async function everyRun(temporal: Client): Promise<{ type: string; texts: string[] }[]> {
  const { namespace } = temporal.options;
  const { executions } = await temporal.workflowService.listWorkflowExecutions({ namespace, pageSize: 1000 });
  const runs = [];
  for (const listed of executions) {
    const handle = temporal.workflow.getHandle(listed.execution?.workflowId ?? '', listed.execution?.runId ?? '');
    const type = listed.type?.name ?? '';
    const details = /Stack|Operation|Resource/.test(type) && (await handle.query('__temporal_workflow_metadata'));
    runs.push({ type, texts: exposedIn([listed, await handle.fetchHistory(), details]) });
  }
  return runs;
}
