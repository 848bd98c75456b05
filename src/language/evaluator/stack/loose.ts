// How a stack file takes a value of one type for one of another.
import { equal } from '../../../model/json.js';
import { fail } from '../../faults.js';
import type { Parameter } from '../../functions/builtin.js';
import { booleanIn, numberIn } from '../../plain.js';
import { convert, discreetly, mismatch } from '../../values/convert.js';
import { isNumber, Num } from '../../values/numbers.js';
import { toPlain } from '../../values/plain.js';
import { BOOL, isPrimitive, NUMBER, STRING, type Type } from '../../values/types.js';
import { listOf, Marked, Null, Sequence, sizeOf, Unknown, type Value, withMarks } from '../../values/value.js';

export function convertLoosely(value: Value, to: Type): Value {
  if (to.is === 'any') return value;
  if (value instanceof Marked)
    return withMarks(
      discreetly(value.marks, () => convertLoosely(value.value, to)),
      value.marks,
    );
  if (value instanceof Null) return new Null(to);
  if (value instanceof Unknown) return new Unknown(to);
  if (to.is === 'string') return asText(value);
  if (to.is === 'number') return fromFloat(asFloat(value));
  if (to.is === 'bool') return asBoolean(value);
  if (to.is !== 'list' || !isPrimitive(to.element) || !(value instanceof Sequence)) return convert(value, to);
  return listOf(
    to.element,
    value.items.map((item) => convertLoosely(item, to.element)),
  );
}

export function asText(value: Value): string {
  if (isNumber(value)) return String(value.toNumber());
  return typeof value === 'object' ? mismatch(STRING, value) : String(value);
}

export function asBoolean(value: Value): boolean {
  return booleanIn(value) ?? mismatch(BOOL, value);
}

function floatIn(value: Value): number | undefined {
  return isNumber(value) ? value.toNumber() : numberIn(value);
}

export function asFloat(value: Value): number {
  const float = floatIn(value) ?? Number.NaN;
  return Number.isFinite(float) ? float + 0 : mismatch(NUMBER, value);
}

export function asInteger(value: Value): number {
  const float = asFloat(value);
  return Number.isSafeInteger(float) ? float : mismatch('a whole number', value);
}

export const integer: Parameter<number> = { type: NUMBER, read: asInteger };

export function fromFloat(float: number): Num {
  // Adding zero turns -0, which JSON cannot hold, into 0.
  return Number.isFinite(float) ? new Num(float + 0) : fail('the result is not a number');
}

/** Drops the last digit's noise, so that 0.1 + 0.2 is 0.3. */
export function withoutNoise(float: number): number {
  return Number.isInteger(float) ? float : Number(float.toPrecision(15));
}

/** A quoted number or boolean equals the bare one, so that quoting a variable cannot flip a condition. */
export function sameValue(a: Value, b: Value): boolean {
  if (isNumber(a) || isNumber(b)) return floatIn(a) === floatIn(b);
  if (typeof a === 'boolean' || typeof b === 'boolean') return booleanIn(a) === booleanIn(b);
  // Equal values are of one size, and this keeps the search of a long list for a large value linear.
  if (sizeOf(a) !== sizeOf(b)) return false;
  return equal(toPlain(a), toPlain(b));
}
