import { compareText } from '../plain.js';
import { isNumber, numberText } from './numbers.js';
import type { Type } from './types.js';
import {
  allMarksOf,
  type Bare,
  isWhollyKnown,
  Mapping,
  Null,
  Sequence,
  Unknown,
  unmarked,
  type Value,
  whollyUnmarked,
  withMarks,
} from './value.js';

/** The items have to be of that type already. Their marks pass to the set, as its order and size tell of them. */
export function setOf(element: Type, items: readonly Value[]): Value {
  const distinct = new Map<string | number, { item: Bare; digest: string }>();
  for (const [at, item] of items.map(whollyUnmarked).entries()) {
    const digest = digestOf(item);
    // Two unknown items may yet turn out to differ.
    distinct.set(isWhollyKnown(item) ? digest : at, { item, digest });
  }
  const sorted = [...distinct.values()].sort((a, b) => compareItems(a.item, b.item) ?? compareText(a.digest, b.digest));
  const set = new Sequence(
    'set',
    sorted.map(({ item }) => item),
    element,
  );
  return withMarks(
    set,
    items.reduce((marks: number, item) => marks | allMarksOf(item), 0),
  );
}

function compareItems(a: Bare, b: Bare): number | undefined {
  const rank = (item: Bare): number => (item instanceof Null ? 2 : item instanceof Unknown ? 1 : 0);
  if (rank(a) + rank(b) > 0) return rank(a) - rank(b);
  if (isNumber(a) && isNumber(b)) return a.comparedTo(b);
  return typeof a === 'string' && typeof b === 'string' ? compareText(a, b) : undefined;
}

/** Equal for equal values of one type. Terraform orders a set of collections by this very text. */
export function digestOf(value: Value): string {
  const bare = unmarked(value);
  if (bare instanceof Null || bare instanceof Unknown) return bare instanceof Null ? '~' : '?';
  if (bare instanceof Sequence) {
    const items = bare.items.map((item) => `${digestOf(item)};`).join('');
    return bare.is === 'tuple' ? `<${items}>` : `[${items}]`;
  }
  if (bare instanceof Mapping) {
    const entry = ([key, part]: [string, Value]): string =>
      `${bare.is === 'map' ? `${digestOf(key)}:` : ''}${digestOf(part)};`;
    const entries = [...bare.entries].map(entry).join('');
    return bare.is === 'map' ? `{${entries}}` : `<${entries}>`;
  }
  return isNumber(bare) ? numberText(bare) : typeof bare === 'boolean' ? (bare ? 'T' : 'F') : JSON.stringify(bare);
}
