import { chunk } from 'es-toolkit';
import { canonical } from '../../../model/json.js';
import { groupBy } from '../../../model/lists.js';
import { checkLength } from '../bounds.js';
import {
  asBoolean,
  asInteger,
  asList,
  asText,
  asWholeNumber,
  compareText,
  describeValue,
  isMap,
  sameValue,
  UNKNOWN,
  type Value,
} from '../value.js';
import { type Builtin, type Builtins, fail } from './builtin.js';
import { charactersOf } from './text.js';

/** In Terraform a list has one type, so numbers and booleans that stand among texts become texts. */
export function unified(items: Value[]): Value[] {
  if (!items.some((item) => typeof item === 'string')) return [...items];
  return items.map((item) => (item === null || item === UNKNOWN ? item : asText(item)));
}

export function distinct(items: Value[]): Value[] {
  return groupBy(unified(items), canonical).map(([first]) => first);
}

/** It only moves items about, so they need not be known. */
function rearranging(arity: Builtin['arity'], call: (list: Value[], rest: Value[]) => Value): Builtin {
  return { arity, takes: 'partly known', call: ([list, ...rest]) => call(asList(list), rest) };
}

function onList(call: (list: Value[]) => Value): Builtin {
  return { arity: [1], call: ([list]) => call(asList(list)) };
}

function length(value: Value | undefined): number {
  if (typeof value === 'string') return charactersOf(value).length;
  return isMap(value) ? Object.keys(value).length : asList(value).length;
}

function flatten(list: Value[]): Value {
  const leaves = (item: Value): Value[] => (Array.isArray(item) ? item.flatMap(leaves) : [item]);
  const items = leaves(list);
  // An unknown item could turn out to be a list, of any length.
  return items.includes(UNKNOWN) ? UNKNOWN : items;
}

function concat(lists: Value[][]): Value[] {
  checkLength(lists.reduce((total, list) => total + list.length, 0));
  return lists.flat();
}

function slice(list: Value[], start: number, end: number): Value[] {
  if (start > end || end > list.length) fail(`${start} to ${end} is not a part of a list of ${list.length}`);
  return list.slice(start, end);
}

function indexOf(list: Value[], wanted: Value | undefined): number {
  const index = list.findIndex((item) => sameValue(item, wanted));
  return index >= 0 ? index : fail(`the list does not hold ${describeValue(wanted)}`);
}

export const LIST_FUNCTIONS: Builtins = {
  alltrue: onList((list) => list.every((item) => item !== null && asBoolean(item))),
  anytrue: onList((list) => list.some((item) => item !== null && asBoolean(item))),
  chunklist: rearranging([2], (list, [size]) => chunk(unified(list), asWholeNumber(size) || list.length || 1)),
  coalesce: {
    arity: [1, Infinity],
    takes: 'anything',
    call: (values) => unified(values).find((value) => value !== null && value !== '') ?? fail('all are null or empty'),
  },
  coalescelist: rearranging(
    [1, Infinity],
    (first, rest) => [first, ...rest].find((list) => list !== null && asList(list).length > 0) ?? fail('all are empty'),
  ),
  compact: onList((list) => list.filter((item) => item !== null && item !== '').map(asText)),
  concat: rearranging([1, Infinity], (first, rest) => concat([first, ...rest.map(asList)])),
  contains: { arity: [2], call: ([list, wanted]) => asList(list).some((item) => sameValue(item, wanted)) },
  distinct: onList(distinct),
  element: rearranging([2], (list, [index]) =>
    list.length > 0 ? (list.at(asInteger(index) % list.length) ?? null) : fail('the list is empty'),
  ),
  flatten: rearranging([1], flatten),
  index: { arity: [2], call: ([list, wanted]) => indexOf(asList(list), wanted) },
  length: { arity: [1], takes: 'partly known', call: ([value]) => length(value) },
  one: rearranging([1], (list) => (list.length > 1 ? fail(`the list has ${list.length} items`) : (list[0] ?? null))),
  reverse: rearranging([1], (list) => list.toReversed()),
  slice: rearranging([3], (list, [start, end]) => slice(list, asWholeNumber(start), asWholeNumber(end))),
  sort: onList((list) => list.map(asText).sort(compareText)),
  tolist: { arity: [1], takes: 'partly known', call: ([list]) => (list === null ? null : unified(asList(list))) },
};
