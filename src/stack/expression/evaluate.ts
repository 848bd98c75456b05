import { equal, own } from '../../model/json.js';
import { LIMITS } from '../limits.js';
import { FUNCTIONS, type ReadFile } from './functions.js';
import { type Accessor, type BinaryOperator, type Expression, ExpressionError } from './syntax.js';
import {
  asBoolean,
  asNumber,
  asText,
  asWholeNumber,
  booleanIn,
  describeValue,
  isKnown,
  isMap,
  numberIn,
  UNKNOWN,
  type Value,
} from './value.js';

export interface Scope {
  /** The value of a reference such as `var.size` or `aws_vpc.main`. */
  resolve(name: string): Value | undefined;
  readFile: ReadFile;
}

/** Whatever depends on an unknown value is unknown. */
export function evaluate(expression: Expression, scope: Scope): Value {
  const inner = (child: Expression): Value => evaluate(child, scope);
  switch (expression.is) {
    case 'literal':
      return expression.value;
    case 'template':
      return concatenate(expression.parts.map(inner));
    case 'list':
      return expression.items.map(inner);
    case 'object':
      return buildObject(expression.entries.map(([key, value]) => [inner(key), inner(value)]));
    case 'reference': {
      const value = scope.resolve(expression.name);
      if (value === undefined) throw new ExpressionError(`${expression.name} has no value here`);
      return value;
    }
    case 'access':
      return follow(inner(expression.target), expression.path, scope);
    case 'call':
      return call(expression.name, expression.args.map(inner), scope);
    case 'unary': {
      const operand = inner(expression.operand);
      if (operand === UNKNOWN) return UNKNOWN;
      return expression.operator === '-' ? 0 - asNumber(operand) : !asBoolean(operand);
    }
    case 'binary':
      return combine(expression.operator, inner(expression.left), () => inner(expression.right));
    case 'conditional': {
      const condition = inner(expression.condition);
      if (condition === UNKNOWN) return UNKNOWN;
      return inner(asBoolean(condition) ? expression.ifTrue : expression.ifFalse);
    }
  }
}

function concatenate(parts: Value[]): Value {
  const texts = parts.filter((part) => part !== UNKNOWN).map(asText);
  if (texts.reduce((size, text) => size + text.length, 0) > LIMITS.bytes) {
    throw new ExpressionError(`this text expands past the limit of ${LIMITS.bytesInWords} for a stack`);
  }
  return texts.length < parts.length ? UNKNOWN : texts.join('');
}

function buildObject(entries: [Value, Value][]): Value {
  if (entries.some(([key]) => key === UNKNOWN)) return UNKNOWN;
  return Object.fromEntries(entries.map(([key, value]) => [asText(key), value]));
}

function follow(start: Value, path: Accessor[], scope: Scope): Value {
  let value = start;
  for (const [at, step] of path.entries()) {
    if (value === UNKNOWN) return UNKNOWN;
    if (step.is === 'splat') {
      const items = Array.isArray(value) ? value : value === null ? [] : [value];
      const rest = path.slice(at + 1);
      return items.map((item) => follow(item, rest, scope));
    }
    if (step.is === 'attribute' && Array.isArray(value)) {
      throw new ExpressionError(`a list has no "${step.name}": write [0].${step.name} or [*].${step.name}`);
    }
    value = select(value, step.is === 'attribute' ? step.name : evaluate(step.key, scope));
  }
  return value;
}

function select(container: Value, key: Value): Value {
  if (key === UNKNOWN) return UNKNOWN;
  if (Array.isArray(container)) {
    const item = container[asWholeNumber(key)];
    if (item !== undefined) return item;
    throw new ExpressionError(`index ${asText(key)} is past the end of a list of ${container.length}`);
  }
  const found = isMap(container) ? own(container, asText(key)) : undefined;
  if (found === undefined) throw new ExpressionError(`${describeValue(container)} has no ${describeValue(key)}`);
  return found;
}

function call(name: string, args: Value[], scope: Scope): Value {
  const builtin = own(FUNCTIONS, name);
  if (!builtin) throw new ExpressionError(`unknown function "${name}"`);
  if (args.length !== builtin.arity) {
    throw new ExpressionError(`${name} takes ${builtin.arity} argument(s), not ${args.length}`);
  }
  if (!args.includes(UNKNOWN)) return builtin.call(args, scope.readFile);
  // Files are read where the stack is submitted, before anything is looked up or made.
  if (name === 'file') throw new ExpressionError('the path of file() cannot depend on a resource or a lookup');
  return UNKNOWN;
}

const ON_NUMBERS = {
  '<': (a, b) => a < b,
  '<=': (a, b) => a <= b,
  '>': (a, b) => a > b,
  '>=': (a, b) => a >= b,
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => a / b,
  '%': (a, b) => a % b,
} satisfies Record<string, (a: number, b: number) => number | boolean>;

function combine(operator: BinaryOperator, left: Value, evaluateRight: () => Value): Value {
  if (!isKnown(left)) return UNKNOWN;
  if (operator === '&&' || operator === '||') {
    const decided = asBoolean(left) === (operator === '||') ? left : evaluateRight();
    return decided === UNKNOWN ? UNKNOWN : asBoolean(decided);
  }
  const right = evaluateRight();
  if (!isKnown(right)) return UNKNOWN;
  if (operator === '==' || operator === '!=') return sameValue(left, right) === (operator === '==');
  const result = ON_NUMBERS[operator](asNumber(left), asNumber(right));
  if (typeof result === 'number' && !Number.isFinite(result)) {
    throw new ExpressionError(`${asText(left)} ${operator} ${asText(right)} is not a number`);
  }
  return result;
}

/** A quoted number or boolean equals the bare one, so that quoting a variable cannot flip a condition. */
function sameValue(a: Value, b: Value): boolean {
  if (typeof a === 'number' || typeof b === 'number') return numberIn(a) === numberIn(b);
  if (typeof a === 'boolean' || typeof b === 'boolean') return booleanIn(a) === booleanIn(b);
  return equal(a, b);
}
