import { isNumber } from './numbers.js';
import { isBelow, rangeOf } from './ranges.js';
import { hasAny, partsOf, sameType, type Type } from './types.js';
import { type Bare, Mapping, Null, Sequence, typeOf, Unknown, unmarked, type Value } from './value.js';

/** Terraform's `==`, which converts nothing. Undefined where that is not known yet. */
export function equals(left: Value, right: Value): boolean | undefined {
  const [a, b] = [unmarked(left), unmarked(right)];
  if (a instanceof Unknown) return cannotBe(a, b) ? false : undefined;
  if (b instanceof Unknown) return equals(b, a);
  if (a instanceof Null || b instanceof Null) return a instanceof Null && b instanceof Null;
  if (isNumber(a)) return isNumber(b) && a.equals(b);
  if (typeof a !== 'object' || typeof b !== 'object') return a === b;

  if (hasUntypedPart(a) || hasUntypedPart(b)) return mayMatch(a.type, typeOf(b)) ? undefined : false;
  if (!sameType(a.type, typeOf(b))) return false;
  if (a instanceof Sequence && b instanceof Sequence) {
    if (a.is === 'set' && (!a.isKnown || !b.isKnown)) return undefined;
    return a.items.length === b.items.length && allEqual(a.items.map((item, at) => [item, b.items[at]]));
  }
  if (!(a instanceof Mapping && b instanceof Mapping) || a.entries.size !== b.entries.size) return false;
  // Terraform goes through the keys in a random order, so it too can find any difference before it meets an unknown.
  const results = [...a.entries].map(([key, part]) => allEqual([[part, b.entries.get(key)]]));
  return results.includes(false) ? false : results.includes(undefined) ? undefined : true;
}

function allEqual(pairs: [Value, Value | undefined][]): boolean | undefined {
  for (const [a, b] of pairs) {
    const result = b !== undefined && equals(a, b);
    if (!result) return result;
  }
  return true;
}

function hasUntypedPart(value: Value): boolean {
  const bare = unmarked(value);
  if (bare instanceof Sequence) return !bare.isKnown && bare.items.some(hasUntypedPart);
  if (bare instanceof Mapping) return !bare.isKnown && [...bare.entries.values()].some(hasUntypedPart);
  return bare instanceof Unknown && bare.type.is === 'any';
}

/** Whether they can be the same once all that they leave open is decided. */
function mayMatch(a: Type, b: Type): boolean {
  if (a.is === 'any' || b.is === 'any') return true;
  if (a.is === 'object' && b.is === 'object' && [...a.attributes.keys()].some((name) => !b.attributes.has(name)))
    return false;
  const [ours, theirs] = [partsOf(a), partsOf(b)];
  return a.is === b.is && ours.length === theirs.length && ours.every((part, at) => mayMatch(part, theirs[at] ?? part));
}

function cannotBe(unknown: Unknown, other: Bare): boolean {
  if (other instanceof Unknown) return false;
  if (other instanceof Null) return unknown.isNotNull;
  if (typeof other === 'string' && !other.startsWith(unknown.prefix)) return true;
  const isSettled = !hasAny(unknown.type) && !hasUntypedPart(other);
  if (!(isSettled ? sameType : mayMatch)(unknown.type, typeOf(other))) return true;
  return (
    unknown.range !== undefined && (isBelow(unknown.range, rangeOf(other)) || isBelow(rangeOf(other), unknown.range))
  );
}
