// An output keeps its references to resources. What else it reads is written out, as an export has no variables.

import { evaluate } from '../../language/expression/evaluate.js';
import { FUNCTIONS } from '../../language/expression/functions.js';
import { parseTemplate } from '../../language/expression/parse.js';
import {
  callOf,
  childrenOf,
  type Expression,
  ExpressionError,
  literal,
  mapChildren,
  objectOf,
} from '../../language/expression/syntax.js';
import { isKnown, isSet, UNKNOWN } from '../../language/expression/value.js';
import { StackError } from '../../language/issues.js';
import { outputsOf, scopeOf } from '../../language/scope.js';
import { definedEntries, isObject, type Json, own } from '../../model/json.js';
import type { StackRecord } from '../../model/record.js';
import type { HclBlock } from '../hcl.js';
import type { Resource } from './resources.js';

export function outputBlocks(record: StackRecord, resources: Resource[]): HclBlock[] {
  if (!record.outputs) return [];
  const { templates, values, files, reads } = record.outputs;
  const unknowns = Object.keys(reads).map((address): [string, typeof UNKNOWN] => [address, UNKNOWN]);
  const scope = scopeOf({ ...values, ...Object.fromEntries(unknowns) }, files);
  const fold = (expression: Expression): Expression => {
    try {
      const value = evaluate(expression, scope);
      if (isKnown(value)) return isSet(value) ? callOf('toset', literal(value)) : literal(value);
    } catch (error) {
      // It is in a branch that is not taken, or inside a `try`.
      if (!(error instanceof ExpressionError || error instanceof StackError)) throw error;
    }
    const local = expression.is === 'reference' && expression.name.startsWith('local.') && own(values, expression.name);
    return local ? fold(expressionOf(local)) : mapChildren(expression, fold);
  };

  const intact = new Set(resources.filter(({ isReshaped }) => !isReshaped).map(({ address }) => address));
  const carriesOver = (expression: Expression): boolean => {
    if (expression.is === 'reference') return intact.has(expression.name);
    const readsFile = expression.is === 'call' && own(FUNCTIONS, expression.name)?.readsFile;
    return !readsFile && childrenOf(expression).every(carriesOver);
  };
  return Object.entries(outputsOf(record).values).map(([name, today]) => {
    const value = fold(expressionOf(own(templates, name) ?? null));
    return { type: 'output', labels: [name], attributes: [['value', carriesOver(value) ? value : literal(today)]] };
  });
}

function expressionOf(source: Json): Expression {
  if (typeof source === 'string') return parseTemplate(source);
  if (Array.isArray(source)) return { is: 'list', items: source.map(expressionOf) };
  if (!isObject(source)) return literal(source);
  return objectOf(definedEntries(source).map(([key, inner]) => [key, expressionOf(inner)]));
}
