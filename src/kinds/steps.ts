import type { Args } from '../model/record.js';
import type { Kind, Step, Verdict, Watch } from './kind.js';
import type { Observation } from './schema.js';

export function doneIf(condition: boolean, seen: Pick<Observation, 'code' | 'message' | 'status'>): Verdict {
  return condition ? { state: 'done' } : { state: 'waiting', code: seen.code ?? seen.status, message: seen.message };
}

/** Every kind needs this step, or one like it, as it is what first reads a new resource's attributes. */
export function waitUntilReady<A extends Args>(): Watch<A> {
  return { name: 'wait until ready', onCreate: true, until: (seen) => doneIf(seen.status === 'ready', seen) };
}

/** Only an action that is for nothing but secret arguments is given their text. */
export function sendsSecrets({ secret = [] }: Pick<Kind, 'secret'>, step: Step): boolean {
  const { on = [] } = step;
  return 'act' in step && on.length > 0 && on.every((name) => secret.includes(name));
}
