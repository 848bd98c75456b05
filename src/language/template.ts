import { definedEntries, isObject, type Json } from '../model/json.js';
import { evaluate } from './evaluator/evaluate.js';
import type { Scope } from './evaluator/scope.js';
import { ExpressionError, LimitError, UnsupportedError } from './faults.js';
import { FinalStackError, type Path, StackError } from './issues.js';
import { LIMITS } from './limits.js';
import { childrenOf, type Expression, namesIn, textOf } from './syntax/ast.js';
import { parseTemplate } from './syntax/parse.js';
import { fromPlain } from './values/plain.js';
import { checkLength, objectOf, sizeOf, tupleOf, type Value } from './values/value.js';

/** A reference or a function call. */
type Mention =
  /** `names` is what the two steps after it spell out. */
  | { is: 'reference'; name: string; names: (string | undefined)[] }
  /** `text` is what its first argument is sure to end with. */
  | { is: 'call'; name: string; text?: string };

export type Use = Mention & { path: Path };

/** The scope of the expression at a path. It has a source of chance of its own. */
export type Scopes = (path: Path) => Scope;

/** A value of a document with the expressions in its strings parsed. */
export interface Template {
  uses: Use[];
  /** @throws StackError */
  evaluate(scopes: Scopes): Value;
}

/** @throws StackError */
export function compileTemplate(source: Json, path: Path): Template {
  if (typeof source === 'string') {
    const { expression, mentions } = locate(path, () => parse(source));
    return {
      uses: mentions.map((mention) => ({ ...mention, path })),
      evaluate: (scopes) => locate(path, () => evaluate(expression, scopes(path))),
    };
  }
  if (typeof source !== 'object' || source === null) return { uses: [], evaluate: () => fromPlain(source) };

  const parts = (isObject(source) ? definedEntries(source) : [...source.entries()]).map(([key, part]) => {
    if (String(key).includes('${')) throw StackError.at([...path, key], 'a key cannot hold an expression');
    return { key: String(key), template: compileTemplate(part, [...path, key]) };
  });
  const build = (scopes: Scopes): Value => {
    let size = 0;
    const entries = parts.map(({ key, template }): [string, Value] => {
      const value = template.evaluate(scopes);
      size += sizeOf(value);
      checkLength(size / 4);
      return [key, value];
    });
    return isObject(source) ? objectOf(entries) : tupleOf(entries.map(([, value]) => value));
  };
  return {
    uses: parts.flatMap(({ template }) => template.uses),
    evaluate: (scopes) => locate(path, () => build(scopes)),
  };
}

/** Each copy of a module, and each pass over a stack, meets the same texts again. */
const parsed = { byText: new Map<string, { expression: Expression; mentions: Mention[] }>(), length: 0 };

function parse(text: string): { expression: Expression; mentions: Mention[] } {
  const known = parsed.byText.get(text);
  if (known) return known;
  if (parsed.length > 2 * LIMITS.bytes) {
    parsed.byText.clear();
    parsed.length = 0;
  }
  const expression = parseTemplate(text);
  const result = { expression, mentions: mentionsIn(expression, []) };
  parsed.byText.set(text, result);
  parsed.length += text.length + 16;
  return result;
}

function mentionsIn(expression: Expression, bound: string[]): Mention[] {
  const nested = (children: Expression[], names = bound): Mention[] =>
    children.flatMap((child) => mentionsIn(child, names));
  const { is } = expression;
  if (is === 'reference' || (is === 'bound' && !bound.includes(expression.name)))
    return [{ is: 'reference', name: expression.name, names: [] }];
  if (is === 'call') {
    const [first] = expression.args;
    const text = textOf(first?.is === 'template' ? first.parts.at(-1) : first);
    // The second argument of `convert` is a type.
    const values = /^(core::)?convert$/.test(expression.name) ? expression.args.slice(0, 1) : expression.args;
    return [{ is: 'call', name: expression.name, text }, ...nested(values)];
  }
  const children = childrenOf(expression);
  if (is === 'access' && expression.target.is === 'reference')
    return [
      { is: 'reference', name: expression.target.name, names: namesIn(expression.path) },
      ...nested(children.slice(1)),
    ];
  if (is !== 'for') return nested(children);
  const { collection, keyName = '', valueName } = expression;
  return [...nested([collection]), ...nested(children.slice(1), [...bound, keyName, valueName])];
}

/** Turns a fault in an expression into an issue of the stack. */
export function locate<T>(path: Path, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof ExpressionError)) throw error;
    const { message, near } = error;
    if (error instanceof LimitError) throw new FinalStackError([{ path, message }]);
    throw new StackError([
      { path, message, ...(near && { near }), ...(error instanceof UnsupportedError && { isUnsupported: true }) },
    ]);
  }
}
