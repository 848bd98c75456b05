// The ways in which a provisioner can end short of success.

/** It is known to have failed. */
export class Failed extends Error {}

/** A command was started, and its end was not seen. */
export class Lost extends Error {}

/** How a command ended: with a status, or by a signal. */
export type Exit = { status: number } | { signal: string };

export function checkExit(exit: Exit, what: string): void {
  if ('signal' in exit) throw new Failed(`${what} was ended by ${exit.signal}`);
  if (exit.status !== 0) throw new Failed(`${what} exited with status ${exit.status}`);
}

export function messageOf(error: unknown): string {
  if (error instanceof AggregateError) return error.errors.map(messageOf).join('; ');
  return error instanceof Error ? error.message : String(error);
}
