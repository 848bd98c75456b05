import { Decimal } from 'decimal.js';
import { LimitError } from '../faults.js';

/** Terraform works to 512 bits, which is a little over this many digits. */
const DIGITS = 154;

/** A number is written out in full wherever it becomes text. */
const MOST_EXPONENT = 10_000;

export const Num = Decimal.clone({ precision: DIGITS, rounding: Decimal.ROUND_HALF_EVEN });
export type Num = Decimal;

export function isNumber(value: unknown): value is Num {
  return value instanceof Decimal;
}

/** Undefined where the text is not a number. */
export function parseNumber(text: string): Num | undefined {
  if (/^[+-]?[Ii]nf$/.test(text)) return new Num(text.startsWith('-') ? -Infinity : Infinity);
  if (!/^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(text)) return undefined;
  const number = new Num(text).toSignificantDigits(DIGITS);
  return inRange(number.isFinite() ? number : new Num(`1e${2 * MOST_EXPONENT}`));
}

export function inRange(number: Num): Num {
  if (Math.abs(number.e) > MOST_EXPONENT) throw new LimitError(`a number is over the limit of ${MOST_EXPONENT} digits`);
  return number;
}

export function numberText(number: Num): string {
  if (!number.isFinite()) return number.isNegative() ? '-Inf' : '+Inf';
  return number.isZero() && number.isNegative() ? '-0' : number.toFixed();
}
