import { fail } from '../faults.js';
import type { BinaryOperator } from '../syntax/ast.js';
import { convert, mismatch } from '../values/convert.js';
import { equals } from '../values/equality.js';
import { inRange, isNumber, type Num } from '../values/numbers.js';
import { isBelow, rangeOf } from '../values/ranges.js';
import { BOOL, NUMBER } from '../values/types.js';
import { type Bare, Unknown, type Value } from '../values/value.js';

const COMPARISONS: Record<string, (a: Num, b: Num) => boolean> = {
  '<': (a, b) => a.lt(b),
  '<=': (a, b) => a.lte(b),
  '>': (a, b) => a.gt(b),
  '>=': (a, b) => a.gte(b),
};

const ARITHMETIC: Record<string, (a: Num, b: Num) => Num> = {
  '+': (a, b) => a.plus(b),
  '-': (a, b) => a.minus(b),
  '*': (a, b) => a.times(b),
  '/': (a, b) => a.dividedBy(b),
  '%': (a, b) => (b.isZero() ? a : a.modulo(b)),
};

export function operate(operator: BinaryOperator, left: Bare, right: Bare): Value {
  if (operator === '==' || operator === '!=') {
    const isEqual = equals(left, right);
    return isEqual === undefined ? new Unknown(BOOL, true) : isEqual === (operator === '==');
  }
  const [a = left, b = right] = [left, right].map((operand) => {
    const number = convert(operand, NUMBER);
    return isNumber(number) || number instanceof Unknown ? number : mismatch(NUMBER, number);
  });
  if (!isNumber(a) || !isNumber(b)) {
    if (!(operator in COMPARISONS)) return new Unknown(NUMBER, true);
    if (isBelow(rangeOf(a), rangeOf(b))) return operator.startsWith('<');
    return isBelow(rangeOf(b), rangeOf(a)) ? operator.startsWith('>') : new Unknown(BOOL, true);
  }
  const result = (COMPARISONS[operator] ?? ARITHMETIC[operator])?.(a, b);
  if (typeof result === 'boolean') return result;
  return result && !result.isNaN() ? inRange(result) : fail(`${a} ${operator} ${b} is not a number`);
}
