import { withoutNoise } from '../operators.js';
import { asList, asNumber, asText, asWholeNumber, describeValue } from '../value.js';
import { type Builtin, type Builtins, fail } from './builtin.js';

/** Terraform's own limit. */
const LONGEST_RANGE = 1024;

function finite(number: number): number {
  return Number.isFinite(number) ? number + 0 : fail('the result is not a number');
}

function onNumber(change: (number: number) => number): Builtin {
  return { arity: [1], call: ([number]) => finite(change(asNumber(number))) };
}

function folding(fold: (a: number, b: number) => number): Builtin {
  return { arity: [1, Infinity], call: (numbers) => finite(numbers.map(asNumber).reduce((a, b) => fold(a, b))) };
}

function range([first = 0, second, stated]: number[]): number[] {
  const [start, end] = second === undefined ? [0, first] : [first, second];
  const step = stated ?? (end < start ? -1 : 1);
  if (step === 0 || (end - start) * step < 0) fail(`a step of ${step} does not lead from ${start} to ${end}`);
  const length = Math.ceil(withoutNoise((end - start) / step));
  if (!(length <= LONGEST_RANGE)) fail(`it would give more than ${LONGEST_RANGE} numbers`);
  return Array.from({ length }, (_, at) => withoutNoise(start + at * step));
}

function parseInteger(text: string, base: number): number {
  const digits = [...text.replace(/^[+-]/, '')];
  const isValid = digits.length > 0 && digits.every((digit) => Number.parseInt(digit, base) >= 0);
  if (base < 2 || !isValid) fail(`${describeValue(text)} is not a whole number in base ${base}`);
  return finite(Number.parseInt(text, base));
}

function sum(numbers: number[]): number {
  return numbers.length > 0 ? finite(numbers.reduce((a, b) => withoutNoise(a + b))) : fail('the list is empty');
}

export const NUMBER_FUNCTIONS: Builtins = {
  abs: onNumber(Math.abs),
  ceil: onNumber(Math.ceil),
  floor: onNumber(Math.floor),
  max: folding(Math.max),
  min: folding(Math.min),
  parseint: { arity: [2], call: ([text, base]) => parseInteger(asText(text), asWholeNumber(base)) },
  pow: { arity: [2], call: ([base, power]) => finite(asNumber(base) ** asNumber(power)) },
  range: { arity: [1, 3], call: (numbers) => range(numbers.map(asNumber)) },
  signum: onNumber(Math.sign),
  sum: { arity: [1], call: ([list]) => sum(asList(list).map(asNumber)) },
};
