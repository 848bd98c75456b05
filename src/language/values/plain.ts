// Between typed values and the plain ones of kinds, plans and records.
import { definedEntries } from '../../model/json.js';
import { type Plain, UNKNOWN } from '../plain.js';
import { isNumber, Num, numberText } from './numbers.js';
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
