import { definedEntries, equal, type Json } from '../../model/json.js';
import { ExpressionError } from './syntax.js';

/** Stands for a value that only a lookup or an apply will give. */
export const UNKNOWN: unique symbol = Symbol('unknown');

export type Value = null | boolean | number | string | typeof UNKNOWN | Value[] | ValueMap;
export type ValueMap = { [key: string]: Value | undefined };

export function isMap(value: Value | undefined): value is ValueMap {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function isKnown(value: Value | undefined): value is Json | undefined {
  if (value === UNKNOWN) return false;
  return typeof value !== 'object' || value === null || Object.values(value).every(isKnown);
}

/** The number that a value stands for, whether or not its author quoted it. */
export function numberIn(value: unknown): number | undefined {
  if (typeof value === 'number') return value;
  return typeof value === 'string' && /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(value.trim())
    ? Number(value)
    : undefined;
}

/** Likewise for a boolean, in the spellings that YAML has had for one. */
export function booleanIn(value: unknown): boolean | undefined {
  if (typeof value === 'boolean') return value;
  if (typeof value !== 'string') return undefined;
  return /^(true|yes)$/i.test(value.trim()) ? true : /^(false|no)$/i.test(value.trim()) ? false : undefined;
}

export function describeValue(value: unknown): string {
  if (Array.isArray(value)) return 'a list';
  if (value === null || value === undefined) return 'null';
  if (typeof value === 'object') return 'a map';
  const text = typeof value === 'string' ? JSON.stringify(value) : String(value);
  return text.length > 60 ? 'a long text' : text;
}

function mismatch(wanted: string, value: Value | undefined): never {
  throw new ExpressionError(`expected ${wanted}, found ${describeValue(value)}`);
}

export function asNumber(value: Value | undefined): number {
  const number = numberIn(value) ?? Number.NaN;
  // Adding zero turns -0, which JSON cannot hold, into 0.
  return Number.isFinite(number) ? number + 0 : mismatch('a number', value);
}

export function asWholeNumber(value: Value | undefined): number {
  const number = asNumber(value);
  return Number.isSafeInteger(number) && number >= 0 ? number : mismatch('a whole number from 0 up', value);
}

export function asBoolean(value: Value | undefined): boolean {
  return booleanIn(value) ?? mismatch('true or false', value);
}

export function asText(value: Value | undefined): string {
  return ['string', 'number', 'boolean'].includes(typeof value) ? String(value) : mismatch('text', value);
}

export function asList(value: Value | undefined): Value[] {
  return Array.isArray(value) ? value : mismatch('a list', value);
}

export function asMap(value: Value | undefined): ValueMap {
  return isMap(value) ? value : mismatch('a map', value);
}

export function asInteger(value: Value | undefined): number {
  const number = asNumber(value);
  return Number.isSafeInteger(number) ? number : mismatch('a whole number', value);
}

/** A quoted number or boolean equals the bare one, so that quoting a variable cannot flip a condition. */
export function sameValue(a: Value | undefined, b: Value | undefined): boolean {
  if (typeof a === 'number' || typeof b === 'number') return numberIn(a) === numberIn(b);
  if (typeof a === 'boolean' || typeof b === 'boolean') return booleanIn(a) === booleanIn(b);
  return equal(a, b);
}

/** Terraform's order, by code point. JavaScript's own differs beyond U+FFFF. */
export function compareText(a: string, b: string): number {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  return (a.codePointAt(at) ?? -1) - (b.codePointAt(at) ?? -1);
}

export function sortedEntries(map: ValueMap): [string, Value][] {
  return definedEntries(map).sort(([a], [b]) => compareText(a, b));
}

/** A set is a sorted list without repeats. It differs from a list only in that its items are their own keys. */
const SETS = new WeakSet<Value[]>();

export function markAsSet(items: Value[]): Value[] {
  SETS.add(items);
  return items;
}

export function isSet(value: Value | undefined): boolean {
  return Array.isArray(value) && SETS.has(value);
}

/** The keys and values that a `for` goes through. */
export function pairsOf(collection: Value): [Value, Value][] {
  if (isMap(collection)) return sortedEntries(collection);
  if (!Array.isArray(collection)) return mismatch('a list or a map', collection);
  return collection.map((item, index) => [SETS.has(collection) ? item : index, item]);
}
