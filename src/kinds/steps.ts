import type { Args } from '../model/record.js';
import type { Verdict, Watch } from './kind.js';
import type { Observation } from './schema.js';

export function doneIf(condition: boolean, seen: Pick<Observation, 'code' | 'message' | 'status'>): Verdict {
  return condition ? { state: 'done' } : { state: 'waiting', code: seen.code ?? seen.status, message: seen.message };
}

/** Every kind needs this step, or one like it, as it is what first reads a new resource's attributes. */
export function waitUntilReady<A extends Args>(): Watch<A> {
  return { name: 'wait until ready', onCreate: true, until: (seen) => doneIf(seen.status === 'ready', seen) };
}
