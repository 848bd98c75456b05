import type { Observation } from '../../kinds/schema.js';
import { type Key, parseKeys, typeOfAddress } from '../../model/keys.js';
import { OwnerTag, stackIdIn } from '../../model/tags.js';
import type { Session } from '../session.js';

/** A live resource, and what Holdfast's tags on it say. */
export interface Tagged {
  seen: Observation;
  stack: string;
  stackId: string;
  address: string;
  attempt: string;
  key: Key;
  /** Its type is that of its address. Otherwise it is, or was, a part of a member. */
  isMember: boolean;
}

/** Everything in the region that carries the tags of a stack of this name or, without one, of any. */
export async function scan(session: Session, name?: string): Promise<Tagged[]> {
  const found = await session.eachTagging((tagging) => tagging.scan(OwnerTag.stack, name));
  return found
    .filter(({ seen }) => seen.status !== 'gone' && seen.status !== 'deleting')
    .map(({ type, seen }) => read(type, seen));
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
    // What was imported has its place in a launch that was not ours.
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
  // A part can have parts of its own.
  return finds.filter((find) => !isHeld(find, find.seen.id, 2));
}

export function whyOutside({ seen, isMember }: Tagged): string {
  if (!isMember) return 'it has outlived the member that it was part of';
  return seen.isCopy ? "it has a member's tags, but Holdfast did not launch it" : 'no record holds it';
}
