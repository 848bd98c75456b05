import type { Json } from '../../model/json.js';

export type BinaryOperator = '||' | '&&' | '==' | '!=' | '<' | '<=' | '>' | '>=' | '+' | '-' | '*' | '/' | '%';

export type Expression =
  | { is: 'literal'; value: Json }
  | { is: 'template'; parts: Expression[] }
  | { is: 'list'; items: Expression[] }
  | { is: 'object'; entries: [Expression, Expression][] }
  /** `var.size`, `count.index`, `data.aws_ami.linux` or `aws_vpc.main`. */
  | { is: 'reference'; name: string }
  /** `target.name`, `target[key]` and `target[*]`, in any sequence. */
  | { is: 'access'; target: Expression; path: Accessor[] }
  | { is: 'call'; name: string; args: Expression[] }
  | { is: 'unary'; operator: '-' | '!'; operand: Expression }
  | { is: 'binary'; operator: BinaryOperator; left: Expression; right: Expression }
  | { is: 'conditional'; condition: Expression; ifTrue: Expression; ifFalse: Expression };

export type Accessor = { is: 'attribute'; name: string } | { is: 'index'; key: Expression } | { is: 'splat' };

/** A fault in a user's expression, as opposed to one in Holdfast. */
export class ExpressionError extends Error {
  override name = 'ExpressionError';
}

export function childrenOf(expression: Expression): Expression[] {
  switch (expression.is) {
    case 'literal':
    case 'reference':
      return [];
    case 'template':
      return expression.parts;
    case 'list':
      return expression.items;
    case 'object':
      return expression.entries.flat();
    case 'access':
      return [expression.target, ...expression.path.flatMap((step) => (step.is === 'index' ? [step.key] : []))];
    case 'call':
      return expression.args;
    case 'unary':
      return [expression.operand];
    case 'binary':
      return [expression.left, expression.right];
    case 'conditional':
      return [expression.condition, expression.ifTrue, expression.ifFalse];
  }
}
