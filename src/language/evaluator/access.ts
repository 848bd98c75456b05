// Attributes, indexes and splats.
import { fail, UnsupportedError } from '../faults.js';
import { discreetly, mismatch, ofOneType } from '../values/convert.js';
import { incompleteName } from '../values/incomplete.js';
import { isNumber, Num } from '../values/numbers.js';
import { rangeOf, within } from '../values/ranges.js';
import { ANY, listType, NUMBER, partsOf, STRING, type Type, tupleType } from '../values/types.js';
import {
  type Bare,
  describe,
  listOf,
  Mapping,
  marksOf,
  Null,
  Sequence,
  tupleOf,
  typeOf,
  Unknown,
  unmarked,
  type Value,
  withMarks,
} from '../values/value.js';
import type { Dialect } from './scope.js';

/** Terraform does not mark what a sensitive key picks from an object, though that tells of the key. Holdfast does. */
export function index(container: Value, key: Value, dialect: Dialect): Value {
  const [whole, step] = [unmarked(container), unmarked(key)];
  const marks = marksOf(container) | marksOf(key);
  const part = discreetly(
    marks,
    () => select(whole, step, dialect),
    marks === 0 ? '' : `${describe(container)} has no ${describe(key)}`,
  );
  const isPicked = !(whole instanceof Unknown || step instanceof Unknown);
  return withMarks(part, marksOf(container) | (isPicked ? marksOf(key) : 0));
}

export function attribute(container: Value, name: string, dialect: Dialect): Value {
  const bare = unmarked(container);
  if (!(bare instanceof Mapping) && ['list', 'set', 'tuple'].includes(typeOf(bare).is)) {
    if (bare !== container) fail(`${describe(container)} has no ${describe(name)}`);
    fail(`a list has no "${name}": write [0].${name} or [*].${name}`);
  }
  return index(container, name, dialect);
}

function select(container: Bare, key: Bare, dialect: Dialect): Value {
  if (key instanceof Null) fail('an index cannot be null');
  const type = typeOf(container);
  const unread = incompleteName(container);
  const lacking = (): never => {
    if (unread) throw new UnsupportedError(`${unread} has no attribute ${describe(key)} in Holdfast`);
    return fail(`${describe(container)} has no ${describe(key)}`);
  };
  if (unread && container instanceof Sequence)
    throw new UnsupportedError(`${unread} is not set, and Holdfast does not read it from the resource`);
  if (container instanceof Null) lacking();
  if (type.is === 'any' || typeOf(key).is === 'any') return new Unknown();
  if (type.is === 'set' && !dialect.indexesSets) fail('the items of a set have no index: use tolist(), or a for');
  const isSequence = type.is === 'list' || type.is === 'set' || type.is === 'tuple';
  if (!isSequence && type.is !== 'map' && type.is !== 'object') lacking();

  const step = dialect.convert(key, isSequence ? NUMBER : STRING);
  const element = 'element' in type ? type.element : ANY;
  if (typeof step === 'string') {
    if (container instanceof Mapping) return container.entries.get(step) ?? lacking();
    return new Unknown(type.is === 'object' ? (type.attributes.get(step) ?? lacking()) : element);
  }
  if (!isNumber(step) || (container instanceof Unknown && type.is === 'list')) return new Unknown(element);
  if (!step.isInteger() || step.lt(0)) mismatch('a whole number from 0 up', step);
  const pastTheEnd = ({ length }: readonly unknown[]): never =>
    fail(`index ${step} is past the end of a list of ${length}`);
  if (container instanceof Sequence) {
    // Only a set whose items have a type is kept in the order of their values.
    if (!container.hasKnownLength && element.is !== 'any') return new Unknown(element);
    return container.items[step.toNumber()] ?? pastTheEnd(container.items);
  }
  return new Unknown(type.is === 'tuple' ? (type.elements[step.toNumber()] ?? pastTheEnd(type.elements)) : element);
}

/** A single value counts as a list of one, and a null as an empty one. */
export function splat(source: Value, each: (item: Value) => Value, { unifiesBranches }: Dialect): Value {
  const [bare, type] = [unmarked(source), typeOf(source)];
  const isSequence = type.is === 'list' || type.is === 'set' || type.is === 'tuple';
  const typeFor = (item: Type): Type => typeOf(each(new Unknown(item)));
  const result = (): Value => {
    if (bare instanceof Null) return isSequence ? fail('a splat cannot go through a list that is null') : tupleOf([]);
    if (bare instanceof Unknown) {
      if (type.is === 'any') return new Unknown();
      if (type.is === 'tuple') return new Unknown(tupleType(type.elements.map(typeFor)), true);
      if (isSequence) return within(listType(typeFor(partsOf(type)[0] ?? ANY)), true, rangeOf(bare));
    }
    if (!(bare instanceof Sequence)) {
      const only = tupleOf([each(bare)]);
      return bare instanceof Unknown && !bare.isNotNull ? new Unknown() : only;
    }
    const items = bare.items.map(each);
    if (bare.is === 'tuple' || !unifiesBranches) return tupleOf(items);
    return items.length === 0 ? listOf(typeFor(bare.element), []) : listOf(...ofOneType(items));
  };
  return withMarks(discreetly(marksOf(source), result), marksOf(source));
}

/** The keys and values that a `for` goes through. */
export function pairsOf(collection: Bare): [Value, Value][] {
  if (collection instanceof Mapping) return [...collection.entries];
  if (!(collection instanceof Sequence)) return mismatch('a list or a map', collection);
  return collection.items.map((item, at) => [collection.is === 'set' ? item : new Num(at), item]);
}
