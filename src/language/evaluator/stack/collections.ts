// The functions on collections that compare or convert items, which a stack file does loosely.
import { chunk, uniqBy } from 'es-toolkit';
import { canonical } from '../../../model/json.js';
import { fail } from '../../faults.js';
import {
  anything,
  type Builtin,
  type Builtins,
  builtin,
  mapping,
  type Parameter,
  sequence,
} from '../../functions/builtin.js';
import { partly, shallow, untouched } from '../../functions/collections/parameters.js';
import { compareText } from '../../plain.js';
import { mismatch } from '../../values/convert.js';
import { isNumber, Num } from '../../values/numbers.js';
import { toPlain } from '../../values/plain.js';
import { ANY, BOOL, NUMBER, STRING, type Type } from '../../values/types.js';
import {
  checkLength,
  describe,
  NULL,
  Null,
  objectOf,
  Sequence,
  tupleOf,
  Unknown,
  unmarked,
  type Value,
} from '../../values/value.js';
import { asBoolean, convertLoosely, integer, sameValue } from './loose.js';

const list = sequence();
const orNull: Parameter<Value> = { ...anything, allowsNull: true };

/** Numbers and booleans that stand among texts become texts. */
function unified(items: readonly Value[]): readonly Value[] {
  if (!items.some((item) => typeof unmarked(item) === 'string')) return items;
  return items.map((item) => (item instanceof Unknown ? item : convertLoosely(item, STRING)));
}

const jsonOf = (value: Value): string => canonical(toPlain(value));
const distinct = (items: readonly Value[]): Value[] => uniqBy(unified(items), jsonOf);

function compareItems(a: Value, b: Value): number {
  if (a instanceof Null || b instanceof Null) return Number(a instanceof Null) - Number(b instanceof Null);
  if (isNumber(a) && isNumber(b)) return a.comparedTo(b);
  return typeof a === 'string' && typeof b === 'string' ? compareText(a, b) : compareText(jsonOf(a), jsonOf(b));
}

/** Its items need not be of one type. */
const setFrom = (items: readonly Value[]): Sequence => new Sequence('set', distinct(items).sort(compareItems));

/** Keeps those items of the first list that are in all of the others, or in none. */
function filtered({ items }: Sequence, others: Sequence[], isShared: boolean): Sequence {
  const keyOf = (item: Value): string => (typeof item === 'string' ? item : jsonOf(item));
  const sets = others.map((other) => new Set(other.items.map(keyOf)));
  return setFrom(items.filter((item) => sets.every((set) => set.has(keyOf(item)) === isShared)));
}

function product(lists: Sequence[], spend: (steps: number) => void): Sequence {
  const size = lists.reduce((total, { items }) => total * Math.max(1, items.length), lists.length);
  checkLength(size);
  spend(size * lists.length);
  const rows = lists
    .map(({ items }) => unified(items))
    .reduce((done: Value[][], items) => done.flatMap((row) => items.map((item) => [...row, item])), [[]]);
  return new Sequence(lists.some(({ is }) => is === 'set') ? 'set' : 'tuple', rows.map(tupleOf));
}

function unlessNull(parameter: Parameter<Value>, change: (value: Value) => Value): Builtin {
  return builtin({ parameters: [{ ...parameter, allowsNull: true }], returns: ANY }, ([value]) =>
    value instanceof Null ? NULL : change(value),
  );
}

const conversionTo = (type: Type): Builtin => unlessNull(anything, (value) => convertLoosely(value, type));
const holds = (item: Value): boolean => !(item instanceof Null) && asBoolean(item);
const candidate: Parameter<Value> = { ...untouched, marked: undefined };

export const STACK_COLLECTION_FUNCTIONS: Builtins = {
  alltrue: builtin({ parameters: [list], returns: BOOL }, ([{ items }]) => items.every(holds)),
  anytrue: builtin({ parameters: [list], returns: BOOL }, ([{ items }]) => items.some(holds)),
  chunklist: builtin({ parameters: [shallow(list), integer], returns: ANY }, ([{ items }, size]) =>
    size < 0
      ? mismatch('a size from 0 up', new Num(size))
      : tupleOf(chunk(unified(items), size || items.length || 1).map(tupleOf)),
  ),
  coalesce: builtin(
    { parameters: [], rest: candidate, returns: ANY },
    (_, values) =>
      unified(values).find((value) => !(value instanceof Null) && value !== '') ?? fail('all are null or empty'),
  ),
  coalescelist: builtin(
    { parameters: [partly(list)], rest: partly(orNull), returns: ANY },
    ([first], others) =>
      [first, ...others].find((one) => !(one instanceof Null) && list.read(one).items.length > 0) ??
      fail('all are empty'),
  ),
  contains: builtin({ parameters: [list, orNull], returns: BOOL }, ([{ items }, sought]) => {
    return items.some((item) => sameValue(item, sought));
  }),
  distinct: builtin({ parameters: [list], returns: ANY }, ([{ items }]) => tupleOf(distinct(items))),
  element: builtin(
    { parameters: [shallow(list), integer], returns: ANY },
    ([{ items }, at]) => items.at(at % items.length) ?? fail('the list is empty'),
  ),
  index: builtin({ parameters: [list, orNull], returns: NUMBER }, ([{ items }, sought]) => {
    const at = items.findIndex((item) => sameValue(item, sought));
    return at >= 0 ? new Num(at) : fail(`the list does not hold ${describe(sought)}`);
  }),
  merge: builtin({ parameters: [], rest: shallow(orNull), returns: ANY }, (_, maps) =>
    objectOf(maps.flatMap((map) => (map instanceof Null ? [] : [...mapping().read(map).entries]))),
  ),
  setintersection: builtin({ parameters: [list], rest: list, returns: ANY }, ([first], others) =>
    filtered(first, others, true),
  ),
  setproduct: builtin(
    { parameters: [partly(list), partly(list)], rest: partly(list), returns: ANY },
    (two, others, { spend }) => product([...two, ...others], spend),
  ),
  setsubtract: builtin({ parameters: [list, list], returns: ANY }, ([first, other]) => filtered(first, [other], false)),
  setunion: builtin({ parameters: [list], rest: list, returns: ANY }, ([first], others) =>
    setFrom([first, ...others].flatMap(({ items }) => items)),
  ),
  tobool: conversionTo(BOOL),
  tolist: unlessNull(shallow(anything), (value) => tupleOf(unified(list.read(value).items))),
  tomap: unlessNull(shallow(anything), (value) => {
    const { entries } = mapping().read(value);
    const values = unified([...entries.values()]);
    return objectOf([...entries.keys()].map((key, at) => [key, values[at] ?? NULL]));
  }),
  tonumber: conversionTo(NUMBER),
  toset: unlessNull(anything, (value) => setFrom(list.read(value).items)),
  tostring: conversionTo(STRING),
};
