// Puts Holdfast's tags on what it did not make, and takes them off again. Nothing here deletes a resource.

import { DeleteTagsCommand } from '@aws-sdk/client-ec2';
import { canonical } from '../../model/json.js';
import { chunks, groupBy, unique } from '../../model/lists.js';
import { holderTag, OwnerTag, ownerTags, stackIdIn } from '../../model/tags.js';
import type { Survey, Taken } from '../../model/takeover.js';
import type { Holder, Owner, Site, Untagging } from '../../model/work.js';
import type { Ec2 } from '../aws/ec2.js';
import { isProblem } from '../aws/errors.js';
import { exactly, literally } from '../aws/filters.js';
import { retag } from '../drivers/common.js';
import { DRIVERS, driverOf } from '../drivers/index.js';
import { forOneSlice } from '../stepping.js';
import { foreignAmong, readOwnerTags, taggedIds } from './ownership.js';
import { describeTags } from './scan.js';

const KEYS = [...Object.values(OwnerTag), ...DRIVERS.flatMap(({ partTag }) => partTag ?? [])];
const RESOURCES_PER_CALL = 200;

/** Returns the IDs of the members that it got to. */
export async function tagMembers(
  ec2: Ec2,
  site: Site,
  owner: Owner,
  attempt: string,
  members: Taken[],
): Promise<string[]> {
  const { search, partTag } = driverOf(site.address);
  if (!search) return members.map(({ id }) => id);
  const done: string[] = [];
  const errors: unknown[] = [];
  await forOneSlice(site, members, async ({ key, id, parts = [id] }) => {
    try {
      await retag(
        ec2,
        parts,
        {},
        { ...ownerTags(owner, site.address, attempt, [key]), ...(partTag && { [partTag]: id }) },
      );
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

/** Returns how many resources EC2 showed with the tag. Only a pass that finds none shows that the work is done. */
export async function untag(ec2: Ec2, { tag, values, known, holder }: Untagging): Promise<number> {
  const named = taggedIds(known);
  const tagged = await describeTags(ec2, [...exactly({ key: tag }), { Name: 'value', Values: values.map(literally) }]);
  const shown = tagged.flatMap(({ ResourceId }) => ResourceId ?? []);
  const owners = await readOwnerTags(ec2, unique([...named, ...shown]));
  const foreign = new Set(foreignAmong(owners, holder).map(({ id }) => id));
  const gone = new Set<string>();
  const ours = unique([...named.filter((id) => !foreign.has(id)), ...shown]);
  for (const alike of groupBy(ours, (id) => canonical(owners.get(id)))) {
    // A tag that is named with its value goes only while it has that, so a late call cannot disown the next owner.
    const Tags = KEYS.map((Key) => ({ Key, Value: owners.get(alike[0])?.[Key] }));
    for (const id of await exceptGone(alike, (Resources) => ec2.send(new DeleteTagsCommand({ Resources, Tags }))))
      gone.add(id);
  }
  return shown.filter((id) => !gone.has(id)).length;
}

/** Adds a recovery's claim to the members of its life. Returns how many lacked it, as `untag` does. */
export async function claim(ec2: Ec2, holder: Holder, blocks: Survey['taken']): Promise<number> {
  const ours = holderTag(holder);
  const unclaimed = [...(await readOwnerTags(ec2, taggedIds(blocks)))].flatMap(
    ([id, { [OwnerTag.stackId]: tag = '' }]) => (tag !== ours && stackIdIn(tag) === holder.stackId ? [id] : []),
  );
  const gone = await exceptGone(unclaimed, (ids) => retag(ec2, ids, {}, { [OwnerTag.stackId]: ours }));
  return unclaimed.length - gone.size;
}

/** Makes a call for many resources at a time. One that is gone fails the whole call, so those are sorted out and returned. */
async function exceptGone(ids: string[], call: (ids: string[]) => Promise<unknown>): Promise<Set<string>> {
  const gone = new Set<string>();
  const send = async (batch: string[]): Promise<void> => {
    try {
      await call(batch);
    } catch (error) {
      if (!isProblem(error, 'not-found')) throw error;
      if (batch.length > 1) for (const half of chunks(batch, Math.ceil(batch.length / 2))) await send(half);
      else for (const id of batch) gone.add(id);
    }
  };
  for (const batch of chunks(ids, RESOURCES_PER_CALL)) await send(batch);
  return gone;
}
