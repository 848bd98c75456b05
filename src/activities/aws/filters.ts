import type { Filter, Tag } from '@aws-sdk/client-ec2';
import { chunks, unique } from '../../model/lists.js';

/** EC2 takes 200 filter values in one call. */
export const MOST_FILTER_VALUES = 200;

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

/**
 * Describes by a filter on IDs, in as few calls as EC2 allows. Asking by ID instead would fail the whole call for one
 * that is not visible.
 */
export async function byIds<T>(
  Name: string,
  ids: readonly string[],
  describe: (filters: Filter[]) => Promise<T[]>,
): Promise<T[]> {
  const batches = chunks(unique(ids), MOST_FILTER_VALUES);
  return (await Promise.all(batches.map((batch) => describe([{ Name, Values: batch.map(literally) }])))).flat();
}

export function tagsFrom(tags: Tag[] | undefined): Record<string, string> {
  return Object.fromEntries((tags ?? []).map(({ Key = '', Value = '' }) => [Key, Value]));
}

export function tagList(tags: Record<string, string>): Tag[] {
  return Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
}
