import { definedEntries, isObject, type Json } from '../../model/json.js';

export type BinaryOperator = '||' | '&&' | '==' | '!=' | '<' | '<=' | '>' | '>=' | '+' | '-' | '*' | '/' | '%';

/** From the loosest to the tightest. Within a level, an operator comes before any that it starts with. */
export const PRECEDENCE: BinaryOperator[][] = [
  ['||'],
  ['&&'],
  ['==', '!='],
  ['<=', '>=', '<', '>'],
  ['+', '-'],
  ['*', '/', '%'],
];

/** `at` is where it starts in the text that it was read from. */
export type Expression = Node & { at?: number };

type Node =
  | { is: 'literal'; value: string | boolean | null }
  /** As it is written, so that no digit is lost. */
  | { is: 'number'; digits: string }
  | { is: 'template'; parts: Expression[] }
  | { is: 'list'; items: Expression[] }
  | { is: 'object'; entries: [Expression, Expression][] }
  /** `var.size`, `count.index`, `module.net`, `data.aws_ami.linux` or `aws_vpc.main`. */
  | { is: 'reference'; name: string }
  /** A name that stands alone: `self`, or one that a `for` or `templatefile` gives a value. */
  | { is: 'bound'; name: string }
  /** `target.name`, `target[key]` and `target[*]`, in any sequence. */
  | { is: 'access'; target: Expression; path: Accessor[] }
  /** With `spreads`, the last argument is a list of further arguments: `max(var.sizes...)`. */
  | { is: 'call'; name: string; args: Expression[]; spreads?: boolean }
  | ForExpression
  | { is: 'unary'; operator: '-' | '!'; operand: Expression }
  | { is: 'binary'; operator: BinaryOperator; left: Expression; right: Expression }
  | { is: 'conditional'; condition: Expression; ifTrue: Expression; ifFalse: Expression };

/** Gives a map where it has a `key`, and otherwise a list. */
export type ForExpression = {
  is: 'for';
  keyName?: string;
  valueName: string;
  collection: Expression;
  key?: Expression;
  value: Expression;
  /** The values of equal keys are gathered in lists. */
  groups?: boolean;
  condition?: Expression;
};

export type Accessor = { is: 'attribute'; name: string } | { is: 'index'; key: Expression } | { is: 'splat' };

export function literal(value: Json): Expression {
  if (Array.isArray(value)) return { is: 'list', items: value.map(literal) };
  if (isObject(value)) return objectOf(definedEntries(value).map(([key, part]) => [key, literal(part)]));
  if (typeof value !== 'number') return { is: 'literal', value };
  return value < 0 ? { is: 'unary', operator: '-', operand: literal(-value) } : { is: 'number', digits: String(value) };
}

export function callOf(name: string, ...args: Expression[]): Expression {
  return { is: 'call', name, args };
}

export function reference(name: string): Expression {
  return { is: 'reference', name };
}

export function accessed(target: Expression, path: Accessor[]): Expression {
  return path.length > 0 ? { is: 'access', target, path } : target;
}

export function objectOf(entries: [key: string, value: Expression][]): Expression {
  return { is: 'object', entries: entries.map(([key, value]) => [literal(key), value]) };
}

/** The text of an expression that is nothing but text. */
export function textOf(expression: Expression | undefined): string | undefined {
  return expression?.is === 'literal' && typeof expression.value === 'string' ? expression.value : undefined;
}

/** A copy with each direct child replaced. */
export function mapChildren(expression: Expression, map: (child: Expression) => Expression): Expression {
  switch (expression.is) {
    case 'literal':
    case 'number':
    case 'reference':
    case 'bound':
      return expression;
    case 'template':
      return { ...expression, parts: expression.parts.map((part) => map(part)) };
    case 'list':
      return { ...expression, items: expression.items.map((item) => map(item)) };
    case 'object':
      return { ...expression, entries: expression.entries.map(([key, value]) => [map(key), map(value)]) };
    case 'access':
      return {
        ...expression,
        target: map(expression.target),
        path: expression.path.map((step) => (step.is === 'index' ? { ...step, key: map(step.key) } : step)),
      };
    case 'call':
      return { ...expression, args: expression.args.map((arg) => map(arg)) };
    case 'for': {
      const { collection, key, value, condition } = expression;
      return {
        ...expression,
        collection: map(collection),
        key: key && map(key),
        value: map(value),
        condition: condition && map(condition),
      };
    }
    case 'unary':
      return { ...expression, operand: map(expression.operand) };
    case 'binary':
      return { ...expression, left: map(expression.left), right: map(expression.right) };
    case 'conditional': {
      const { condition, ifTrue, ifFalse } = expression;
      return { ...expression, condition: map(condition), ifTrue: map(ifTrue), ifFalse: map(ifFalse) };
    }
  }
}

export function childrenOf(expression: Expression): Expression[] {
  if (expression.is === 'literal' || expression.is === 'number' || expression.is === 'reference') return [];
  const children: Expression[] = [];
  mapChildren(expression, (child) => {
    children.push(child);
    return child;
  });
  return children;
}

/** The names that the first two steps of a path spell out. One of them is the attribute that a reference reads. */
export function namesIn(path: readonly Accessor[]): (string | undefined)[] {
  return path
    .slice(0, 2)
    .map((step) => (step.is === 'attribute' ? step.name : step.is === 'index' ? textOf(step.key) : undefined));
}

/** The key that a path starts with, where that is written out or is the member's own: `count.index` or `each.key`. */
export type Selection = { key: string | number } | 'own';

export function selectionIn([first]: readonly Accessor[]): Selection | undefined {
  if (first?.is !== 'index') return first?.is === 'attribute' ? { key: first.name } : undefined;
  const { key } = first;
  if (key.is === 'reference') return key.name === 'count.index' || key.name === 'each.key' ? 'own' : undefined;
  const written = key.is === 'number' ? Number(key.digits) : textOf(key);
  return written === undefined ? undefined : { key: written };
}
