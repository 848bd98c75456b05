import { covers } from './paths.js';
import type { StepInfo, Transition } from './work.js';

/** The arguments of a transition that this step changes or waits for. */
export function pathsAt(step: StepInfo, { paths }: Pick<Transition, 'paths'>): string[] {
  return paths.filter((path) => covers(step.on, path));
}

export function takes(step: StepInfo, transition: Pick<Transition, 'fresh' | 'paths' | 'observed'>): boolean {
  const isCalledFor = step.ifObserved !== undefined && Boolean(transition.observed[step.ifObserved]);
  return (transition.fresh && (step.onCreate || isCalledFor)) || pathsAt(step, transition).length > 0;
}
