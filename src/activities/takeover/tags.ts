// Puts Holdfast's tags on what it did not make, and takes them off again. Nothing here deletes a resource.

import { chunk, uniq } from 'es-toolkit';
import type { Calls } from '../../kinds/calls.js';
import { isProblem } from '../../kinds/errors.js';
import type { Kind } from '../../kinds/kind.js';
import { canonical } from '../../model/json.js';
import { groupBy } from '../../model/lists.js';
import type { Taken } from '../../model/plan.js';
import { holderTag, OwnerTag, ownerTags, stackIdIn } from '../../model/tags.js';
import type { Survey } from '../../model/takeover.js';
import type { Holder, Owner, Site, Subject, Untagging } from '../../model/work.js';
import type { Session } from '../session.js';
import { forOneSlice } from '../steps.js';
import { foreignAmong, readOwnerTags, taggedIds } from './ownership.js';

const RESOURCES_PER_CALL = 200;

/** Returns the IDs of the members that it got to. */
export async function tagMembers(
  session: Session,
  { address }: Site,
  owner: Owner,
  attempt: string,
  members: Taken[],
): Promise<string[]> {
  const kind = session.kinds.kindOf(address, undefined);
  const { takesTags, partTag, provider } = kind;
  if (!takesTags || !provider?.tagging) return members.map(({ id }) => id);
  const tagging = provider.tagging(await session.calls.clientOf(kind));
  const done: string[] = [];
  const errors: unknown[] = [];
  await forOneSlice(session.calls, members, async ({ key, id, parts = [id] }) => {
    try {
      await tagging.write(parts, { ...ownerTags(owner, address, attempt, [key]), ...(partTag && { [partTag]: id }) });
      done.push(id);
    } catch (error) {
      // Thrown only once the other calls have ended, so that none lands after a rollback.
      errors.push(error);
    }
    return errors.length === 0;
  });
  if (errors.length > 0 && done.length === 0) throw errors[0];
  return done;
}

/** Returns how many resources showed with the tag. Only a pass that finds none shows that the work is done. */
export async function untag(session: Session, { tag, values, known, holder }: Untagging): Promise<number> {
  const keys = [...Object.values(OwnerTag), ...session.kinds.kinds.flatMap(({ partTag }) => partTag ?? [])];
  const tagged = await session.eachTagging(async (tagging, provider) => {
    const [named, found] = [
      taggedIds(session, provider, known),
      values.length > 0 ? await tagging.find(tag, values) : [],
    ];
    const owners = await readOwnerTags(tagging, uniq([...named, ...found]));
    const foreign = new Set(foreignAmong(owners, holder).map(({ id }) => id));
    const shown =
      values.length > 0 ? found : named.filter((id) => owners.get(id)?.[tag] !== undefined && !foreign.has(id));
    const gone = new Set<string>();
    const ours = uniq([...named.filter((id) => !foreign.has(id)), ...shown]);
    for (const alike of groupBy(ours, (id) => canonical(owners.get(id)))) {
      // Named with their values, so that a late call cannot disown the next owner.
      const tags = Object.fromEntries(keys.map((key) => [key, owners.get(alike[0])?.[key]]));
      for (const id of await exceptGone(alike, (ids) => tagging.remove(ids, tags))) gone.add(id);
    }
    return shown.filter((id) => !gone.has(id));
  });
  return tagged.length;
}

/** For members that no provider's `tagging` reaches. Can be repeated. */
export async function disownMembers(kind: Kind, calls: Calls, members: Subject[], stackId: string): Promise<true> {
  const client = await calls.clientOf(kind);
  // One that fails must not keep the others tagged, nor end the activity with their calls in flight.
  const results = await Promise.allSettled(members.map((member) => kind.disown?.(client, member, stackId)));
  for (const result of results) if (result.status === 'rejected') throw result.reason;
  return true;
}

/** Adds a recovery's claim to the members of its life. Returns how many lacked it, as `untag` does. */
export async function claim(session: Session, holder: Holder, blocks: Survey['taken']): Promise<number> {
  const ours = holderTag(holder);
  const claimed = await session.eachTagging(async (tagging, provider) => {
    const unclaimed = [...(await readOwnerTags(tagging, taggedIds(session, provider, blocks)))].flatMap(
      ([id, { [OwnerTag.stackId]: tag = '' }]) => (tag !== ours && stackIdIn(tag) === holder.stackId ? [id] : []),
    );
    const gone = await exceptGone(unclaimed, (ids) => tagging.write(ids, { [OwnerTag.stackId]: ours }));
    return unclaimed.filter((id) => !gone.has(id));
  });
  return claimed.length;
}

/** Makes a call for many resources at a time. One that is gone fails the whole call, so those are sorted out and returned. */
async function exceptGone(ids: string[], call: (ids: string[]) => Promise<unknown>): Promise<Set<string>> {
  const gone = new Set<string>();
  const send = async (batch: string[]): Promise<void> => {
    try {
      await call(batch);
    } catch (error) {
      if (!isProblem(error, 'not-found')) throw error;
      if (batch.length > 1) for (const half of chunk(batch, Math.ceil(batch.length / 2))) await send(half);
      else for (const id of batch) gone.add(id);
    }
  };
  for (const batch of chunk(ids, RESOURCES_PER_CALL)) await send(batch);
  return gone;
}
