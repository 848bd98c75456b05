import type { Filter, Tag } from '@aws-sdk/client-ec2';
import { chunk, uniq } from 'es-toolkit';
import { ProblemError } from '../../errors.js';

/** EC2 takes 200 filter values in one call, over all of its filters. */
const MOST_FILTER_VALUES = 200;

/** `*` and `?` are wildcards in a filter's values, and users' text must match only itself. */
export function literally(text: string): string {
  return text.replace(/[\\*?]/g, '\\$&');
}

/** A filter for each entry that is set, matching exactly. */
export function exactly(values: Record<string, string | number | boolean | undefined>): Filter[] {
  return Object.entries(values).flatMap(([Name, value]) =>
    value === undefined ? [] : [{ Name, Values: [literally(String(value))] }],
  );
}

/** Describes in as few calls as EC2 allows, by splitting the longest filter. What matches in two calls comes twice. */
export async function inBatches<T>(filters: Filter[], describe: (filters: Filter[]) => Promise<T[]>): Promise<T[]> {
  const sizeOf = ({ Values = [] }: Filter): number => Values.length;
  const [longest, ...others] = filters.toSorted((a, b) => sizeOf(b) - sizeOf(a));
  if (!longest) return describe([]);
  const room = others.reduce((left, filter) => left - sizeOf(filter), MOST_FILTER_VALUES);
  if (room < 1) {
    const message = `EC2 takes ${MOST_FILTER_VALUES} filter values in a call, and only the longest filter can be split`;
    throw new ProblemError('invalid', 'FilterLimitExceeded', message);
  }
  const batches = chunk(longest.Values ?? [], room).map((Values) =>
    describe(filters.map((filter) => (filter === longest ? { ...filter, Values } : filter))),
  );
  return (await Promise.all(batches)).flat();
}

/** Describes by a filter on IDs. What it leaves out may yet exist: `readByIds` is for where that matters. */
export function byIds<T>(
  Name: string,
  ids: readonly string[],
  describe: (filters: Filter[]) => Promise<T[]>,
): Promise<T[]> {
  return inBatches([{ Name, Values: uniq(ids).map(literally) }], describe);
}

export function tagsFrom(tags: Tag[] | undefined): Record<string, string> {
  return Object.fromEntries((tags ?? []).map(({ Key = '', Value = '' }) => [Key, Value]));
}

export function tagList(tags: Record<string, string>): Tag[] {
  return Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
}
