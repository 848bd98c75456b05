import { canonical } from '../../../model/json.js';
import { checkLength } from '../bounds.js';
import { asList, compareText, isSet, markAsSet, type Value } from '../value.js';
import type { Builtin, Builtins } from './builtin.js';
import { distinct, unified } from './lists.js';

function compareItems(a: Value, b: Value): number {
  if (a === null || b === null) return Number(a === null) - Number(b === null);
  if (typeof a === 'number' && typeof b === 'number') return a - b;
  if (typeof a === 'string' && typeof b === 'string') return compareText(a, b);
  return compareText(canonical(a), canonical(b));
}

export function setFrom(items: Value[]): Value[] {
  return markAsSet(distinct(items).sort(compareItems));
}

/** Keeps those items of the first set that pass a test against each of the others. */
function filtering(arity: Builtin['arity'], mustBeInOthers: boolean): Builtin {
  const textOf = (item: Value): string => (typeof item === 'object' ? canonical(item) : String(item));
  return {
    arity,
    call([first, ...rest]) {
      const others = rest.map((other) => new Set(asList(other).map(textOf)));
      return setFrom(asList(first).filter((item) => others.every((set) => set.has(textOf(item)) === mustBeInOthers)));
    },
  };
}

function product(lists: Value[][]): Value[] {
  checkLength(lists.reduce((total, list) => total * Math.max(1, list.length), lists.length));
  const rows = lists
    .map(unified)
    .reduce((done: Value[][], list) => done.flatMap((row) => list.map((item) => [...row, item])), [[]]);
  return lists.some(isSet) ? markAsSet(rows) : rows;
}

export const SET_FUNCTIONS: Builtins = {
  setintersection: filtering([1, Infinity], true),
  setproduct: { arity: [2, Infinity], takes: 'partly known', call: (lists) => product(lists.map(asList)) },
  setsubtract: filtering([2], false),
  setunion: { arity: [1, Infinity], call: (lists) => setFrom(lists.flatMap(asList)) },
  toset: { arity: [1], call: ([list]) => (list === null ? null : setFrom(asList(list))) },
};
