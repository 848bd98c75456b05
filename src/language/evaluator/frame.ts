// The ways in which one node of an expression evaluates another.
import { type ExpressionError, isCatchable } from '../faults.js';
import type { Expression } from '../syntax/ast.js';
import { mismatch } from '../values/convert.js';
import type { Type } from '../values/types.js';
import { marksOf, Null, partsIn, sizeOf, Unknown, unmarked, type Value } from '../values/value.js';
import type { Frame } from './scope.js';

export type NodeOf<Is extends Expression['is']> = Expression & { is: Is };

/** Text is cheap to build, and a stack may well render a long template for each member. */
export const CHARACTERS_A_STEP_IN_ALL = 4;

/** Making an error and its stack trace is slow. */
export const STEPS_A_FAULT = 400;

export function compute(expression: Expression, frame: Frame): Value {
  return frame.compute(expression, frame);
}

/** A value of that type that is not null, or any unknown value. */
export function operand(expression: Expression, type: Type, frame: Frame): Value {
  const given = compute(expression, frame);
  if (unmarked(given) instanceof Unknown) return given;
  const value = frame.scope.dialect.convert(given, type);
  return unmarked(value) instanceof Null ? mismatch(type, value) : value;
}

/** Where faults are only gathered, one that does not fit is unknown, so the parts beside it keep their say. */
export function operandPastFault(expression: Expression, type: Type, frame: Frame): Value {
  try {
    return operand(expression, type, frame);
  } catch (error) {
    if (!frame.faults || !isCatchable(error)) throw error;
    frame.budget.spend(STEPS_A_FAULT);
    frame.faults.push(error);
    return new Unknown(type);
  }
}

/** Gives a fault that can be passed over, and does not throw it. */
export function attempt(expression: Expression, frame: Frame): Value | ExpressionError {
  try {
    return compute(expression, { ...frame, faults: undefined });
  } catch (error) {
    if (!isCatchable(error)) throw error;
    frame.budget.spend(STEPS_A_FAULT);
    return error;
  }
}

/** For a part whose value does not matter, or not yet. It is evaluated for its type, and for the files that it reads. */
export function aside(expression: Expression, frame: Frame, faults: ExpressionError[] = []): Value {
  return compute(expression, { ...frame, faults });
}

export function paidFor(built: Value, { budget, scope }: Frame): Value {
  budget.spend(sizeOf(built) + 2 * partsIn(built));
  scope.budget.spend(sizeOf(built) / CHARACTERS_A_STEP_IN_ALL);
  return built;
}

export function marksIn(values: readonly Value[]): number {
  return values.reduce((marks: number, value) => marks | marksOf(value), 0);
}
