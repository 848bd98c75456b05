import { DescribeTagsCommand, type Filter, type TagDescription } from '@aws-sdk/client-ec2';
import { type Key, parseKeys, typeOfAddress } from '../../model/keys.js';
import { OwnerTag, stackIdIn } from '../../model/tags.js';
import type { Observation } from '../../resources/kind.js';
import type { Ec2 } from '../aws/ec2.js';
import { literally } from '../aws/filters.js';
import { DRIVERS } from '../drivers/index.js';

/** A live resource, and what Holdfast's tags on it say. */
export interface Tagged {
  seen: Observation;
  stack: string;
  stackId: string;
  address: string;
  attempt: string;
  key: Key;
  /** Its type is that of its address. Otherwise it is, or was, a part of a member: a root disk, say. */
  isMember: boolean;
}

export function describeTags(ec2: Ec2, Filters: Filter[]): Promise<TagDescription[]> {
  return ec2.list(
    (NextToken) => new DescribeTagsCommand({ Filters, NextToken }),
    (page) => page.Tags,
  );
}

/** Everything in the region that carries the tags of a stack of this name or, without one, of any. */
export async function scan(ec2: Ec2, name?: string): Promise<Tagged[]> {
  const Values = [name === undefined ? '*' : literally(name)];
  const tags = await describeTags(ec2, [
    { Name: 'key', Values: [OwnerTag.stack] },
    { Name: 'value', Values },
  ]);
  const types = new Set(tags.map(({ ResourceType }) => ResourceType));
  const searches = DRIVERS.filter(({ resourceType }) => resourceType && types.has(resourceType)).map(async (driver) => {
    const found = (await driver.search?.(ec2, [{ Name: `tag:${OwnerTag.stack}`, Values }])) ?? [];
    return found
      .filter(({ status }) => status !== 'gone' && status !== 'deleting')
      .map((seen) => read(driver.kind.type, seen));
  });
  return (await Promise.all(searches)).flat();
}

function read(type: string, seen: Observation): Tagged {
  const tag = (name: keyof typeof OwnerTag): string => seen.tags?.[OwnerTag[name]] ?? '';
  const keys = parseKeys(tag('members'));
  return {
    seen,
    stack: tag('stack'),
    stackId: stackIdIn(tag('stackId')),
    address: tag('address'),
    attempt: tag('attempt'),
    // An imported instance has the launch index of a launch that was not ours.
    key: keys[keys.length > 1 ? (seen.slot ?? 0) : 0] ?? null,
    isMember: typeOfAddress(tag('address')) === type,
  };
}

/** Those that are neither among `held` nor, however indirectly, part of something that is. */
export function outside(finds: Tagged[], held: ReadonlySet<string>): Tagged[] {
  const byId = new Map(finds.map((find) => [find.seen.id, find]));
  const isHeld = (find: Tagged | undefined, id: string | undefined, depth: number): boolean =>
    id !== undefined &&
    (held.has(id) ||
      (depth > 0 && find?.isMember === false && isHeld(byId.get(find.seen.partOf ?? ''), find.seen.partOf, depth - 1)));
  // The longest chain is a disk, its instance and that one's spot request.
  return finds.filter((find) => !isHeld(find, find.seen.id, 2));
}

export function whyOutside({ seen, isMember }: Tagged): string {
  if (!isMember) return 'it has outlived the member that it was part of';
  return seen.isCopy ? "it has a member's tags, but Holdfast did not launch it" : 'no record holds it';
}
