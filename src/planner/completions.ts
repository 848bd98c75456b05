// Members that complete another, as provisioners do their resource, and so share its fate.

import type { KindSchema } from '../kinds/schema.js';
import { groupBy } from '../model/lists.js';
import type { Member } from '../model/record.js';
import type { Resolved } from './collisions.js';
import { draftsById } from './draft.js';
import type { Steps } from './steps.js';

export function ownerIdOf({ completes }: KindSchema, { args }: Pick<Member, 'args'>): string | undefined {
  const id = completes === undefined ? undefined : args[completes];
  return typeof id === 'string' ? id : undefined;
}

/**
 * By step, the IDs to delete just before it. Their deletion runs commands on an owner that the step takes away, and
 * that would be gone by the end of the apply, when the rest of what was replaced is deleted.
 */
export function forerunnersOf({ drafts, inTurn, clear }: Resolved, { stepOf, retiring }: Steps): Map<number, string[]> {
  const leaving = draftsById([...retiring, ...inTurn]);
  const found = drafts.flatMap(({ kind, action, member }) => {
    if (!member || member.stray || clear.has(member.id) || (action !== 'replace' && action !== 'delete')) return [];
    const owner = leaving.get(ownerIdOf(kind, member) ?? '');
    const step = owner && stepOf.get(owner);
    return step !== undefined && member.args[kind.removesOnce ?? ''] !== undefined ? [{ step, id: member.id }] : [];
  });
  return new Map(groupBy(found, ({ step }) => String(step)).map((alike) => [alike[0].step, alike.map(({ id }) => id)]));
}
