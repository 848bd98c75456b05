import { shortened } from './address.js';
import { formatKeys, type Key } from './keys.js';
import type { Holder, Owner } from './work.js';

/** The tags that Holdfast puts on everything that takes them, in the call that makes it. */
export const OwnerTag = {
  stack: 'holdfast:stack',
  stackId: 'holdfast:stack-id',
  address: 'holdfast:address',
  attempt: 'holdfast:attempt',
  /** The keys of the members that the call fills. A member's place in the launch picks its own from them. */
  members: 'holdfast:members',
} as const;

/** A resource can have 50 tags. */
export const MAX_USER_TAGS = 50 - Object.keys(OwnerTag).length;

export const MAX_TAG_VALUE_LENGTH = 256;

/** Unique to the life of a stack, an operation and one of its jobs. A number after it makes an attempt key. */
export function attemptPrefix(stackId: string, operationId: string, job?: number): string {
  return `${stackId}-${operationId}-${job === undefined ? '' : `${job}-`}`;
}

/** As many of the first keys as the `members` tag can hold. Scattered ones, as in a top-up, take the most room. */
export function keysThatFit(keys: readonly Key[]): Key[] {
  let count = keys.length;
  while (count > 1 && formatKeys(keys.slice(0, count)).length > MAX_TAG_VALUE_LENGTH) count = Math.ceil(count / 2);
  return keys.slice(0, count);
}

/** Stands in the place of an attempt key on what was not made by Holdfast. */
export function importKey(stackId: string, operationId: string): string {
  return `${attemptPrefix(stackId, operationId)}import`;
}

export function isImportKey(attempt: string): boolean {
  return attempt.endsWith('-import');
}

/** The value of the stack ID tag on what a recovery has claimed. */
export function holderTag({ stackId, claim }: Holder): string {
  return claim === undefined ? stackId : `${stackId}/${claim}`;
}

export function stackIdIn(tag: string): string {
  return tag.replace(/\/.*/, '');
}

export function addressTag(address: string): string {
  return shortened(address, MAX_TAG_VALUE_LENGTH);
}

export function ownerTags(
  { stack, stackId }: Owner,
  address: string,
  attempt: string,
  keys: Key[],
): Record<string, string> {
  return {
    [OwnerTag.stack]: stack,
    [OwnerTag.stackId]: stackId,
    [OwnerTag.address]: addressTag(address),
    [OwnerTag.attempt]: attempt,
    [OwnerTag.members]: formatKeys(keys),
  };
}
