import { Budget } from '../../../src/language/evaluator/budget.js';
import { TERRAFORM } from '../../../src/language/evaluator/dialects.js';
import { evaluate } from '../../../src/language/evaluator/evaluate.js';
import type { Scope } from '../../../src/language/evaluator/scope.js';
import { submittedDisk } from '../../../src/language/functions/scalars/files.js';
import { parseExpression } from '../../../src/language/syntax/parse.js';
import { NULL, type Value } from '../../../src/language/values/value.js';

/** The value of an expression in which `var.x` is `x`. Unless `scope` says so, there is no file, clock or chance. */
export function evaluated(source: string, x: Value = NULL, scope: Partial<Scope> = {}): Value {
  return evaluate(parseExpression(source), {
    dialect: TERRAFORM,
    budget: Budget.forStack(),
    resolve: () => x,
    disk: submittedDisk({}),
    now: () => undefined,
    random: () => undefined,
    ...scope,
  });
}
