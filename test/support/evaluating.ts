// Evaluates expressions outside any stack.
import { Budget } from '../../src/language/evaluator/budget.js';
import { constantOf } from '../../src/language/evaluator/constant.js';
import { TERRAFORM } from '../../src/language/evaluator/dialects.js';
import { evaluate } from '../../src/language/evaluator/evaluate.js';
import type { Scope } from '../../src/language/evaluator/scope.js';
import { ExpressionError, fail } from '../../src/language/faults.js';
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
