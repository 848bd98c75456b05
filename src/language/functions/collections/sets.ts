import { fail } from '../../faults.js';
import { convert, ofOneType } from '../../values/convert.js';
import { Num } from '../../values/numbers.js';
import { rangeOf, within } from '../../values/ranges.js';
import { digestOf, setOf } from '../../values/sets.js';
import {
  ANY,
  type CollectionType,
  listType,
  partsOf,
  sameType,
  setType,
  type Type,
  tupleType,
} from '../../values/types.js';
import { unify } from '../../values/unify.js';
import { checkLength, listOf, Sequence, tupleOf, typeOf, Unknown, unmarked, type Value } from '../../values/value.js';
import { anything, type Builtin, type Builtins, builtin, sequence } from '../builtin.js';
import { elementOf, partly, typeAmong } from './parameters.js';

const NOT_ONE_TYPE = 'the sets have to hold items of one type';

const set = partly(sequence(setType(ANY)));

/** An empty set of no particular type goes with any other. */
function commonType(sets: readonly Value[]): CollectionType {
  const typed = sets.filter((one) => !(one instanceof Sequence && one.items.length === 0 && one.element.is === 'any'));
  if (typed.length === 0) return setType(ANY);
  return setType(unify(typed.map((one) => elementOf(typeOf(one)))) ?? fail(NOT_ONE_TYPE));
}

function unifySets(sets: readonly Sequence[]): { element: Type; lists: (readonly Value[])[] } {
  const type = commonType(sets);
  const converted = sets.map((one) => set.read(convert(one, type)));
  const element = converted[0]?.element ?? ANY;
  if (!converted.every((one) => sameType(one.element, element))) fail(NOT_ONE_TYPE);
  return { element, lists: converted.map(({ items }) => items) };
}

/** Keeps those items of the first set that are in all of the others, or in none. */
function filtered(sets: readonly Sequence[], isShared: boolean): Value {
  const { element, lists } = unifySets(sets);
  if (!sets.every(({ isKnown }) => isKnown)) return new Unknown(setType(element), true);
  const [first = [], ...others] = lists;
  const digests = others.map((items) => new Set(items.map(digestOf)));
  return setOf(
    element,
    first.filter((item) => {
      const digest = digestOf(item);
      return digests.every((other) => other.has(digest) === isShared);
    }),
  );
}

function productType(factors: readonly Value[]): CollectionType {
  if (factors.length < 2) fail('it needs at least two lists or sets');
  const types = factors.map((factor) => typeAmong(['list', 'set', 'tuple'], factor));
  const columns = types
    .map(partsOf)
    .map((parts) =>
      parts.length === 0 ? ANY : (unify(parts) ?? fail('the items of each list have to be of one type')),
    );
  return (types.some(({ is }) => is === 'set') ? setType : listType)(tupleType(columns));
}

/** Terraform works out how long it can be only where that is short. */
function unknownProduct(factors: readonly Value[], type: CollectionType): Value {
  const ranges = factors.map((factor) => rangeOf(unmarked(factor)));
  const most = ranges.reduce((product, [, longest]) => product.times(longest), new Num(1));
  if (!most.lte(2048) || ranges.some(([, longest]) => longest.gt(1024))) return new Unknown(type, true);
  return within(type, true, [new Num(ranges.some(([least]) => least.isZero()) ? 0 : 1), most]);
}

const setproduct: Builtin = builtin(
  { parameters: [], rest: { ...anything, unknown: 'all', needsType: true, marked: 'parts' }, returns: ANY },
  (_, factors, { spend }) => {
    const type = productType(factors);
    const lists = factors.filter((factor) => factor instanceof Sequence && factor.hasKnownLength).map(sequence().read);
    const isEmpty = lists.some(({ items }) => items.length === 0);
    if (lists.length < factors.length) return unknownProduct(factors, type);
    if (isEmpty) return new Sequence(type.is === 'set' ? 'set' : 'list', [], type.element);

    const count = lists.reduce((product, { items }) => product * items.length, 1);
    checkLength(count * lists.length);
    spend(count * lists.reduce((size, list) => size + lists.length + list.size / list.items.length, 0));
    const columns = partsOf(type.element);
    let rows: Value[][] = [[]];
    for (const [at, list] of lists.entries()) {
      const items = list.items.map((item) => convert(item, columns[at] ?? ANY));
      rows = rows.flatMap((row) => items.map((item) => [...row, item]));
    }
    return (type.is === 'set' ? setOf : listOf)(...ofOneType(rows.map(tupleOf)));
  },
);

export const SET_FUNCTIONS: Builtins = {
  setintersection: builtin({ parameters: [set], rest: set, returns: commonType }, ([first], others) =>
    filtered([first, ...others], true),
  ),
  setproduct,
  setsubtract: builtin({ parameters: [set, set], returns: commonType }, (sets) => filtered(sets, false)),
  setunion: builtin({ parameters: [set], rest: set, returns: commonType }, ([first], others) => {
    const { element, lists } = unifySets([first, ...others]);
    return setOf(element, lists.flat());
  }),
};
