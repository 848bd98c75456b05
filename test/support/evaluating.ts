// Evaluates expressions outside any stack.
import { Budget } from '../../src/language/evaluator/budget.js';
import { constantOf } from '../../src/language/evaluator/constant.js';
import { TERRAFORM } from '../../src/language/evaluator/dialects.js';
import { evaluate } from '../../src/language/evaluator/evaluate.js';
import type { Scope } from '../../src/language/evaluator/scope.js';
import { ExpressionError, fail } from '../../src/language/faults.js';
import { type Plain, UNKNOWN } from '../../src/language/plain.js';
import { parseExpression } from '../../src/language/syntax/parse.js';
import { typeFrom } from '../../src/language/values/type-syntax.js';
import type { Type } from '../../src/language/values/types.js';
import type { Value } from '../../src/language/values/value.js';

export function scopeOver(values: Record<string, Value>, settings: Partial<Scope> = {}): Scope {
  return {
    dialect: TERRAFORM,
    budget: Budget.forStack(),
    resolve: (name) => (Object.hasOwn(values, name) ? values[name] : fail(`${name} has no value here`)),
    disk: () => fail('there is no such file'),
    now: () => undefined,
    random: () => undefined,
    ...settings,
  };
}

export function evaluateText(text: string, scope: Scope = scopeOver({})): Value {
  return evaluate(parseExpression(text), scope);
}

export function typeIn(text: string): Type {
  return typeFrom(parseExpression(text), constantOf);
}

/** Any error but a fault in the expression is a crash, and is thrown on. */
export function valueOrFault<T>(work: () => T): T | ExpressionError {
  try {
    return work();
  } catch (error) {
    if (error instanceof ExpressionError) return error;
    throw error;
  }
}

/** With an unknown value in place of each part for which the next choice is 0. */
export function blurred(value: Plain | undefined, choices: Iterator<number>): Plain {
  if (choices.next().value === 0) return UNKNOWN;
  if (typeof value !== 'object' || value === null) return value ?? null;
  if (Array.isArray(value)) return value.map((item) => blurred(item, choices));
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, blurred(item, choices)]));
}

/** Whether `partial` says nothing that `whole` contradicts. */
export function agrees(partial: Plain | undefined, whole: Plain | undefined, isSame = Object.is): boolean {
  if (partial === UNKNOWN) return true;
  if (typeof partial !== 'object' || partial === null || typeof whole !== 'object' || whole === null)
    return isSame(partial, whole);
  const keys = Object.keys(partial);
  return (
    keys.sort().join() === Object.keys(whole).sort().join() &&
    keys.every((key) => agrees(partial[key], whole[key], isSame))
  );
}
