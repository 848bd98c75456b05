// Random sequences of operations on one stack.
import fc from 'fast-check';
import type { FailurePolicy } from '../../src/model/protocol.js';
import { type Resources, TRESPASSERS } from './catalogue.js';
import { type Trouble, trouble } from './faults.js';
import { addition, choice, type Edit, edit, edited } from './stacks.js';
import { DEADLINES_MS } from './timing.js';

export type Victim = 'a worker' | 'both workers' | 'the server';

export interface Interruption {
  by: 'cancel' | 'destroy' | Victim;
  /** It comes during this one of the operation's calls that change something, if there are so many. */
  atCall: number;
  /** That call is held meanwhile: after EC2 has acted on it, or before. */
  held: 'hang' | 'stall';
}

export interface Step {
  /** What to apply. Without it, the step is a destroy. */
  resources?: Resources;
  onFailure: FailurePolicy;
  deadlineMs?: number;
  troubles: Trouble[];
  interruption?: Interruption;
  /** Chooses an instance that someone stops beforehand. */
  stopped?: number;
  /** The next step begins at once, while this one's late calls and sweeps are still to come. */
  isRushed: boolean;
}

export interface Sequence {
  steps: Step[];
  /** Whether a last step that stopped short is followed by an undisturbed apply, before the last destroy. */
  isMended: boolean;
}

/** It shrinks to undefined, and to nothing else. */
function sometimes<T>(percent: number, arbitrary: fc.Arbitrary<T>): fc.Arbitrary<T | undefined> {
  return fc.oneof(
    { withCrossShrink: true },
    { weight: 100 - percent, arbitrary: fc.constant(undefined) },
    { weight: percent, arbitrary: fc.noShrink(arbitrary) },
  );
}

const happens = (percent: number): fc.Arbitrary<boolean> => sometimes(percent, fc.constant(true)).map(Boolean);

const weighing = (weight: number, by: Interruption['by']) => ({ weight, arbitrary: fc.constant(by) });

const interruption: fc.Arbitrary<Interruption> = fc.record({
  // A kill strikes every sequence that is running, so few of them need to ask for one.
  by: fc.oneof(
    weighing(22, 'cancel'),
    weighing(6, 'destroy'),
    weighing(3, 'a worker'),
    weighing(2, 'both workers'),
    weighing(2, 'the server'),
  ),
  atCall: fc.constantFrom(1, 1, 1, 2, 2, 3, 3, 4, 5, 7),
  held: fc.constantFrom('hang', 'hang', 'stall'),
});

function drafts(edits: fc.Arbitrary<Edit[]>, isDestroy: fc.Arbitrary<boolean>) {
  return fc.record({
    edits,
    troubles: fc.array(trouble, { maxLength: 10, size: 'max' }),
    interruption: sometimes(35, interruption),
    deadlineMs: sometimes(12, fc.constantFrom(...DEADLINES_MS)),
    trespasser: sometimes(8, fc.constantFrom(...Object.entries(TRESPASSERS))),
    stopped: sometimes(30, choice),
    keeps: happens(25),
    isRushed: happens(30),
    isDestroy,
  });
}

const first = drafts(fc.array(addition, { minLength: 1, maxLength: 3 }), fc.constant(false));
const later = drafts(fc.array(edit, { minLength: 1, maxLength: 2 }), happens(20));

export const sequence: fc.Arbitrary<Sequence> = fc
  .record({ later: fc.array(later, { maxLength: 3, size: 'max' }), first, isMended: happens(50) })
  .map(({ first, later, isMended }) => {
    let stack: Resources = {};
    const steps = [first, ...later].map(({ edits, trespasser, keeps, isDestroy, deadlineMs, ...rest }): Step => {
      if (isDestroy) return { ...rest, onFailure: 'rollback' };
      stack = edits.reduce(edited, stack);
      const resources = { ...stack, ...Object.fromEntries(trespasser ? [trespasser] : []) };
      // A timeout beyond the deadline is refused.
      const deadline = Object.values(stack).some(({ timeouts }) => timeouts) ? {} : { deadlineMs };
      return { resources, onFailure: keeps ? 'keep' : 'rollback', ...deadline, ...rest };
    });
    return { steps, isMended };
  });

/** A seed stands for one sequence, whatever else is in the run. */
export function only(seed: number) {
  return { seed, numRuns: 1, unbiased: true };
}

export function sequenceOf(seed: number): Sequence {
  const [drawn] = fc.sample(sequence, only(seed));
  if (!drawn) throw new Error(`The seed ${seed} gave no sequence`);
  return drawn;
}
