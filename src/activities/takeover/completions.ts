import type { KindSchema, Observation } from '../../kinds/schema.js';
import { digestOf } from '../../language/digests.js';
import type { Desired } from '../../language/passes/arguments.js';
import type { Key } from '../../model/keys.js';
import { identifiersOf } from '../../model/record.js';
import { adopt } from '../../planner/adoption.js';
import { ownerIdOf } from '../../planner/completions.js';
import type { Adopted, Findings } from './walk.js';

/** A resource that is taken over was set up by whoever made it, so its provisioners count as having run. */
export function alongWithOwners(kind: KindSchema, wanted: ReadonlyMap<Key, Desired>, findings: Findings): Adopted[] {
  const owners = new Set([...findings.adopted.values()].flat().flatMap(({ member }) => identifiersOf(member, ['id'])));
  return [...wanted].flatMap(([key, desired]) => {
    const owner = ownerIdOf(kind, desired);
    if (owner === undefined || !owners.has(owner)) return [];
    const id = `taken-${digestOf(`${kind.type} ${owner}`).slice(0, 17)}`;
    const seen: Observation = { id, status: 'ready', args: {}, attributes: {} };
    return [{ key, id, seen, ...adopt(kind, key, seen, desired) }];
  });
}
