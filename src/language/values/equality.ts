import { isNumber } from './numbers.js';
import { hasAny, sameType } from './types.js';
import { type Bare, Mapping, Null, Sequence, typeOf, Unknown, unmarked, type Value } from './value.js';

/** Terraform's `==`, which converts nothing. Undefined where that is not known yet. */
export function equals(left: Value, right: Value): boolean | undefined {
  const [a, b] = [unmarked(left), unmarked(right)];
  if (a instanceof Unknown) return cannotBe(a, b) ? false : undefined;
  if (b instanceof Unknown) return equals(b, a);
  if (a instanceof Null || b instanceof Null) return a instanceof Null && b instanceof Null;
  if (isNumber(a)) return isNumber(b) && a.equals(b);
  if (typeof a !== 'object' || typeof b !== 'object') return a === b;

  const isUndecided = (value: Bare): boolean =>
    (value instanceof Sequence || value instanceof Mapping) && !value.isKnown;
  if ([a, b].some((value) => isUndecided(value) && hasAny(typeOf(value)))) return undefined;
  if (!sameType(a.type, typeOf(b))) return false;
  if (a instanceof Sequence && b instanceof Sequence) {
    if (a.is === 'set' && (!a.isKnown || !b.isKnown)) return undefined;
    return a.items.length === b.items.length && allEqual(a.items.map((item, at) => [item, b.items[at]]));
  }
  if (!(a instanceof Mapping && b instanceof Mapping) || a.entries.size !== b.entries.size) return false;
  return allEqual([...a.entries].map(([key, part]) => [part, b.entries.get(key)]));
}

function allEqual(pairs: [Value, Value | undefined][]): boolean | undefined {
  for (const [a, b] of pairs) {
    const result = b !== undefined && equals(a, b);
    if (!result) return result;
  }
  return true;
}

function cannotBe(unknown: Unknown, other: Bare): boolean {
  if (other instanceof Unknown) return false;
  if (other instanceof Null) return unknown.isNotNull;
  if (typeof other === 'string' && !other.startsWith(unknown.prefix)) return true;
  return !hasAny(unknown.type) && !hasAny(typeOf(other)) && !sameType(unknown.type, typeOf(other));
}
