import { Ec2Error, invalidValue } from '../../protocol/errors.js';
import type { Params } from '../../protocol/params.js';
import type { Region } from './region.js';
import type { Resource } from './table.js';
import { seenTag } from './tags.js';
import { matcherFor } from './wildcards.js';

const MAX_FILTERS = 50;
const MAX_VALUES_PER_CALL = 200;
const MAX_VALUE_LENGTH = 255;

type Scalar = string | number | boolean | undefined;
type Field<T> = (item: T, region: Region) => Scalar | Scalar[];

/** The filters of one action: for each name, the value or values that it compares. */
export type Fields<T> = Record<string, Field<T>>;

/** Finds the field that a filter's name stands for. */
export type FieldLookup<T> = (name: string) => Field<T> | undefined;

export function lookupIn<T>(fields: Fields<T>): FieldLookup<T> {
  return (name) => (Object.hasOwn(fields, name) ? fields[name] : undefined);
}

/** As `lookupIn`, with the filters that every tagged resource has. */
export function lookupWithTags<T extends Resource>(fields: Fields<T>): FieldLookup<T> {
  const lookup = lookupIn<T>({
    'tag-key': ({ tags }, { visibility }) => [...tags.keys()].filter((key) => seenTag(visibility, tags.get(key))),
    'tag-value': ({ tags }, { visibility }) => [...tags.values()].map((tag) => seenTag(visibility, tag)?.value),
    ...fields,
  });
  return (name) =>
    name.startsWith('tag:')
      ? ({ tags }, { visibility }) => seenTag(visibility, tags.get(name.slice('tag:'.length)))?.value
      : lookup(name);
}

/** Makes fields that read the parts of an item, such as a table's routes, passing over those that lag hides. */
export function partFields<T, Part extends object>(
  partsOf: (item: T) => Iterable<Part | undefined>,
): (read: (part: Part) => Scalar) => Field<T> {
  return (read) =>
    (item, { visibility }) =>
      [...partsOf(item)].map((part) => (part && visibility.sees(part) ? read(part) : undefined));
}

/** An item passes when, for every filter, one of its values matches one of the filter's. */
export function readFilters<T>(region: Region, params: Params, lookup: FieldLookup<T>): (item: T) => boolean {
  const filters = params.structs('Filter').map((filter) => ({
    name: filter.required('Name'),
    patterns: filter.list('Value'),
  }));
  const patterns = filters.flatMap((filter) => filter.patterns);
  if (filters.length > MAX_FILTERS) throw limitExceeded(`filters is ${MAX_FILTERS}`);
  if (patterns.length > MAX_VALUES_PER_CALL) throw limitExceeded(`filter values is ${MAX_VALUES_PER_CALL}`);
  if (patterns.some((pattern) => pattern.length > MAX_VALUE_LENGTH)) {
    throw limitExceeded(`characters in a filter value is ${MAX_VALUE_LENGTH}`);
  }

  const tests = filters.map(({ name, patterns }) => {
    const field = lookup(name);
    if (!field) throw invalidValue(`The filter '${name}' is invalid`);
    if (patterns.length === 0) throw invalidValue(`The filter '${name}' has no values`);
    const matches = matcherFor(patterns);
    return (item: T) => [field(item, region)].flat().some((value) => value !== undefined && matches(String(value)));
  });
  return (item) => tests.every((test) => test(item));
}

function limitExceeded(limit: string): Ec2Error {
  return new Ec2Error('FilterLimitExceeded', `On a single call, the maximum number of ${limit}`);
}
