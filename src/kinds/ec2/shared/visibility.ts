// For what a read does not show yet.
import { equal } from '../../../model/json.js';
import type { Args } from '../../../model/record.js';
import type { Watch } from '../../kind.js';

/** Waits until a new or changed resource reads back with these arguments, so that its dependents can rely on them. */
export function waitUntilShown<A extends Args>(on: string[]): Watch<A> {
  return {
    name: 'wait until ready',
    on,
    onCreate: true,
    until(seen, { to }) {
      const behind = on.find((name) => !equal(seen.args[name] ?? undefined, to[name]));
      return behind === undefined
        ? { state: 'done' }
        : { state: 'waiting', code: 'pending', message: `EC2 does not show the new ${behind} yet` };
    },
  };
}
