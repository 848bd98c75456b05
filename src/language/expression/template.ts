import { definedEntries, isObject, type Json } from '../../model/json.js';
import { FinalStackError, type Path, StackError } from '../issues.js';
import { bounded, LimitError, mapBounded } from './bounds.js';
import { evaluate, type Scope } from './evaluate.js';
import { parseTemplate } from './parse.js';
import { type Accessor, childrenOf, type Expression, ExpressionError, textOf } from './syntax.js';
import type { Value } from './value.js';

/** A reference or a function call, and where in the document it stands. */
export type Use =
  /** `memberAttribute` is what it reads if the first step is a key, as it is after a block with `for_each`. */
  | { is: 'reference'; path: Path; name: string; attribute?: string; memberAttribute?: string }
  /** `text` is the first argument, where that is written out. */
  | { is: 'call'; path: Path; name: string; text?: string };

/** A value of a stack file with the expressions in its strings parsed. */
export interface Template {
  uses: Use[];
  /** @throws StackError */
  evaluate(scope: Scope): Value;
}

/** @throws StackError */
export function compileTemplate(source: Json, path: Path): Template {
  if (typeof source === 'string') {
    const expression = locate(path, () => parseTemplate(source));
    return { uses: usesIn(expression, path), evaluate: (scope) => locate(path, () => evaluate(expression, scope)) };
  }
  if (Array.isArray(source)) {
    const items = source.map((item, index) => compileTemplate(item, [...path, index]));
    return {
      uses: items.flatMap(({ uses }) => uses),
      evaluate: (scope) => locate(path, () => bounded(mapBounded(items, (item) => item.evaluate(scope)))),
    };
  }
  if (isObject(source)) {
    const entries = definedEntries(source).map(([key, value]) => {
      if (key.includes('${')) throw StackError.at([...path, key], 'a key cannot hold an expression');
      return { key, template: compileTemplate(value, [...path, key]) };
    });
    return {
      uses: entries.flatMap(({ template }) => template.uses),
      evaluate: (scope) =>
        locate(path, () =>
          bounded(
            Object.fromEntries(
              mapBounded(entries, ({ key, template }): [string, Value] => [key, template.evaluate(scope)]),
            ),
          ),
        ),
    };
  }
  return { uses: [], evaluate: () => source };
}

/**
 * Counts a value against what one pass over the stack may hold.
 *
 * @throws StackError
 */
export function kept<T extends Value | undefined>(value: T, { allowance }: Scope, path: Path): T {
  locate(path, () => allowance.keep(value));
  return value;
}

function usesIn(expression: Expression, path: Path): Use[] {
  if (expression.is === 'reference') return [{ is: 'reference', path, name: expression.name }];
  const nested = (children: Expression[]): Use[] => children.flatMap((child) => usesIn(child, path));
  if (expression.is === 'call') {
    return [{ is: 'call', path, name: expression.name, text: textOf(expression.args[0]) }, ...nested(expression.args)];
  }
  if (expression.is === 'access' && expression.target.is === 'reference') {
    // The attribute follows the reference directly, or the step that picks members from it.
    const [first, second] = expression.path;
    const picksMembers = first?.is === 'splat' || (first?.is === 'index' && textOf(first.key) === undefined);
    const reference: Use = {
      is: 'reference',
      path,
      name: expression.target.name,
      attribute: attributeIn(picksMembers ? second : first),
      memberAttribute: attributeIn(second),
    };
    return [reference, ...nested(childrenOf(expression).slice(1))];
  }
  return nested(childrenOf(expression));
}

function attributeIn(step: Accessor | undefined): string | undefined {
  return step?.is === 'attribute' ? step.name : undefined;
}

function locate<T>(path: Path, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (error instanceof LimitError) throw new FinalStackError([{ path, message: error.message }]);
    throw error instanceof ExpressionError ? StackError.at(path, error.message) : error;
  }
}
