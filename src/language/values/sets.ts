import { uniqBy } from 'es-toolkit';
import { compareText } from '../plain.js';
import { isNumber, type Num, numberText } from './numbers.js';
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
  // Two unknown items may yet turn out to differ.
  const distinct = uniqBy(items.map(whollyUnmarked), (item) => (isWhollyKnown(item) ? digestOf(item) : Symbol()));
  const sorted = distinct
    .map((item) => ({ item, rank: item instanceof Sequence || item instanceof Mapping ? textOf(item, true) : '' }))
    .sort((a, b) => compareItems(a.item, b.item) ?? compareText(a.rank, b.rank));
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
  if (typeof a === 'boolean' && typeof b === 'boolean') return Number(a) - Number(b);
  return typeof a === 'string' && typeof b === 'string' ? compareText(a, b) : undefined;
}

/** Equal for equal values of one type. */
export function digestOf(value: Value): string {
  return textOf(value, false);
}

/** Terraform orders a set of collections by such a text, in which numbers and texts are written as Go writes them. */
function textOf(value: Value, isForOrder: boolean): string {
  const bare = unmarked(value);
  const inner = (part: Value): string => textOf(part, isForOrder);
  if (bare instanceof Null || bare instanceof Unknown) return bare instanceof Null ? '~' : '?';
  if (bare instanceof Sequence) {
    const items = bare.items.map((item) => `${inner(item)};`).join('');
    return bare.is === 'tuple' ? `<${items}>` : `[${items}]`;
  }
  if (bare instanceof Mapping) {
    const entry = ([key, part]: [string, Value]): string =>
      `${bare.is === 'map' ? `${inner(key)}:` : ''}${inner(part)};`;
    const entries = [...bare.entries].map(entry).join('');
    return bare.is === 'map' ? `{${entries}}` : `<${entries}>`;
  }
  if (typeof bare === 'boolean') return bare ? 'T' : 'F';
  if (isNumber(bare)) return isForOrder ? inTenDigits(bare) : bare.toString();
  return isForOrder ? goQuoted(bare) : JSON.stringify(bare);
}

function inTenDigits(number: Num): string {
  const rounded = number.toSignificantDigits(10);
  const isPlain = !rounded.isFinite() || (rounded.e >= -4 && rounded.e < 10);
  return isPlain ? numberText(rounded) : rounded.toExponential().replace(/(?<=e[+-])\d$/, '0$&');
}

const ESCAPES: Record<string, string> = {
  '\x07': 'a',
  '\b': 'b',
  '\f': 'f',
  '\n': 'n',
  '\r': 'r',
  '\t': 't',
  '\v': 'v',
  '"': '"',
  '\\': '\\',
};

export function goQuoted(text: string): string {
  const escaped = text.replace(/["\\]|[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu, (character) => {
    const code = character.codePointAt(0) ?? 0;
    const [letter, width] = code < 0x80 ? ['x', 2] : code < 0x10000 ? ['u', 4] : ['U', 8];
    return `\\${ESCAPES[character] ?? letter + code.toString(16).padStart(width, '0')}`;
  });
  return `"${escaped}"`;
}
