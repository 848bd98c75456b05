// A short expression can ask for a huge value, or for endless work. These stop it early.
import { LIMITS } from '../limits.js';
import { ExpressionError } from './syntax.js';
import type { Value } from './value.js';

/** `try` does not catch this one. */
export class LimitError extends ExpressionError {}

/** The members of the largest block, with all their attributes, have to fit. */
const MOST_SIZE = 4 * LIMITS.bytes;

/** About a second's work. Outputs are evaluated inside a workflow, which must not be held up for long. */
const MOST_STEPS = 20_000_000;

export class Budget {
  private spent = 0;

  spend(steps: number): void {
    this.spent += steps;
    if (this.spent > MOST_STEPS) throw new LimitError('this expression takes too many steps to work out');
  }
}

/** Several seconds' work, which leaves each of 2,500 members room for a long template. */
const MOST_STEPS_IN_ALL = 100_000_000;

/** Far more than a record can hold, as each fallback of a member has arguments of its own. */
const MOST_KEPT = 16 * LIMITS.bytes;

/** What all the expressions of one pass over a stack share. Many that are each within bounds can add up to too much. */
export class Allowance {
  private spent = 0;
  private kept = 0;

  spend(steps: number): void {
    this.spent += steps;
    if (this.spent > MOST_STEPS_IN_ALL)
      throw new LimitError("the stack's expressions together take too many steps to work out");
  }

  /** For a value that stays in memory until the pass is over. */
  keep(value: Value | undefined): void {
    this.kept += measure(value).size;
    if (this.kept > MOST_KEPT) throw new LimitError(`the stack expands past the limit of ${LIMITS.bytesInWords}`);
  }
}

/** For a text or a list whose length is known before it is built. */
export function checkLength(length: number): void {
  if (length > LIMITS.bytes) throw tooLarge();
}

export function bounded<T extends Value>(value: T): T {
  if (typeof value === 'string') checkLength(value.length);
  const { size, depth } = measure(value);
  if (size > MOST_SIZE) throw tooLarge();
  if (depth > LIMITS.nesting)
    throw new LimitError(`this value is over the limit of ${LIMITS.nesting} levels of nesting`);
  return value;
}

/** Like `map`, but it stops as soon as the results are together too large. */
export function mapBounded<Item, Result extends Value>(items: Item[], compute: (item: Item) => Result): Result[] {
  let size = 0;
  return items.map((item) => {
    const value = compute(item);
    size += measure(value).size;
    if (size > MOST_SIZE) throw tooLarge();
    return value;
  });
}

function tooLarge(): LimitError {
  return new LimitError(`this value expands past the limit of ${LIMITS.bytesInWords} for a stack`);
}

type Measure = { size: number; depth: number };

/** Values share their parts, so each list and map is measured only once. */
const MEASURES = new WeakMap<object, Measure>();

export function measure(value: Value | undefined): Measure {
  if (typeof value !== 'object' || value === null) {
    return { size: typeof value === 'string' ? value.length + 1 : 1, depth: 0 };
  }
  const known = MEASURES.get(value);
  if (known) return known;
  const total = { size: 1, depth: 1 };
  for (const part of Array.isArray(value) ? value : Object.entries(value).flat()) {
    const { size, depth } = measure(part);
    total.size += size;
    total.depth = Math.max(total.depth, depth + 1);
  }
  MEASURES.set(value, total);
  return total;
}
