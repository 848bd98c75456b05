// The expressions in which a fault in one part may not count: `? :`, `&&`, `||`, `try` and `can`.
import { type ExpressionError, fail } from '../faults.js';
import { convert, discreetly } from '../values/convert.js';
import { Num } from '../values/numbers.js';
import { rangeOf, within } from '../values/ranges.js';
import { ANY, BOOL, describeType, sameType, type Type } from '../values/types.js';
import { unify } from '../values/unify.js';
import {
  allMarksOf,
  type Bare,
  isWhollyKnown,
  marksOf,
  Null,
  partsIn,
  typeOf,
  Unknown,
  unmarked,
  type Value,
  withMarks,
} from '../values/value.js';
import { STEPS_A_PART } from './budget.js';
import { aside, attempt, compute, marksIn, type NodeOf, operand, operandPastFault } from './frame.js';
import type { Frame } from './scope.js';

/** Where one side decides, a fault in the other does not count, though its type does. */
export function decide({ operator, left, right }: NodeOf<'binary'>, frame: Frame): Value {
  const { dialect } = frame.scope;
  const decisive = operator === '||';
  if (!dialect.unifiesBranches) {
    const first = operand(left, BOOL, frame);
    if (unmarked(first) === decisive) return first;
    const isOpen = unmarked(first) instanceof Unknown;
    const second = isOpen ? aside(right, frame) : operand(right, BOOL, frame);
    const isKnown = !isOpen && isWhollyKnown(second);
    return withMarks(isKnown ? second : new Unknown(BOOL, true), marksIn([first, second]));
  }

  const sides = [left, right].map((side) => {
    const faults: ExpressionError[] = [];
    const value = dialect.convert(aside(side, frame, faults), BOOL);
    return { value, bare: unmarked(value), faults };
  });
  // Terraform takes a null for false, as far as it needs no more than one side.
  const deciding = sides.find(({ bare }) => !(bare instanceof Unknown) && (bare === true) === decisive);
  const open = sides.find(({ bare }) => bare instanceof Unknown);
  const only = deciding ?? open;
  const marks = marksIn(sides.map(({ value }) => value));
  const [fault] = only ? only.faults : sides.flatMap(({ faults }) => faults);
  if (fault) throw fault;
  if (!only && sides.some(({ bare }) => bare instanceof Null)) fail('expected true or false, found null');
  return withMarks(deciding ? decisive : open ? new Unknown(BOOL, true) : !decisive, marks);
}

export function choose({ condition, ifTrue, ifFalse }: NodeOf<'conditional'>, frame: Frame): Value {
  const { unifiesBranches } = frame.scope.dialect;
  const test = operandPastFault(condition, BOOL, frame);
  const holds = unmarked(test);
  if (typeof holds !== 'boolean') {
    const [a, b] = [aside(ifTrue, frame), aside(ifFalse, frame)];
    const result = unifiesBranches ? either(unmarked(a), unmarked(b), typeOfBoth([a, b], frame)) : new Unknown();
    return withMarks(result, marksIn([test, a, b]));
  }
  // Which branch has the fault tells of the condition.
  return discreetly(marksOf(test), () => {
    const taken = compute(holds ? ifTrue : ifFalse, frame);
    if (!unifiesBranches) return withMarks(taken, marksOf(test));
    const other = aside(holds ? ifFalse : ifTrue, frame);
    const branches = holds ? [taken, other] : [other, taken];
    return withMarks(convert(taken, typeOfBoth(branches, frame)), marksIn([test, ...branches]));
  });
}

/** All that is sure of a value that will be one of these two. */
function either(a: Bare, b: Bare, type: Type): Value {
  if (a instanceof Null && b instanceof Null) return new Null(type);
  const isNotNull = [a, b].every((bare) => (bare instanceof Unknown ? bare.isNotNull : !(bare instanceof Null)));
  if (!sameType(typeOf(a), typeOf(b))) return new Unknown(type, isNotNull && type.is !== 'any');
  const [ours, theirs] = [rangeOf(a), rangeOf(b)];
  return within(type, isNotNull, [Num.min(ours[0], theirs[0]), Num.max(ours[1], theirs[1])]);
}

function typeOfBoth(branches: Value[], { budget }: Frame): Type {
  for (const branch of branches) budget.spend(STEPS_A_PART * partsIn(branch));
  const types = branches.filter((value) => !(value instanceof Null && value.type.is === 'any')).map(typeOf);
  if (types.length === 0 || types.some(({ is }) => is === 'any')) return ANY;
  const isSecret = branches.some((value) => allMarksOf(value) !== 0);
  const found = isSecret ? '' : `, not ${types.map(describeType).join(' and ')}`;
  return unify(types) ?? fail(`the two results have to be of one type${found}`);
}

/** `try` and `can`. A part that is unknown now can still turn out to have a fault. */
export function firstSuccess({ name, args, spreads }: NodeOf<'call'>, frame: Frame): Value {
  const isCan = name.endsWith('can');
  if (spreads || args.length === 0 || (isCan && args.length > 1))
    fail(`${name} takes ${isCan ? '1 argument' : 'its arguments one by one'}`);
  const faults: string[] = [];
  for (const [at, candidate] of args.entries()) {
    const seen = { unknown: false };
    const value = attempt(candidate, frame.scope.dialect.unifiesBranches ? frame : { ...frame, seen });
    if (value instanceof Error) faults.push(value.message);
    else if (isWhollyKnown(value) && !seen.unknown) return isCan ? true : value;
    else {
      for (const other of args.slice(at + 1)) aside(other, frame);
      return isCan ? new Unknown(BOOL) : new Unknown();
    }
  }
  return isCan ? false : fail(`try: every argument has a fault: ${faults.join('; ').slice(0, 500)}`);
}
