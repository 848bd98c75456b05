// Values as kinds and plans have them: JSON, in which any part may be unknown. Expressions work on typed values.
import type { Json } from '../model/json.js';

/** Stands for a value that only a lookup or an apply will give. */
export const UNKNOWN: unique symbol = Symbol('unknown');

export type Plain = null | boolean | number | string | typeof UNKNOWN | Plain[] | PlainMap;
export type PlainMap = { [key: string]: Plain | undefined };

export function isMap(value: Plain | undefined): value is PlainMap {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function isKnown(value: Plain | undefined): value is Json | undefined {
  if (value === UNKNOWN) return false;
  return typeof value !== 'object' || value === null || Object.values(value).every(isKnown);
}

/** To Terraform's provider, each of these is as good as unset. */
export function isEmpty(value: Plain | undefined): boolean {
  return value === undefined || value === null || value === '' || (Array.isArray(value) && value.length === 0);
}

/** Nested blocks, of which a single one need not be in a list. */
export function bodiesIn(blocks: Plain | undefined): Plain[] {
  return Array.isArray(blocks) ? blocks : blocks ? [blocks] : [];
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

export function describePlain(value: unknown): string {
  if (Array.isArray(value)) return 'a list';
  if (value === null || value === undefined) return 'null';
  if (typeof value === 'object') return 'a map';
  const text = typeof value === 'string' ? JSON.stringify(value) : String(value);
  return text.length > 60 ? 'a long text' : text;
}

/** Terraform's order, by code point. JavaScript's own differs beyond U+FFFF. */
export function compareText(a: string, b: string): number {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  return (a.codePointAt(at) ?? -1) - (b.codePointAt(at) ?? -1);
}
