// Values of which Terraform's provider would have more. To ask for what they lack is no fault that `try` may pass over.
import type { Bare } from './value.js';

const INCOMPLETE = new WeakMap<object, string>();

export function markIncomplete(value: object, name: string): void {
  INCOMPLETE.set(value, name);
}

/** What it is called, if it is incomplete. */
export function incompleteName(value: Bare): string | undefined {
  return typeof value === 'object' ? INCOMPLETE.get(value) : undefined;
}
