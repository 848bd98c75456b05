import { own } from '../../model/json.js';
import { type Allowance, Budget, bounded, checkLength, LimitError, measure } from './bounds.js';
import { FUNCTIONS, type ReadFile } from './functions.js';
import { combine } from './operators.js';
import { parseTerraformTemplate } from './parse.js';
import { type Accessor, type Expression, ExpressionError, type ForExpression } from './syntax.js';
import {
  asBoolean,
  asList,
  asNumber,
  asText,
  asWholeNumber,
  describeValue,
  isKnown,
  isMap,
  pairsOf,
  UNKNOWN,
  type Value,
  type ValueMap,
} from './value.js';

export interface Scope {
  /** The value of a reference such as `var.size` or `aws_vpc.main`. */
  resolve(name: string): Value | undefined;
  readFile: ReadFile;
  allowance: Allowance;
}

interface Frame {
  scope: Scope;
  bound: ValueMap;
  budget: Budget;
  isInTemplateFile?: boolean;
  onUnknown?(): void;
}

/** What one node of an expression costs, where passing over a list's item or a character costs one. */
const STEPS_A_NODE = 20;

/** Text is cheap to build, and a stack may well render a long template for each member. */
const CHARACTERS_A_STEP_IN_ALL = 4;

/** Whatever depends on an unknown value is unknown. */
export function evaluate(expression: Expression, scope: Scope): Value {
  return compute(expression, { scope, bound: {}, budget: new Budget() });
}

function compute(expression: Expression, frame: Frame): Value {
  const value = computeNode(expression, frame);
  if (value === UNKNOWN) frame.onUnknown?.();
  return value;
}

function computeNode(expression: Expression, frame: Frame): Value {
  const inner = (child: Expression): Value => compute(child, frame);
  frame.budget.spend(STEPS_A_NODE);
  frame.scope.allowance.spend(STEPS_A_NODE);
  switch (expression.is) {
    case 'literal':
      return expression.value;
    case 'template':
      return paidFor(concatenate(expression.parts.map(inner)), frame);
    case 'list':
      return bounded(expression.items.map(inner));
    case 'object':
      return buildObject(expression.entries.map(([key, value]) => [inner(key), inner(value)]));
    case 'bound':
      // A name is free only in a part that was taken out of its `for`, and then it could be anything.
      return Object.hasOwn(frame.bound, expression.name) ? (frame.bound[expression.name] ?? null) : UNKNOWN;
    case 'reference': {
      const value = frame.scope.resolve(expression.name);
      if (value === undefined) throw new ExpressionError(`${expression.name} has no value here`);
      return value;
    }
    case 'access':
      return follow(inner(expression.target), expression.path, frame);
    case 'call':
      return call(expression, frame);
    case 'for':
      return repeat(expression, frame);
    case 'unary': {
      const operand = inner(expression.operand);
      if (operand === UNKNOWN) return UNKNOWN;
      return expression.operator === '-' ? 0 - asNumber(operand) : !asBoolean(operand);
    }
    case 'binary': {
      const left = inner(expression.left);
      if (typeof left === 'object') frame.budget.spend(measure(left).size);
      return combine(expression.operator, left, () => inner(expression.right));
    }
    case 'conditional': {
      const { condition, ifTrue, ifFalse } = expression;
      const holds = inner(condition);
      return holds === UNKNOWN ? undecided([ifTrue, ifFalse], frame) : inner(asBoolean(holds) ? ifTrue : ifFalse);
    }
  }
}

function paidFor(built: Value, { budget, scope }: Frame): Value {
  const { size } = measure(built);
  budget.spend(size);
  scope.allowance.spend(size / CHARACTERS_A_STEP_IN_ALL);
  return built;
}

/** Undefined where it has a fault. */
function attempt(expression: Expression, frame: Frame): Value | undefined {
  try {
    return compute(expression, frame);
  } catch (error) {
    if (error instanceof ExpressionError && !(error instanceof LimitError)) return undefined;
    throw error;
  }
}

/** Any of these may be needed later, on a worker, so the files that they name have to be read now. */
function undecided(candidates: (Expression | undefined)[], frame: Frame): typeof UNKNOWN {
  for (const candidate of candidates) if (candidate) attempt(candidate, frame);
  return UNKNOWN;
}

function concatenate(parts: Value[]): Value {
  const texts = parts.filter((part) => part !== UNKNOWN).map(asText);
  checkLength(texts.reduce((size, text) => size + text.length, 0));
  return texts.length < parts.length ? UNKNOWN : texts.join('');
}

function buildObject(entries: [Value, Value][]): Value {
  if (entries.some(([key]) => key === UNKNOWN)) return UNKNOWN;
  return bounded(Object.fromEntries(entries.map(([key, value]) => [asText(key), value])));
}

function repeat(loop: ForExpression, frame: Frame): Value {
  const frameFor = (key: Value, item: Value): Frame => ({
    ...frame,
    bound: { ...frame.bound, ...(loop.keyName && { [loop.keyName]: key }), [loop.valueName]: item },
  });
  const collection = compute(loop.collection, frame);
  if (collection === UNKNOWN) return undecided([loop.key, loop.value], frameFor(UNKNOWN, UNKNOWN));

  const entries = pairsOf(collection).flatMap(([key, item]): [Value, Value][] => {
    const inner = frameFor(key, item);
    const isWanted = loop.condition ? compute(loop.condition, inner) : true;
    if (isWanted === UNKNOWN) return [[undecided([loop.key, loop.value], inner), UNKNOWN]];
    return asBoolean(isWanted) ? [[loop.key ? compute(loop.key, inner) : null, compute(loop.value, inner)]] : [];
  });
  if (entries.some(([key]) => key === UNKNOWN)) return UNKNOWN;
  if (!loop.key) return bounded(entries.map(([, value]) => value));

  const groups = new Map<string, Value[]>();
  for (const [key, value] of entries) {
    const group = groups.get(asText(key));
    if (!group) groups.set(asText(key), [value]);
    else if (loop.groups) group.push(value);
    else
      throw new ExpressionError(`two items give the key ${describeValue(key)}; to group them, put ... after the value`);
  }
  return buildObject([...groups].map(([key, group]) => [key, loop.groups ? group : (group[0] ?? null)]));
}

function follow(start: Value, path: Accessor[], frame: Frame): Value {
  let value = start;
  for (const [at, step] of path.entries()) {
    if (value === UNKNOWN) return UNKNOWN;
    if (step.is === 'splat') {
      const items = Array.isArray(value) ? value : value === null ? [] : [value];
      const rest = path.slice(at + 1);
      frame.budget.spend(items.length);
      return items.map((item) => follow(item, rest, frame));
    }
    if (step.is === 'attribute' && Array.isArray(value)) {
      throw new ExpressionError(`a list has no "${step.name}": write [0].${step.name} or [*].${step.name}`);
    }
    value = select(value, step.is === 'attribute' ? step.name : compute(step.key, frame));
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

function call({ name, args: written, spreads }: Expression & { is: 'call' }, frame: Frame): Value {
  const builtin = own(FUNCTIONS, name);
  if (!builtin) throw new ExpressionError(`unknown function "${name}"`);
  let args: Value[];
  if (builtin.takes === 'attempts') args = firstSuccess(written, frame);
  else args = written.map((arg) => compute(arg, frame));
  if (spreads) {
    const last = args.at(-1);
    if (last === UNKNOWN) return UNKNOWN;
    args = [...args.slice(0, -1), ...asList(last)];
  }
  const [least, most = least] = builtin.arity;
  const given = builtin.takes === 'attempts' ? written.length : args.length;
  if (given < least || given > most) {
    const wanted = least === most ? least : most === Infinity ? `at least ${least}` : `${least} to ${most}`;
    throw new ExpressionError(`${name} takes ${wanted} argument(s), not ${given}`);
  }

  const isShallow = builtin.takes === 'partly known';
  for (const arg of args) frame.budget.spend(isShallow && Array.isArray(arg) ? arg.length : measure(arg).size);
  if (builtin.takes !== 'anything' && (isShallow ? args.includes(UNKNOWN) : !isKnown(args))) return UNKNOWN;
  try {
    const render = (text: string, bound: ValueMap): Value => renderFile(text, bound, frame);
    return paidFor(bounded(builtin.call(args, { readFile: frame.scope.readFile, render })), frame);
  } catch (error) {
    if (error instanceof ExpressionError && !builtin.readsFile) error.message = `${name}: ${error.message}`;
    throw error;
  }
}

/** The value of the first that has no fault, in a list, or an empty list. */
function firstSuccess(candidates: Expression[], frame: Frame): Value[] {
  for (const [at, candidate] of candidates.entries()) {
    // A part that is unknown now can still turn out to have a fault.
    let isCertain = true;
    const onUnknown = (): void => {
      isCertain = false;
    };
    const value = attempt(candidate, { ...frame, onUnknown });
    if (value !== undefined) return [isCertain && isKnown(value) ? value : undecided(candidates.slice(at + 1), frame)];
  }
  return [];
}

/** A template file sees the values that it is given, and nothing of the stack. */
function renderFile(text: string, bound: ValueMap, { scope, budget, isInTemplateFile }: Frame): Value {
  if (isInTemplateFile) throw new ExpressionError('a template file cannot call templatefile');
  budget.spend(text.length);
  const template = parseTerraformTemplate(text, Object.keys(bound));
  return compute(template, { scope: { ...scope, resolve: () => undefined }, bound, budget, isInTemplateFile: true });
}
