// Functions that pick a value from a collection, or tell something about it.
import { fail, isCatchable } from '../../faults.js';
import { convert } from '../../values/convert.js';
import { equals } from '../../values/equality.js';
import { inRange, isNumber, Num } from '../../values/numbers.js';
import { lengthOf, within } from '../../values/ranges.js';
import { ANY, BOOL, listType, NUMBER, partsOf, type Type } from '../../values/types.js';
import { unify } from '../../values/unify.js';
import {
  type Bare,
  Mapping,
  NULL,
  Null,
  Sequence,
  sizeOf,
  typeOf,
  Unknown,
  unmarked,
  type Value,
} from '../../values/value.js';
import { anything, type Builtins, builtin, integer, number, type Parameter, sequence } from '../builtin.js';
import { countCharacters } from '../scalars/characters.js';
import { elementOf, ordered, partly, shallow, typeAmong } from './parameters.js';

const bools = partly(sequence(listType(BOOL)));
const candidate: Parameter<Value> = { ...anything, allowsNull: true, unknown: 'all' };

function measure(value: Bare, spend: (steps: number) => void): Value {
  if (typeof value === 'string') return new Num(countCharacters(value, spend));
  if (value instanceof Mapping || value instanceof Sequence) return lengthOf(value);
  const { is } = typeAmong(['string', 'list', 'set', 'tuple', 'map', 'object', 'any'], value);
  if (is === 'any') return new Unknown(NUMBER, true);
  const prefix = value instanceof Unknown ? value.prefix : '';
  return is === 'string'
    ? within(NUMBER, true, [new Num(countCharacters(prefix, spend)), new Num(Infinity)])
    : lengthOf(value);
}

/** An index goes round the list, either way. */
function pick<T>(items: readonly T[], index: Value): T {
  integer.read(index);
  return (
    items.at(
      number
        .read(index)
        .modulo(items.length || 1)
        .toNumber(),
    ) ?? fail('the list is empty')
  );
}

function elementType([list, index = NULL]: readonly Value[]): Type {
  const type = typeAmong(['list', 'tuple'], list);
  return type.is === 'tuple' && isNumber(index) ? pick(type.elements, index) : elementOf(type);
}

function onlyType([list]: readonly Value[]): Type {
  const [only = ANY, ...others] = partsOf(typeAmong(['list', 'set', 'tuple'], list));
  return others.length === 0 ? only : fail('the list has more than one item');
}

/** Terraform passes over an argument that turns out not to fit the type that all of them seemed to share. */
function convertOrNull(value: Value, type: Type): Value {
  try {
    return convert(value, type);
  } catch (error) {
    if (isCatchable(error)) return NULL;
    throw error;
  }
}

function coalesce(values: Value[]): Value {
  const type = unify(values.map(typeOf)) ?? fail('its arguments have to be of one type');
  for (const value of values) {
    const converted = convertOrNull(value, type);
    if (converted instanceof Unknown) return new Unknown(type, type.is !== 'any');
    if (!(converted instanceof Null) && !(converted === '' && type.is === 'string')) return converted;
  }
  return fail('every argument is null or empty');
}

function coalesceList(lists: Value[]): Value {
  const unknownAt = lists.findIndex((list) => list instanceof Unknown);
  for (const list of unknownAt < 0 ? lists : lists.slice(0, unknownAt)) typeAmong(['list', 'tuple'], list);
  for (const list of lists) {
    if (list instanceof Unknown) return new Unknown();
    if (list instanceof Sequence && list.items.length > 0) return list;
  }
  return fail('every list is null or empty');
}

export const QUERY_FUNCTIONS: Builtins = {
  alltrue: builtin({ parameters: [bools], returns: BOOL }, ([{ items }]) => {
    const other = items.find((item) => item !== true);
    return other instanceof Unknown ? new Unknown(BOOL, true) : other === undefined;
  }),
  anytrue: builtin(
    { parameters: [bools], returns: BOOL },
    ([{ items, isKnown }]) => items.includes(true) || (isKnown ? false : new Unknown(BOOL, true)),
  ),
  coalesce: builtin({ parameters: [], rest: candidate, returns: ANY }, (_, values) => coalesce(values)),
  coalescelist: builtin({ parameters: [], rest: candidate, returns: ANY }, (_, lists) => coalesceList(lists)),
  contains: builtin(
    { parameters: [partly(sequence()), partly(anything)], returns: BOOL },
    ([list, sought], _, { spend }) => {
      spend(Math.min(list.size, list.items.length * sizeOf(sought)));
      const results = list.items.map((item) => equals(sought, item));
      return results.includes(true) || (results.includes(undefined) ? new Unknown(BOOL, true) : false);
    },
  ),
  element: builtin(
    { parameters: [shallow(ordered), number], returns: elementType, mayGiveNull: true },
    ([{ items }, index]) => pick(items, index),
  ),
  index: builtin(
    { parameters: [partly(ordered), partly(anything)], returns: NUMBER },
    ([list, sought], _, { spend }) => {
      spend(Math.min(list.size, list.items.length * sizeOf(sought)));
      for (const [at, item] of list.items.entries()) {
        const isEqual = equals(item, sought);
        if (isEqual !== false) return isEqual ? new Num(at) : new Unknown(NUMBER, true);
      }
      return fail('the list does not hold that value');
    },
  ),
  length: builtin(
    { parameters: [{ ...anything, unknown: 'all', marked: 'parts' }], returns: NUMBER },
    ([value], _, { spend }) => measure(unmarked(value), spend),
  ),
  one: builtin({ parameters: [partly(sequence())], returns: onlyType, mayGiveNull: true }, ([list]) => {
    if (!list.hasKnownLength) return new Unknown(list.element);
    return list.items.length > 1 ? fail('the list has more than one item') : (list.items[0] ?? new Null(list.element));
  }),
  sum: builtin({ parameters: [partly(sequence())], returns: NUMBER }, ([{ items, isKnown }], _, { spend }) => {
    spend(10 * items.length);
    if (items.length === 0) fail('the list is empty');
    if (!isKnown) return new Unknown(NUMBER, true);
    const total = items.map((item) => number.read(convert(item, NUMBER))).reduce((sum, next) => sum.plus(next));
    return total.isNaN() ? fail('infinities of both signs have no sum') : inRange(total);
  }),
};
