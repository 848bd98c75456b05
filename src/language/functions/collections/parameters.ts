// Parameters for the functions that move a collection's parts about without reading them.
import { mismatch } from '../../values/convert.js';
import { ANY, listType, type Type } from '../../values/types.js';
import { NULL, type Sequence, typeOf, type Value } from '../../values/value.js';
import { anything, type Parameter, sequence } from '../builtin.js';

/** It can hold unknown parts. */
export function partly<T>(parameter: Parameter<T>): Parameter<T> {
  return { ...parameter, unknown: 'parts' };
}

/** It can hold unknown parts, and its parts keep their own marks. */
export function shallow<T>(parameter: Parameter<T>): Parameter<T> {
  return { ...parameter, unknown: 'parts', marked: 'parts' };
}

/** Any value at all, as it is. */
export const untouched: Parameter<Value> = { ...anything, allowsNull: true, unknown: 'all', marked: 'all' };

export const anyList: Parameter<Sequence> = sequence(listType(ANY));

/** A list or a tuple, but not a set. */
export const ordered: Parameter<Sequence> = {
  type: ANY,
  read(argument) {
    typeAmong(['list', 'tuple'], argument);
    return sequence().read(argument);
  },
};

/** The type of a value that has to be of one of these kinds, whether or not it is known. */
export function typeAmong(kinds: readonly Type['is'][], value: Value = NULL): Type {
  const type = typeOf(value);
  return kinds.includes(type.is) ? type : mismatch(kinds.includes('map') ? 'a map' : 'a list', value);
}

export function elementOf(type: Type): Type {
  return 'element' in type ? type.element : ANY;
}

export function typeOfFirst([first = NULL]: readonly Value[]): Type {
  return typeOf(first);
}
