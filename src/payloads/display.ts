import type { Payload } from '@temporalio/common';

/** How the SDK starts its answer to the query with which the web UI gets a workflow's current details. */
const WORKFLOW_METADATA = '{"definition":{"type":';

/**
 * The SDK does not tell a codec what a payload is for, so what the web UI shows is known by its shape: a summary is
 * a bare string. Holdfast's other bare strings are names and IDs. All that a stack's author wrote travels in maps.
 */
export function isForDisplay(payload: Payload): boolean {
  if (label(payload, 'encoding') !== 'json/plain') return false;
  const start = textOf(payload.data?.subarray(0, WORKFLOW_METADATA.length));
  return start.startsWith('"') || start === WORKFLOW_METADATA;
}

export function label({ metadata }: Payload, name: string): string {
  return textOf(metadata?.[name]);
}

function textOf(bytes: Uint8Array | undefined): string {
  return bytes ? Buffer.from(bytes).toString() : '';
}
