import { type ExpressionError, fail, isCatchable, LimitError } from '../faults.js';
import type { Surroundings } from '../functions/builtin.js';
import { LIMITS } from '../limits.js';
import { type Accessor, type Expression, type ForExpression, namesIn } from '../syntax/ast.js';
import { parseTerraformTemplate } from '../syntax/parse.js';
import { convert, discreetly, mismatch } from '../values/convert.js';
import { isNumber, parseNumber } from '../values/numbers.js';
import { ANY, BOOL, describeType, NUMBER, STRING, type Type } from '../values/types.js';
import { unify } from '../values/unify.js';
import {
  allMarksOf,
  type Bare,
  checkLength,
  describe,
  isWhollyKnown,
  marksOf,
  NULL,
  Null,
  objectOf,
  Sequence,
  sizeOf,
  tupleOf,
  typeOf,
  Unknown,
  unmarked,
  type Value,
  whollyUnmarked,
  withMarks,
} from '../values/value.js';
import { attribute, index, pairsOf, splat } from './access.js';
import { Budget } from './budget.js';
import { callFunction } from './calls.js';
import type { Frame, Scope } from './scope.js';

type NodeOf<Is extends Expression['is']> = Expression & { is: Is };

/** What one node of an expression costs, where passing over a list's item or a character costs one. */
const STEPS_A_NODE = 20;

/** Text is cheap to build, and a stack may well render a long template for each member. */
const CHARACTERS_A_STEP_IN_ALL = 4;

/** @throws ExpressionError */
export function evaluate(expression: Expression, scope: Scope): Value {
  return compute(expression, { scope, bound: new Map(), budget: Budget.forExpression(), templates: 0 });
}

function compute(expression: Expression, frame: Frame): Value {
  const { dialect } = frame.scope;
  frame.budget.spend(STEPS_A_NODE);
  frame.scope.budget.spend(STEPS_A_NODE);
  switch (expression.is) {
    case 'literal':
      return typeof expression.value === 'string' ? dialect.normalise(expression.value) : (expression.value ?? NULL);
    case 'number':
      return parseNumber(expression.digits) ?? fail(`${expression.digits} is not a number`);
    case 'template':
      return concatenate(expression.parts, frame);
    case 'list':
      return tupleOf(expression.items.map((item) => compute(item, frame)));
    case 'object':
      return buildObject(
        expression.entries.map(([key, value]) => [operand(key, STRING, frame), compute(value, frame)]),
      );
    case 'bound':
      return frame.bound.get(expression.name) ?? frame.scope.resolve(expression.name, []);
    case 'reference':
      return frame.scope.resolve(expression.name, []);
    case 'access': {
      const { target, path } = expression;
      const start =
        target.is === 'reference' ? frame.scope.resolve(target.name, namesIn(path)) : compute(target, frame);
      return follow(start, path, frame);
    }
    case 'call':
      return /^(core::)?(try|can)$/.test(expression.name) ? firstSuccess(expression, frame) : call(expression, frame);
    case 'for':
      return repeat(expression, frame);
    case 'unary': {
      const value = operand(expression.operand, expression.operator === '-' ? NUMBER : BOOL, frame);
      const bare = unmarked(value);
      const result = isNumber(bare)
        ? bare.negated()
        : typeof bare === 'boolean'
          ? !bare
          : new Unknown(typeOf(bare), true);
      return withMarks(result, marksOf(value));
    }
    case 'binary':
      return expression.operator === '&&' || expression.operator === '||'
        ? decide(expression, frame)
        : combine(expression, frame);
    case 'conditional':
      return choose(expression, frame);
  }
}

/** A value of that type, which may be unknown and is not null. */
function operand(expression: Expression, type: Type, frame: Frame): Value {
  const value = frame.scope.dialect.convert(compute(expression, frame), type);
  return unmarked(value) instanceof Null ? mismatch(type, NULL) : value;
}

function attempt(work: () => Value): Value | ExpressionError {
  try {
    return work();
  } catch (error) {
    if (isCatchable(error)) return error;
    throw error;
  }
}

/** For a part whose value does not matter, or not yet. It is evaluated for its type, and for the files that it reads. */
function aside(expression: Expression, frame: Frame): Value {
  try {
    return compute(expression, frame);
  } catch (error) {
    if (error instanceof LimitError || !(error instanceof Error) || error.name !== 'ExpressionError') throw error;
    return new Unknown();
  }
}

function paidFor(built: Value, { budget, scope }: Frame): Value {
  budget.spend(sizeOf(built));
  scope.budget.spend(sizeOf(built) / CHARACTERS_A_STEP_IN_ALL);
  return built;
}

function marksIn(values: readonly Value[]): number {
  return values.reduce((marks: number, value) => marks | marksOf(value), 0);
}

function concatenate(parts: Expression[], frame: Frame): Value {
  const values = parts.map((part) => operand(part, STRING, frame));
  const texts: string[] = [];
  for (const bare of values.map(unmarked)) {
    if (typeof bare !== 'string') break;
    texts.push(bare);
  }
  checkLength(texts.reduce((size, text) => size + text.length, 0));
  const text = frame.scope.dialect.normalise(texts.join(''));
  // What follows could combine with a last letter.
  const result =
    texts.length < parts.length
      ? new Unknown(STRING, true, text.replace(/[^-_:;/\\,.(){}[\]|?!~ \t@#$%^&*+"']$/u, ''))
      : text;
  return paidFor(withMarks(result, marksIn(values)), frame);
}

function buildObject(entries: [key: Value, value: Value][]): Value {
  const known = entries.flatMap(([key, value]): [string, Value][] => {
    const name = unmarked(key);
    return typeof name === 'string' ? [[name, value]] : [];
  });
  return withMarks(
    known.length < entries.length ? new Unknown() : objectOf(known),
    marksIn(entries.map(([key]) => key)),
  );
}

function follow(start: Value, path: Accessor[], frame: Frame): Value {
  const { dialect } = frame.scope;
  let value = start;
  for (const [at, step] of path.entries()) {
    if (step.is === 'splat') {
      const rest = path.slice(at + 1);
      return splat(value, (item) => {
        frame.budget.spend(1);
        return follow(item, rest, frame);
      });
    }
    value =
      step.is === 'attribute' ? attribute(value, step.name, dialect) : index(value, compute(step.key, frame), dialect);
  }
  return value;
}

function combine({ operator, left, right }: NodeOf<'binary'>, frame: Frame): Value {
  const [a, b] = [compute(left, frame), compute(right, frame)];
  frame.budget.spend(Math.min(sizeOf(a), sizeOf(b)));
  // Terraform lets a comparison with null tell that much of a collection with sensitive parts.
  const isNullTest = unmarked(a) instanceof Null || unmarked(b) instanceof Null;
  const marks = isNullTest ? marksIn([a, b]) : allMarksOf(a) | allMarksOf(b);
  return withMarks(
    discreetly(marks, () => frame.scope.dialect.operate(operator, whollyUnmarked(a), whollyUnmarked(b))),
    marks,
  );
}

/** Where one side decides, a fault in the other does not count. */
function decide({ operator, left, right }: NodeOf<'binary'>, frame: Frame): Value {
  const decisive = operator === '||';
  const sides = [left, right].map((side) => attempt(() => operand(side, BOOL, frame)));
  const values = sides.flatMap((side) => (side instanceof Error ? [] : [side]));
  const marks = marksIn(values);
  if (values.some((value) => unmarked(value) === decisive)) return withMarks(decisive, marks);
  const [first] = sides;
  const fault = sides.find((side) => side instanceof Error);
  if (fault && (first instanceof Error || first === undefined || isWhollyKnown(first))) throw fault;
  return withMarks(!fault && values.every(isWhollyKnown) ? !decisive : new Unknown(BOOL, true), marks);
}

function choose({ condition, ifTrue, ifFalse }: NodeOf<'conditional'>, frame: Frame): Value {
  const test = operand(condition, BOOL, frame);
  const holds = unmarked(test);
  if (typeof holds !== 'boolean') {
    const branches = [aside(ifTrue, frame), aside(ifFalse, frame)];
    const type = frame.scope.dialect.unifiesBranches ? typeOfBoth(branches) : ANY;
    const isNotNull = branches
      .map(unmarked)
      .every((bare) => (bare instanceof Unknown ? bare.isNotNull : !(bare instanceof Null)));
    return withMarks(
      new Unknown(type, isNotNull && type.is !== 'any'),
      marksOf(test) | branches.reduce((all: number, value) => all | allMarksOf(value), 0),
    );
  }
  const taken = compute(holds ? ifTrue : ifFalse, frame);
  if (!frame.scope.dialect.unifiesBranches) return withMarks(taken, marksOf(test));
  const branches = [taken, aside(holds ? ifFalse : ifTrue, frame)];
  return withMarks(convert(taken, typeOfBoth(branches)), marksIn([test, ...branches]));
}

function typeOfBoth(branches: Value[]): Type {
  const isPlainNull = (bare: Bare): boolean => bare instanceof Null && bare.type.is === 'any';
  const types = branches.filter((value) => !isPlainNull(unmarked(value))).map(typeOf);
  if (types.length === 0 || types.some(({ is }) => is === 'any')) return ANY;
  return unify(types) ?? fail(`the two results have to be of one type, not ${types.map(describeType).join(' and ')}`);
}

function repeat(loop: ForExpression, frame: Frame): Value {
  const source = compute(loop.collection, frame);
  const collection = unmarked(source);
  const frameFor = (key: Value, item: Value): Frame => {
    const bound = new Map(frame.bound).set(loop.valueName, item);
    return { ...frame, bound: loop.keyName ? bound.set(loop.keyName, key) : bound };
  };
  const undecided = (inner: Frame): Value => {
    const parts = [loop.key, loop.value].flatMap((part) => (part ? [aside(part, inner)] : []));
    return withMarks(
      new Unknown(),
      parts.reduce((all: number, part) => all | allMarksOf(part), 0),
    );
  };
  if (collection instanceof Unknown) {
    if (['string', 'number', 'bool'].includes(collection.type.is)) mismatch('a list or a map', collection);
    return withMarks(undecided(frameFor(new Unknown(), new Unknown())), marksOf(source));
  }

  let marks = marksOf(source);
  const entries = discreetly(marks, () =>
    pairsOf(collection).flatMap(([key, item]): [Value, Value][] => {
      const inner = frameFor(key, item);
      const test = loop.condition ? operand(loop.condition, BOOL, inner) : true;
      marks |= marksOf(test);
      if (unmarked(test) instanceof Unknown) return [[undecided(inner), NULL]];
      return unmarked(test) ? [[loop.key ? operand(loop.key, STRING, inner) : '', compute(loop.value, inner)]] : [];
    }),
  );
  marks |= marksIn(entries.map(([key]) => key));
  const groups = new Map<string, Value[]>();
  for (const [marked, value] of entries) {
    const key = unmarked(marked);
    if (typeof key !== 'string') return withMarks(new Unknown(), marks);
    const group = groups.get(key);
    if (!group) groups.set(key, [value]);
    else if (loop.groups || !loop.key) group.push(value);
    else fail(`two items give the key ${describe(withMarks(key, marks))}; to group them, put ... after the value`);
  }
  if (!loop.key) return withMarks(tupleOf(groups.get('') ?? []), marks);
  return withMarks(
    objectOf([...groups].map(([key, group]) => [key, loop.groups ? tupleOf(group) : (group[0] ?? NULL)])),
    marks,
  );
}

/** `try` and `can`. A part that is unknown now can still turn out to have a fault. */
function firstSuccess({ name, args, spreads }: NodeOf<'call'>, frame: Frame): Value {
  const isCan = name.endsWith('can');
  if (spreads || args.length === 0 || (isCan && args.length > 1))
    fail(`${name} takes ${isCan ? '1 argument' : 'its arguments one by one'}`);
  const faults: string[] = [];
  for (const [at, candidate] of args.entries()) {
    const value = attempt(() => compute(candidate, frame));
    if (value instanceof Error) faults.push(value.message);
    else if (isWhollyKnown(value)) return isCan ? true : value;
    else {
      const others = args.slice(at + 1).map((other) => aside(other, frame));
      return isCan
        ? new Unknown(BOOL, true)
        : withMarks(
            new Unknown(),
            [value, ...others].reduce((all: number, one) => all | allMarksOf(one), 0),
          );
    }
  }
  return isCan ? false : fail(`try: every argument has a fault: ${faults.join('; ').slice(0, 500)}`);
}

function call({ name, args, spreads }: NodeOf<'call'>, frame: Frame): Value {
  const { scope, budget } = frame;
  let given = args.map((argument) => compute(argument, frame));
  const last = given.at(-1);
  if (spreads && last !== undefined) {
    const list = unmarked(last);
    if (list instanceof Unknown)
      return withMarks(
        new Unknown(),
        given.reduce((all: number, one) => all | allMarksOf(one), 0),
      );
    if (!(list instanceof Sequence)) return mismatch('a list before ...', last);
    given = [...given.slice(0, -1), ...list.items.map((item) => withMarks(item, marksOf(last)))];
  }
  const surroundings: Surroundings = {
    disk: scope.disk,
    now: scope.now,
    random: scope.random,
    render: (text, values) => render(text, values, frame),
    spend(steps) {
      budget.spend(steps);
      scope.budget.spend(steps / CHARACTERS_A_STEP_IN_ALL);
    },
  };
  return paidFor(callFunction(name, given, scope.dialect, surroundings), frame);
}

/** A template sees the values that it is given, and nothing of the stack. */
function render(text: string, bound: ReadonlyMap<string, Value>, { scope, budget, templates }: Frame): Value {
  if (templates >= LIMITS.nesting)
    throw new LimitError(`over the limit of ${LIMITS.nesting} templates that each render the next`);
  budget.spend(text.length);
  const resolve = (name: string): never => fail(`the template reads ${name}, which it was not given`);
  const template = parseTerraformTemplate(text, [...bound.keys()]);
  return compute(template, { scope: { ...scope, resolve }, bound, budget, templates: templates + 1 });
}
