// The verbs of `format` that write a number.
import { Num } from '../../values/numbers.js';

export interface Layout {
  flags: string;
  width: number;
  precision: number | undefined;
}

const BITS = 512;

/**
 * The binary fraction that Terraform holds for a number, digit for digit. It decides which way 0.15 rounds, since that
 * is not quite a half there.
 */
function asHeld(size: Num): Num {
  if (size.isInteger() && size.e < 153) return size;
  const places = size.decimalPlaces();
  const [top, bottom] = [BigInt(size.toFixed().replace('.', '')), 10n ** BigInt(places)];
  const scaled = (shift: number): [bigint, bigint] =>
    shift < 0 ? [top, bottom << BigInt(-shift)] : [top << BigInt(shift), bottom];
  const guess = BITS - top.toString(2).length + bottom.toString(2).length;
  const [over, under] = scaled(guess);
  const shift = (over / under) >> BigInt(BITS) ? guess - 1 : guess;
  const [dividend, divisor] = scaled(shift);
  const [whole, twiceLeft] = [dividend / divisor, 2n * (dividend % divisor)];
  const bits = twiceLeft > divisor || (twiceLeft === divisor && whole % 2n === 1n) ? whole + 1n : whole;
  return new Num(shift < 0 ? String(bits << BigInt(-shift)) : `${bits * 5n ** BigInt(shift)}e-${shift}`);
}

export function bigIntOf(whole: Num): bigint {
  return BigInt(asHeld(whole.abs()).toFixed()) * (whole.isNegative() ? -1n : 1n);
}

function scientific(size: Num, places?: number): string {
  return size.toExponential(places).replace(/(?<=e[+-])\d$/, '0$&');
}

/** `%g`: whichever of the two forms suits the number's size, with no zeros at the end. */
function compact(size: Num, precision: number | undefined): string {
  const digits = precision === undefined ? undefined : Math.max(precision, 1);
  const rounded = digits === undefined ? size : asHeld(size).toSignificantDigits(digits);
  return rounded.e < -4 || rounded.e >= (digits ?? 6) ? scientific(rounded) : rounded.toFixed();
}

function signOf(isNegative: boolean, flags: string): string {
  return isNegative ? '-' : flags.includes('+') ? '+' : flags.includes(' ') ? ' ' : '';
}

function padded(sign: string, digits: string, { flags, width }: Layout, withZeros: boolean): string {
  if (withZeros) return sign + digits.padStart(width - sign.length, '0');
  return flags.includes('-') ? (sign + digits).padEnd(width) : (sign + digits).padStart(width);
}

/** For `%e`, `%E`, `%f`, `%g` and `%G`. */
export function formatFraction(given: Num, verb: string, layout: Layout): string {
  const { flags, precision } = layout;
  if (!given.isFinite())
    return padded(given.isNegative() ? '-' : flags.includes(' ') ? ' ' : '+', 'Inf', layout, false);
  const size = given.abs();
  const digits =
    verb === 'f'
      ? asHeld(size).toFixed(precision ?? 6)
      : verb.toLowerCase() === 'e'
        ? scientific(asHeld(size), precision ?? 6)
        : compact(size, precision);
  const cased = verb === 'E' || verb === 'G' ? digits.toUpperCase() : digits;
  return padded(signOf(given.isNegative(), flags), cased, layout, flags.includes('0'));
}

export const BASES: Readonly<Record<string, { radix: number; prefix: string }>> = {
  b: { radix: 2, prefix: '0b' },
  o: { radix: 8, prefix: '0' },
  d: { radix: 10, prefix: '' },
  x: { radix: 16, prefix: '0x' },
  X: { radix: 16, prefix: '0X' },
};

export function formatWhole(given: Num, verb: string, layout: Layout): string {
  const { flags, precision } = layout;
  if (given.isZero() && precision === 0) return '';
  const { radix = 10, prefix = '' } = BASES[verb] ?? {};
  const digits = bigIntOf(given.abs())
    .toString(radix)
    .padStart(precision ?? 0, '0');
  return padded(
    signOf(given.lt(0), flags) + (flags.includes('#') ? prefix : ''),
    verb === 'X' ? digits.toUpperCase() : digits,
    layout,
    flags.includes('0') && !flags.includes('-') && precision === undefined,
  );
}
