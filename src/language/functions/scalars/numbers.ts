import { fail } from '../../faults.js';
import { inRange, Num } from '../../values/numbers.js';
import { NUMBER } from '../../values/types.js';
import { describe } from '../../values/value.js';
import { anything, type Builtin, type Builtins, builtin, integer, number } from '../builtin.js';

function onNumber(change: (given: Num) => Num): Builtin {
  return builtin({ parameters: [number], returns: NUMBER }, ([given]) => change(given));
}

function rounding(round: (given: Num) => Num): Builtin {
  return onNumber((given) => (round(given).isZero() ? new Num(0) : round(given)));
}

function extreme(beats: (one: Num, best: Num) => boolean): Builtin {
  return builtin({ parameters: [], rest: number, returns: NUMBER }, (_, numbers) =>
    numbers.length === 0
      ? fail('it needs at least one number')
      : numbers.reduce((best, one) => (beats(one, best) ? one : best)),
  );
}

/** Terraform works these out to 64 bits only. */
function onFloats(work: (a: number, b: number) => number): Builtin {
  const float = (given: Num): number =>
    given.isFinite() && !Number.isFinite(given.toNumber()) ? fail('a number is too large') : given.toNumber();
  return builtin({ parameters: [number, number], returns: NUMBER }, ([a, b]) => {
    const result = work(float(a), float(b));
    if (Number.isNaN(result)) fail('the result is not a number');
    // A power of two is exact, and counts addresses. Its shortest spelling would lose the last digits.
    const isExact = Number.isInteger(result) && result !== 0 && 2 ** Math.round(Math.log2(result)) === result;
    return new Num(isExact ? String(BigInt(result)) : result);
  });
}

/** By repeated squaring, as Go does it, since `**` rounds the last digit differently. */
function power(base: number, exponent: number): number {
  if (base === 1 || (base === -1 && Math.abs(exponent) === Infinity)) return 1;
  if (base === 0 || !Number.isFinite(base) || !Number.isFinite(exponent)) return base ** exponent;
  const size = Math.abs(exponent);
  let result = Math.sqrt(base);
  if (size !== 0.5) {
    const whole = size % 1 > 0.5 ? Math.ceil(size) : Math.floor(size);
    result = size === whole ? 1 : Math.exp((size - whole) * Math.log(base));
    for (let [left, square] = [whole, base]; left > 0; left = Math.floor(left / 2), square *= square) {
      if (left % 2 === 1) result *= square;
    }
  }
  if (!Number.isFinite(result) || Math.abs(result) < 1e-300) return base ** exponent;
  return exponent < 0 ? 1 / result : result;
}

const DIGITS = '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ';

function parseInteger(written: string, base: number): Num {
  if (base < 2 || base > DIGITS.length) fail(`the base has to be from 2 to ${DIGITS.length}`);
  const unsigned = written.replace(/^[+-]/, '');
  const digits = Array.from(base > 36 ? unsigned : unsigned.toLowerCase(), (digit) => DIGITS.indexOf(digit));
  if (!/^[0-9a-zA-Z]+$/.test(unsigned) || digits.some((digit) => digit >= base))
    fail(`${describe(written)} is not a whole number in base ${base}`);
  const significant = digits.slice(digits.findIndex((digit) => digit > 0));
  inRange(new Num(base).pow(significant.length - 1));
  const size = significant.reduce((sum, digit) => sum * BigInt(base) + BigInt(digit), 0n);
  return new Num(String(written.startsWith('-') ? -size : size));
}

export const NUMBER_FUNCTIONS: Builtins = {
  abs: onNumber((given) => given.abs()),
  ceil: rounding((given) => given.ceil()),
  floor: rounding((given) => given.floor()),
  log: onFloats((given, base) => Math.log(given) / Math.log(base)),
  max: extreme((one, best) => one.gt(best)),
  min: extreme((one, best) => one.lt(best)),
  parseint: builtin({ parameters: [anything, integer], returns: NUMBER }, ([written, base], _, { spend }) => {
    if (typeof written !== 'string') return fail(`expected text, found ${describe(written)}`);
    spend(200 + 30 * written.length);
    return parseInteger(written, base);
  }),
  pow: onFloats(power),
  signum: builtin({ parameters: [integer], returns: NUMBER }, ([given]) => new Num(Math.sign(given) + 0)),
};
