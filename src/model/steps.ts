import type { Packed } from './pack.js';
import { unpack } from './pack.js';
import { covers } from './paths.js';
import type { Answer } from './problem.js';
import type { RemovalResult, StepInfo, StepResult, Traits, Transition } from './work.js';

/** Recorded in the place of a secret's digest where the member may hold either text, so that the next apply sets it. */
export const IN_DOUBT = 'in doubt';

/** The arguments of a transition that this step changes or waits for. */
export function pathsAt(step: StepInfo, { paths }: Pick<Transition, 'paths'>): string[] {
  return paths.filter((path) => covers(step.on, path));
}

export function takes(step: StepInfo, transition: Pick<Transition, 'fresh' | 'paths' | 'observed'>): boolean {
  const isCalledFor = step.ifObserved !== undefined && Boolean(transition.observed[step.ifObserved]);
  return (transition.fresh && (step.onCreate || isCalledFor)) || pathsAt(step, transition).length > 0;
}

/** Whether the activity that makes a member may go on with its steps. */
export function followsCreate({ finishesInCreate, steps }: Traits, transition: Transition): boolean {
  return finishesInCreate && steps.every((step) => step.mayFollowCreate || !takes(step, transition));
}

/** Where an activity has failed as a whole, each of its members has that problem. */
export function resultsOf<Result extends StepResult | RemovalResult>(
  answer: Answer<Packed<Result>>,
  members: { id: string }[],
): (Result | Extract<StepResult, { state: 'problem' }>)[] {
  if (answer.ok) return unpack(answer.value);
  const { problem } = answer;
  return members.map(({ id }) => ({ id, state: 'problem', problem, changedNothing: problem.kind !== 'unknown' }));
}
