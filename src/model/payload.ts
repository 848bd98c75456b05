/** Temporal's limit on a payload is 2 MiB, and a workflow that goes past it is stuck. */
export const MOST_PAYLOAD_BYTES = 1.9 * 1024 * 1024;
