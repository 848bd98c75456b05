// `for` expressions.
import { ExpressionError } from '../faults.js';
import type { ForExpression } from '../syntax/ast.js';
import { discreetly, mismatch } from '../values/convert.js';
import { BOOL, isPrimitive, STRING } from '../values/types.js';
import {
  describe,
  marksOf,
  NULL,
  objectOf,
  tupleOf,
  Unknown,
  unmarked,
  type Value,
  withMarks,
} from '../values/value.js';
import { pairsOf } from './access.js';
import { aside, compute, marksIn, operand } from './frame.js';
import type { Frame } from './scope.js';

export function repeat(loop: ForExpression, frame: Frame): Value {
  const source = compute(loop.collection, frame);
  return discreetly(marksOf(source), () => repeatOver(source, loop, frame));
}

function repeatOver(source: Value, loop: ForExpression, frame: Frame): Value {
  const collection = unmarked(source);
  const frameFor = (key: Value, item: Value): Frame => {
    const bound = new Map(frame.bound).set(loop.valueName, item);
    return { ...frame, bound: loop.keyName ? bound.set(loop.keyName, key) : bound };
  };
  const undecided = (inner: Frame): Unknown => {
    for (const part of [loop.key, loop.value]) if (part) aside(part, inner);
    return new Unknown();
  };
  const anyItem = frameFor(new Unknown(), new Unknown());
  /** Terraform finds a fault in the condition even where there is no item to put to it. */
  const checkCondition = (): Value =>
    loop.condition && frame.scope.dialect.unifiesBranches
      ? frame.scope.dialect.convert(operand(loop.condition, BOOL, anyItem), BOOL)
      : true;

  if (collection instanceof Unknown) {
    if (isPrimitive(collection.type)) mismatch('a list or a map', collection);
    if (collection.type.is !== 'any') return withMarks(undecided(anyItem), marksIn([source, checkCondition()]));
    if (loop.condition) aside(loop.condition, anyItem);
    return undecided(anyItem);
  }
  const pairs = pairsOf(collection);
  if (pairs.length === 0) checkCondition();

  let marks = marksOf(source);
  const entries = pairs.flatMap(([key, item]): [Value, Value][] => {
    const inner = frameFor(key, item);
    // Which item has the fault tells of those that a sensitive condition left out before it.
    const test = discreetly(marks, () => (loop.condition ? operand(loop.condition, BOOL, inner) : true));
    marks |= marksOf(test);
    if (unmarked(test) instanceof Unknown) frame.scope.dialect.convert(test, BOOL);
    if (unmarked(test) instanceof Unknown) return [[undecided(inner), NULL]];
    if (!unmarked(test)) return [];
    return discreetly(marks, () => {
      const name = loop.key ? operand(loop.key, STRING, inner) : '';
      return [[name, unmarked(name) instanceof Unknown ? aside(loop.value, inner) : compute(loop.value, inner)]];
    });
  });
  marks |= marksIn(entries.map(([key]) => key));
  return withMarks(gather(entries, loop, marks, frame), marks);
}

function gather(entries: [key: Value, value: Value][], loop: ForExpression, marks: number, { faults }: Frame): Value {
  const groups = new Map<string, Value[]>();
  let isKnown = true;
  for (const [marked, value] of entries) {
    const key = unmarked(marked);
    if (typeof key !== 'string') isKnown = false;
    else if (!groups.has(key)) groups.set(key, [value]);
    else if (loop.groups || !loop.key) groups.get(key)?.push(value);
    else if (!faults?.length) {
      const shown = describe(withMarks(key, marks));
      const fault = new ExpressionError(`two items give the key ${shown}; to group them, put ... after the value`);
      if (!faults) throw fault;
      faults.push(fault);
    }
  }
  if (!isKnown) return new Unknown();
  if (!loop.key) return tupleOf(groups.get('') ?? []);
  return objectOf([...groups].map(([key, group]) => [key, loop.groups ? tupleOf(group) : (group[0] ?? NULL)]));
}
