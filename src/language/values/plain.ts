// Between typed values and the plain ones of kinds, plans and records.
import { definedEntries } from '../../model/json.js';
import { isMap, type Plain, UNKNOWN } from '../plain.js';
import { isNumber, Num, numberText, parseNumber } from './numbers.js';
import { Mapping, NULL, Null, objectOf, Sequence, tupleOf, Unknown, unmarked, type Value } from './value.js';

/** Lists become tuples and maps objects, as they do in `jsondecode`. */
export function fromPlain(plain: Plain | undefined): Value {
  if (plain === UNKNOWN) return new Unknown();
  if (plain === null || plain === undefined) return NULL;
  if (typeof plain !== 'object') return typeof plain === 'number' ? new Num(plain) : plain;
  if (Array.isArray(plain)) return tupleOf(plain.map(fromPlain));
  return objectOf(definedEntries(plain).map(([key, part]) => [key, fromPlain(part)]));
}

/** Drops the marks. A whole number that JSON would round becomes text. */
export function toPlain(value: Value): Plain {
  const bare = unmarked(value);
  if (bare instanceof Null) return null;
  if (bare instanceof Unknown) return UNKNOWN;
  if (bare instanceof Sequence) return bare.items.map(toPlain);
  if (bare instanceof Mapping) return Object.fromEntries([...bare.entries].map(([key, part]) => [key, toPlain(part)]));
  if (!isNumber(bare)) return bare;
  const number = bare.toNumber();
  // Adding zero turns -0, which JSON cannot hold, into 0.
  return Number.isFinite(number) && (!bare.isInteger() || bare.equals(number)) ? number + 0 : numberText(bare);
}

const EXACT = /^\$\{(-?\d+(?:\.\d+)?)\}$/;

/** For a variable's value in a document. A number that JSON would round is written as an expression of its digits. */
export function toWritten(value: Value): Plain {
  const bare = unmarked(value);
  if (bare instanceof Sequence) return bare.items.map(toWritten);
  if (bare instanceof Mapping)
    return Object.fromEntries([...bare.entries].map(([key, part]) => [key, toWritten(part)]));
  return isNumber(bare) && !bare.equals(bare.toNumber()) ? `\${${numberText(bare)}}` : toPlain(bare);
}

/** The inverse. Text that merely looks like that, with a number that JSON can hold, stays text. */
export function fromWritten(plain: Plain | undefined): Value {
  if (Array.isArray(plain)) return tupleOf(plain.map(fromWritten));
  if (isMap(plain)) return objectOf(definedEntries(plain).map(([key, part]) => [key, fromWritten(part)]));
  const number = typeof plain === 'string' ? parseNumber(EXACT.exec(plain)?.[1] ?? '') : undefined;
  return number && !number.equals(number.toNumber()) ? number : fromPlain(plain);
}
