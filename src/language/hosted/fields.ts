// What follows from a provider's schema alone.
import type { Field, Fields, Nested, WireType } from '../../model/hosted.js';
import { definedEntries, isObject, type Json, type JsonObject, mapValues } from '../../model/json.js';
import { isEmpty, isMap, type Plain, type PlainMap, UNKNOWN } from '../plain.js';
import { ANY, BOOL, NUMBER, objectType, STRING, type Type, tupleType } from '../values/types.js';

export function isArgument(field: Field): boolean {
  return Boolean(field.required || field.optional || ('fields' in field && field.isBlock));
}

export function wireTypeOf(field: Field): WireType {
  if ('type' in field) return field.type;
  const body = wireTypeOfAll(field.fields);
  return field.nesting === 'single' || field.nesting === 'group' ? body : [field.nesting, body];
}

export function wireTypeOfAll(fields: Fields): WireType {
  return ['object', mapValues(fields, wireTypeOf)];
}

const PRIMITIVES = { string: STRING, number: NUMBER, bool: BOOL, dynamic: ANY };

export function typeOfWire(type: WireType): Type {
  if (typeof type === 'string') return PRIMITIVES[type];
  if (type[0] === 'tuple') return tupleType(type[1].map(typeOfWire));
  if (type[0] === 'object') return objectType(Object.entries(mapValues(type[1], typeOfWire)));
  return { is: type[0], element: typeOfWire(type[1]) };
}

/** Changes each body of a nested block or attribute. What is null or unknown stays so. */
export function mapBodies<Body extends Plain>(
  { nesting }: Nested,
  value: Plain,
  change: (body: PlainMap, key?: string | number) => Body,
): Plain {
  const each = (body: Plain | undefined, key?: string | number): Plain =>
    isMap(body) ? change(body, key) : (body ?? null);
  if (Array.isArray(value)) return value.map(each);
  return nesting === 'map' && isMap(value) ? mapValues(value, each) : each(value);
}

/** Before its provider has planned it, a nested block has only what is written in it. */
export function completed(field: Field, value: Plain | undefined): Plain {
  if (value === undefined) return field.computed ? UNKNOWN : null;
  if ('type' in field) return value;
  return mapBodies(field, value, (body) => mapValues(field.fields, (inner, name) => completed(inner, body[name])));
}

export function bodiesOf({ nesting }: Nested, value: Plain | undefined): PlainMap[] {
  const all: (Plain | undefined)[] = Array.isArray(value)
    ? value
    : nesting === 'map' && isMap(value)
      ? Object.values(value)
      : [value];
  return all.filter(isMap);
}

/** Whether this value of a field has a sensitive part. */
export function holdsSensitive(field: Field, value: Plain | undefined): boolean {
  if (isEmpty(value)) return false;
  if (field.sensitive || field.writeOnly || 'type' in field) return Boolean(field.sensitive || field.writeOnly);
  return bodiesOf(field, value).some((body) =>
    Object.entries(field.fields).some(([name, inner]) => holdsSensitive(inner, body[name])),
  );
}

/** Whether the provider can give it a sensitive part unasked. */
export function givesSensitive(field: Field): boolean {
  if (field.sensitive) return Boolean(field.computed);
  return 'fields' in field && Object.values(field.fields).some(givesSensitive);
}

/** The arguments that ask for just what a resource has. */
export function argumentsFor(fields: Fields, state: JsonObject): JsonObject {
  const bodies = (field: Nested, value: Json): Json => {
    const each = (body: Json | undefined): Json => (isObject(body) ? argumentsFor(field.fields, body) : null);
    if (Array.isArray(value)) return value.map(each);
    return field.nesting === 'map' && isObject(value) ? mapValues(value, each) : each(value);
  };
  return Object.fromEntries(
    definedEntries(state).flatMap(([name, value]) => {
      const field = Object.hasOwn(fields, name) ? fields[name] : undefined;
      if (!field || !isArgument(field) || value === null) return [];
      return [[name, 'fields' in field ? bodies(field, value) : value]];
    }),
  );
}
