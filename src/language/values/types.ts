// Terraform's types.
import { compareText } from '../plain.js';
import type { Value } from './value.js';

export type Type = { is: 'string' | 'number' | 'bool' } | { is: 'any' } | CollectionType | TupleType | ObjectType;

export type CollectionType = { is: 'list' | 'set' | 'map'; element: Type };
export type TupleType = { is: 'tuple'; elements: readonly Type[] };
export type ObjectType = {
  is: 'object';
  attributes: ReadonlyMap<string, Type>;
  /** In a variable's type, the attributes that can be left out, each with its default if it has one. */
  optional?: ReadonlyMap<string, Value | undefined>;
};

export const STRING: Type = { is: 'string' };
export const NUMBER: Type = { is: 'number' };
export const BOOL: Type = { is: 'bool' };

/** In a constraint it accepts every type. As the type of a null or an unknown value, it is a type not yet decided. */
export const ANY: Type = { is: 'any' };

export const listType = (element: Type): CollectionType => ({ is: 'list', element });
export const setType = (element: Type): CollectionType => ({ is: 'set', element });
export const mapType = (element: Type): CollectionType => ({ is: 'map', element });
export const tupleType = (elements: readonly Type[]): TupleType => ({ is: 'tuple', elements });

export function objectType(attributes: Iterable<readonly [string, Type]>): ObjectType {
  return { is: 'object', attributes: new Map([...attributes].sort(([a], [b]) => compareText(a, b))) };
}

export function isPrimitive({ is }: Type): boolean {
  return is === 'string' || is === 'number' || is === 'bool';
}

/** The types of what a value of this type holds. */
export function partsOf(type: Type): readonly Type[] {
  if ('element' in type) return [type.element];
  return type.is === 'tuple' ? type.elements : type.is === 'object' ? [...type.attributes.values()] : [];
}

export function hasAny(type: Type): boolean {
  return type.is === 'any' || partsOf(type).some(hasAny);
}

export function sameType(a: Type, b: Type): boolean {
  if (a === b) return true;
  if (a.is !== b.is) return false;
  if (a.is === 'object' && b.is === 'object' && [...a.attributes.keys()].some((name) => !b.attributes.has(name)))
    return false;
  const [ours, theirs] = [partsOf(a), partsOf(b)];
  return ours.length === theirs.length && ours.every((part, at) => sameType(part, theirs[at] ?? ANY));
}

/** For messages: `list of string`. */
export function describeType(type: Type): string {
  if ('element' in type) return type.element.is === 'any' ? type.is : `${type.is} of ${describeType(type.element)}`;
  return type.is;
}
