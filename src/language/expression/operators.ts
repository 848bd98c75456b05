import { type BinaryOperator, ExpressionError } from './syntax.js';
import { asBoolean, asNumber, asText, isKnown, sameValue, UNKNOWN, type Value } from './value.js';

/** Terraform works to 512 bits, so there 0.1 + 0.2 is 0.3. Dropping the last digit's noise gives the same. */
export function withoutNoise(number: number): number {
  return (Number.isInteger(number) ? number : Number(number.toPrecision(15))) + 0;
}

const ON_NUMBERS = {
  '<': (a, b) => a < b,
  '<=': (a, b) => a <= b,
  '>': (a, b) => a > b,
  '>=': (a, b) => a >= b,
  '+': (a, b) => withoutNoise(a + b),
  '-': (a, b) => withoutNoise(a - b),
  '*': (a, b) => withoutNoise(a * b),
  '/': (a, b) => a / b + 0,
  '%': (a, b) => withoutNoise(a % b),
} satisfies Record<string, (a: number, b: number) => number | boolean>;

export function combine(operator: BinaryOperator, left: Value, evaluateRight: () => Value): Value {
  if (!isKnown(left)) return UNKNOWN;
  if (operator === '&&' || operator === '||') {
    const decided = asBoolean(left) === (operator === '||') ? left : evaluateRight();
    return decided === UNKNOWN ? UNKNOWN : asBoolean(decided);
  }
  const right = evaluateRight();
  if (!isKnown(right)) return UNKNOWN;
  if (operator === '==' || operator === '!=') return sameValue(left, right) === (operator === '==');
  const result = ON_NUMBERS[operator](asNumber(left), asNumber(right));
  if (typeof result === 'number' && !Number.isFinite(result)) {
    throw new ExpressionError(`${asText(left)} ${operator} ${asText(right)} is not a number`);
  }
  return result;
}
