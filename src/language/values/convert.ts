// Terraform's conversions from one type to another.
import { ExpressionError, fail, isCatchable, LimitError } from '../faults.js';
import { isNumber, Num, numberText, parseNumber } from './numbers.js';
import { rangeOf, within } from './ranges.js';
import { setOf } from './sets.js';
import {
  ANY,
  type CollectionType,
  describeType,
  hasAny,
  type ObjectType,
  objectType,
  partsOf,
  sameType,
  type Type,
  tupleType,
} from './types.js';
import { canConvert, elementFor, unify } from './unify.js';
import {
  type Bare,
  describe,
  listOf,
  Mapping,
  Marked,
  mapOf,
  marksOf,
  Null,
  objectOf,
  Sequence,
  tupleOf,
  typeOf,
  Unknown,
  unmarked,
  type Value,
  withMarks,
} from './value.js';

const WANTED: Partial<Record<Type['is'], string>> = { string: 'text', number: 'a number', bool: 'true or false' };

const NOT_ONE_TYPE = 'the items have to be of one type';

export function mismatch(wanted: Type | string, found: Value): never {
  const words =
    typeof wanted === 'string'
      ? wanted
      : (WANTED[wanted.is] ?? describeType(wanted).replace(/^(?=(o))?/, (_, o) => (o ? 'an ' : 'a ')));
  return fail(`expected ${words}, found ${describe(found)}`);
}

/** @throws ExpressionError */
export function convert(value: Value, to: Type): Value {
  if (to.is === 'any' || typeOf(value) === to) return value;
  if (value instanceof Marked)
    return withMarks(
      discreetly(value.marks, () => convert(value.value, to)),
      value.marks,
    );
  if (value instanceof Null || value instanceof Unknown) {
    if (!canConvert(value.type, to)) fail(`expected ${describeType(to)}, found ${describeType(value.type)}`);
    const type = decided(to, value.type);
    if (value instanceof Null) return new Null(type);
    if (type.is === value.type.is && !('element' in type))
      return new Unknown(type, value.isNotNull, value.prefix, value.range);
    if (!('element' in type) || value.type.is === 'any') return new Unknown(type, value.isNotNull);
    const [least, most] = rangeOf(value);
    return within(type, value.isNotNull, [type.is === 'set' ? Num.min(least, 1) : least, most]);
  }
  return convertKnown(value, to) ?? mismatch(to, value);
}

/** A fault's message quotes the values at fault, which it must not where they come from a marked one. */
export function discreetly<T>(marks: number, work: () => T, message = 'a sensitive value does not fit here'): T {
  if (marks === 0) return work();
  try {
    return work();
  } catch (error) {
    if (error instanceof ExpressionError) {
      error.message = error instanceof LimitError ? 'the work on a sensitive value is over a limit' : message;
      error.near = undefined;
    }
    throw error;
  }
}

function convertKnown(value: Bare, to: Type): Value | undefined {
  switch (to.is) {
    case 'string':
      return isNumber(value) ? numberText(value) : typeof value === 'object' ? undefined : String(value);
    case 'number':
      return typeof value === 'string' ? parseNumber(value) : isNumber(value) ? value : undefined;
    case 'bool':
      return typeof value === 'boolean'
        ? value
        : value === 'true' || value === '1'
          ? true
          : value === 'false' || value === '0'
            ? false
            : undefined;
    case 'list':
    case 'set': {
      if (!(value instanceof Sequence)) return undefined;
      // Unknown items may turn out to be equal, so not even its length is known.
      if (to.is === 'list' && !value.hasKnownLength) return convert(new Unknown(value.type), to);
      return (to.is === 'set' ? setOf : listOf)(...convertParts(value, [...value.items.entries()], to));
    }
    case 'map': {
      if (!(value instanceof Mapping)) return undefined;
      const entries = [...value.entries];
      const [element, parts] = convertParts(value, entries, to);
      return mapOf(
        element,
        parts.map((part, at) => [entries[at]?.[0] ?? '', part]),
      );
    }
    case 'tuple':
      if (!(value instanceof Sequence) || value.is !== 'tuple' || value.items.length !== to.elements.length)
        return undefined;
      return tupleOf(value.items.map((item, at) => convertPart(at, item, to.elements[at] ?? ANY)));
    case 'object':
      return value instanceof Mapping ? convertAttributes(value, to) : undefined;
    default:
      return value;
  }
}

/** A collection has one type, so whatever `to` leaves open is what all of its parts can become. */
function convertParts(
  whole: Sequence | Mapping,
  entries: [string | number, Value][],
  to: CollectionType,
): [Type, Value[]] {
  const isFixed = whole.is === 'tuple' || whole.is === 'object';
  if (entries.length === 0) {
    if (!canConvert(whole.type, to)) mismatch(to, whole);
    return [decided(to.element, to.element.is === 'any' ? whole.element : ANY), []];
  }
  const element =
    isFixed && to.element.is === 'any' ? (elementFor(whole.type, to.is) ?? fail(NOT_ONE_TYPE)) : to.element;
  const keepsNullMarks = to.is === 'map' || (to.is === 'list' && isFixed) || sameType(whole.type, to);
  const parts = entries.map(([key, part]) => convertPart(key, keepsNullMarks ? part : plainIfNull(part), element));
  if (!hasAny(element)) return [decided(element, ANY), parts];
  const isUnified = to.is === 'map' ? element.is === 'object' || 'element' in element : to.is === 'list' && isFixed;
  const common = isUnified ? (unify(parts.map(typeOf)) ?? fail(NOT_ONE_TYPE)) : ANY;
  return ofOneType(parts.map((part) => convert(part, common)));
}

/** The type that these share, which any null or unknown value that has none takes on. */
export function ofOneType(parts: Value[]): [Type, Value[]] {
  const types = parts.map(typeOf).filter((type) => type.is !== 'any');
  const [element = ANY] = types;
  if (!types.every((type) => sameType(type, element))) fail(NOT_ONE_TYPE);
  return [element, parts.map((part) => (typeOf(part).is === 'any' ? convert(part, element) : part))];
}

/** Terraform drops the marks of a null as it converts a set's item or an attribute. */
function plainIfNull(part: Value): Value {
  const bare = unmarked(part);
  return bare instanceof Null ? bare : part;
}

function convertAttributes(whole: Mapping, to: ObjectType): Value {
  const [{ entries }, { attributes, optional }] = [whole, to];
  const keepsNullMarks = whole.marks === 0 || sameType(whole.type, to);
  return objectOf(
    [...attributes].map(([name, type]) => {
      const given = entries.get(name);
      if (given === undefined && !optional?.has(name)) fail(`the attribute "${name}" is required`);
      const isUnset = given === undefined || unmarked(given) instanceof Null;
      const fallback = optional?.get(name);
      const part = convertPart(name, (isUnset ? fallback : undefined) ?? given ?? new Null(), type);
      const bare = unmarked(part);
      const isFilled =
        bare instanceof Unknown && bare.type.is !== 'any' && fallback !== undefined && !(fallback instanceof Null);
      if (isFilled) return [name, withMarks(new Unknown(bare.type, true), marksOf(part))];
      return [name, keepsNullMarks ? part : plainIfNull(part)];
    }),
  );
}

function convertPart(key: string | number, part: Value, to: Type): Value {
  try {
    return convert(part, to);
  } catch (error) {
    if (isCatchable(error))
      error.message = `[${JSON.stringify(key)}]${error.message.startsWith('[') ? '' : ': '}${error.message}`;
    throw error;
  }
}

/** The type that a null or an unknown value gets: `to`, with what it leaves open taken from `from`. */
function decided(to: Type, from: Type): Type {
  if (to.is === 'any') return from;
  if ('element' in to) return { is: to.is, element: decided(to.element, unify(partsOf(from)) ?? ANY) };
  if (to.is === 'tuple') return tupleType(to.elements.map((part, at) => decided(part, partsOf(from)[at] ?? ANY)));
  if (to.is !== 'object') return to;
  const source = (name: string): Type => (from.is === 'object' ? from.attributes.get(name) : partsOf(from)[0]) ?? ANY;
  return objectType([...to.attributes].map(([name, part]) => [name, decided(part, source(name))]));
}
