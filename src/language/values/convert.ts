// Terraform's conversions from one type to another.
import { ExpressionError, fail, isCatchable } from '../faults.js';
import { isNumber, numberText, parseNumber } from './numbers.js';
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
import { canConvert, unify } from './unify.js';
import {
  type Bare,
  describe,
  listOf,
  Mapping,
  Marked,
  mapOf,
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
    return value instanceof Null
      ? new Null(type)
      : new Unknown(type, value.isNotNull, type.is === 'string' ? value.prefix : '');
  }
  return convertKnown(value, to) ?? mismatch(to, value);
}

/** A fault's message quotes the values at fault, which it must not where they come from a marked one. */
export function discreetly<T>(marks: number, work: () => T): T {
  if (marks === 0) return work();
  try {
    return work();
  } catch (error) {
    if (error instanceof ExpressionError) error.message = 'a sensitive value does not fit here';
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
      if (value.is === 'set' && to.is === 'list' && !value.isKnown && value.items.length > 1)
        return new Unknown(decided(to, value.type), true);
      const { element, parts } = convertParts(value, [...value.items.entries()], to);
      return to.is === 'set' ? setOf(element, parts) : listOf(element, parts);
    }
    case 'map': {
      if (!(value instanceof Mapping)) return undefined;
      const entries = [...value.entries];
      const { element, parts } = convertParts(value, entries, to);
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
): { element: Type; parts: Value[] } {
  const parts = entries.map(([key, part]) => convertPart(key, part, to.element));
  if (!hasAny(to.element) || parts.length === 0) {
    if (!canConvert(whole.type, to)) mismatch(to, whole);
    return { element: decided(to.element, whole.element), parts };
  }
  const types = parts.map(typeOf);
  const element = unify(types);
  if (!element || (element.is === 'any' && types.some(({ is }) => is !== 'any')))
    fail(`the items of a ${to.is} have to be of one type`);
  const unified = parts.map((part) => convert(part, element));
  return hasAny(element) ? ofOneType(unified, element, to) : { element, parts: unified };
}

function ofOneType(parts: Value[], open: Type, { is }: CollectionType): { element: Type; parts: Value[] } {
  const types = parts.map(typeOf).filter((type) => type.is !== 'any');
  const [element = open] = types;
  if (!types.every((type) => sameType(type, element))) fail(`the items of a ${is} have to be of one type`);
  return { element, parts };
}

function convertAttributes({ entries }: Mapping, { attributes, optional }: ObjectType): Value {
  return objectOf(
    [...attributes].map(([name, type]) => {
      const given = entries.get(name);
      if (given === undefined && !optional?.has(name)) fail(`the attribute "${name}" is required`);
      const isUnset = given === undefined || unmarked(given) instanceof Null;
      return [name, convertPart(name, (isUnset ? optional?.get(name) : undefined) ?? given ?? new Null(), type)];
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
