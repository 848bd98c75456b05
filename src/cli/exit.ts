import type { Outcome } from '../model/account.js';
import { Refusal } from '../model/protocol.js';

export const Exit = { done: 0, failed: 1, badInput: 2, needsAttention: 3, unreachable: 4, detached: 130 } as const;

export function exitFor(outcome: Outcome): number {
  return outcome === 'succeeded' ? Exit.done : outcome === 'needs-attention' ? Exit.needsAttention : Exit.failed;
}

/** The command line cannot be acted on. */
export class UsageError extends Error {
  override name = 'UsageError';
}

/** Goes by name, so that a command that fails offline never has to load the client's classes. */
export function exitForError(error: Error): number {
  if (['StackError', 'UsageError', 'KeyError'].includes(error.name)) return Exit.badInput;
  if (error.name === 'UnreachableError') return Exit.unreachable;
  return 'type' in error &&
    [Refusal.invalid, Refusal.noStack, Refusal.noTtl, Refusal.noKey].some((type) => type === error.type)
    ? Exit.badInput
    : Exit.failed;
}
