import { evaluate } from '../../language/expression/evaluate.js';
import { parseTerraformTemplate } from '../../language/expression/parse.js';
import { type Expression, literal } from '../../language/expression/syntax.js';
import { isKnown } from '../../language/expression/value.js';
import { scopeOf } from '../../language/scope.js';
import { definedEntries, isObject, type Json } from '../../model/json.js';

/**
 * Parses a value as the HCL parser gives it, in which every string and key is a template.
 *
 * @throws ExpressionError
 */
export function expressionOf(value: Json): Expression {
  if (typeof value === 'string') return parseTerraformTemplate(value);
  if (Array.isArray(value)) return { is: 'list', items: value.map(expressionOf) };
  if (!isObject(value)) return literal(value);
  return {
    is: 'object',
    entries: definedEntries(value).map(([key, inner]) => [expressionOf(key), expressionOf(inner)]),
  };
}

/**
 * The value of an expression that refers to nothing.
 *
 * @throws ExpressionError
 */
export function constantOf(value: Json): Json {
  const constant = evaluate(expressionOf(value), scopeOf({}, {}));
  return isKnown(constant) ? constant : null;
}
