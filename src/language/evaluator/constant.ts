import { fail } from '../faults.js';
import type { Expression } from '../syntax/ast.js';
import type { Value } from '../values/value.js';
import { Budget } from './budget.js';
import { TERRAFORM } from './dialects.js';
import { evaluate } from './evaluate.js';

/**
 * For a default or a `.tfvars` value, which can refer to nothing and call nothing.
 *
 * @throws ExpressionError
 */
export function constantOf(expression: Expression): Value {
  return evaluate(expression, {
    dialect: { ...TERRAFORM, functions: {} },
    budget: Budget.forExpression(),
    resolve: (name) => fail(`has to be a plain value, and cannot refer to ${name}`),
    disk: () => fail('has to be a plain value'),
    now: () => undefined,
    random: () => undefined,
  });
}
