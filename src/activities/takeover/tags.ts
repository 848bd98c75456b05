// Puts Holdfast's tags on what it did not make, and takes them off again. Nothing here deletes a resource.
import { DeleteTagsCommand } from '@aws-sdk/client-ec2';
import { chunks, unique } from '../../model/lists.js';
import { OwnerTag, ownerTags } from '../../model/tags.js';
import type { Taken } from '../../model/takeover.js';
import type { Owner, Site, Untagging } from '../../model/work.js';
import type { Ec2 } from '../aws/ec2.js';
import { isProblem } from '../aws/errors.js';
import { exactly } from '../aws/filters.js';
import { retag } from '../drivers/common.js';
import { DRIVERS, driverOf } from '../drivers/index.js';
import { forOneSlice } from '../stepping.js';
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
export async function untag(ec2: Ec2, { tag, value, known }: Untagging): Promise<number> {
  const shown = (await describeTags(ec2, exactly({ key: tag, value }))).flatMap(({ ResourceId }) => ResourceId ?? []);
  const named = known.flatMap(({ address, members }) => {
    const { search, partTag } = driverOf(address);
    return members.flatMap(({ id, parts }) => parts ?? (search && !partTag ? id : []));
  });
  let missing = 0;
  const strip = async (Resources: string[]): Promise<void> => {
    try {
      await ec2.send(new DeleteTagsCommand({ Resources, Tags: KEYS.map((Key) => ({ Key })) }));
    } catch (error) {
      // One that is gone fails the whole call.
      if (!isProblem(error, 'not-found')) throw error;
      if (Resources.length > 1)
        for (const half of chunks(Resources, Math.ceil(Resources.length / 2))) await strip(half);
      else if (shown.includes(Resources[0] ?? '')) missing++;
    }
  };
  for (const batch of chunks(unique([...named, ...shown]), RESOURCES_PER_CALL)) await strip(batch);
  return shown.length - missing;
}
