// What is sure about the size of an unknown number, or the length of an unknown collection.
import { isNumber, Num } from './numbers.js';
import { NUMBER, partsOf, type Type } from './types.js';
import { type Bare, Mapping, mapOf, type Range, Sequence, typeOf, Unknown } from './value.js';

const ANY_NUMBER: Range = [new Num(-Infinity), new Num(Infinity)];
const ANY_LENGTH: Range = [new Num(0), new Num(Infinity)];

/** Of a number, or of a collection's length. */
export function rangeOf(value: Bare): Range {
  const between = (least: number, most = least): Range => [new Num(least), new Num(most)];
  if (isNumber(value)) return [value, value];
  if (value instanceof Mapping) return between(value.entries.size);
  if (value instanceof Sequence) return between(value.hasKnownLength ? value.items.length : 1, value.items.length);
  if (value instanceof Unknown && value.range) return value.range;
  const type = typeOf(value);
  if (type.is === 'tuple' || type.is === 'object') return between(partsOf(type).length);
  return 'element' in type ? ANY_LENGTH : ANY_NUMBER;
}

/** An unknown value within a range, or a known one where the range leaves no choice. */
export function within(type: Type, isNotNull: boolean, range: Range): Bare {
  if (type.is !== 'number' && !('element' in type)) return new Unknown(type, isNotNull && type.is !== 'any');
  const [least, most] = range;
  if (isNotNull && least.equals(most)) {
    if (!('element' in type)) return least;
    const { is, element } = type;
    if (is === 'map' && least.isZero()) return mapOf(element, []);
    if (is === 'list' || (is === 'set' && least.lte(1)))
      return new Sequence(is, Array<Bare>(least.toNumber()).fill(new Unknown(element)), element);
  }
  return new Unknown(type, isNotNull, '', range);
}

/** Of a collection, whether or not it is known. */
export function lengthOf(collection: Bare): Bare {
  return within(NUMBER, true, rangeOf(collection));
}

/** Whether all of one range lies below all of the other. */
export function isBelow([, most]: Range, [least]: Range): boolean {
  return most.lt(least);
}
