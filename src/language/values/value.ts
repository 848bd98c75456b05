// Terraform's values. None is ever changed, so they share their parts freely.
import { LimitError } from '../faults.js';
import { LIMITS } from '../limits.js';
import { compareText } from '../plain.js';
import { isNumber, type Num, numberText } from './numbers.js';
import { ANY, BOOL, NUMBER, objectType, STRING, type Type, tupleType } from './types.js';

export type Value = Bare | Marked;

/** A value with no mark of its own. Its parts can still have some. */
export type Bare = string | boolean | Num | Null | Unknown | Sequence | Mapping;

export class Null {
  readonly is = 'null';
  constructor(readonly type: Type = ANY) {}
}

export const NULL = new Null();

export type Range = readonly [least: Num, most: Num];

/** A value that only a lookup or an apply will give, with what is sure about it already. */
export class Unknown {
  readonly is = 'unknown';
  constructor(
    readonly type: Type = ANY,
    readonly isNotNull = false,
    /** What a text is sure to start with. */
    readonly prefix = '',
    /** The range that a number, or a collection's length, is sure to be in. */
    readonly range?: Range,
  ) {}
}

/** Marks are bits. Whatever is worked out from a marked value has its marks. */
export const Mark = { sensitive: 1, ephemeral: 2 } as const;

export class Marked {
  readonly is = 'marked';
  constructor(
    readonly value: Bare,
    readonly marks: number,
  ) {}
}

/** The members of the largest block, with all their attributes, have to fit. */
const MOST_SIZE = 4 * LIMITS.bytes;

/** What is worked out once about all the parts of a collection, as a short expression can ask for a huge one. */
abstract class Collection {
  readonly size: number;
  /** How many values it holds, at any depth. */
  readonly parts: number = 0;
  readonly depth: number = 1;
  readonly isKnown: boolean = true;
  readonly marks: number = 0;

  constructor(parts: Iterable<Value>, ownSize: number) {
    this.size = ownSize;
    for (const part of parts) {
      const bare = unmarked(part);
      this.size += sizeOf(bare);
      this.parts += 1 + partsIn(bare);
      this.marks |= allMarksOf(part);
      this.isKnown &&= isWhollyKnown(bare);
      if (bare instanceof Collection) this.depth = Math.max(this.depth, bare.depth + 1);
    }
    if (this.size > MOST_SIZE) throw tooLarge();
    if (this.depth > LIMITS.nesting)
      throw new LimitError(`this value is over the limit of ${LIMITS.nesting} levels of nesting`);
  }
}

/** A list, a set or a tuple. `setOf` makes a set. */
export class Sequence extends Collection {
  private knownType?: Type;

  /** @param element The type of each item, unless it is a tuple. */
  constructor(
    readonly is: 'list' | 'set' | 'tuple',
    readonly items: readonly Value[],
    readonly element: Type = ANY,
  ) {
    super(items, 1);
  }

  /** The unknown items of a set may turn out to be equal to others. */
  get hasKnownLength(): boolean {
    return this.is !== 'set' || this.isKnown || this.items.length === 1;
  }

  get type(): Type {
    this.knownType ??= this.is === 'tuple' ? tupleType(this.items.map(typeOf)) : { is: this.is, element: this.element };
    return this.knownType;
  }
}

/** A map or an object. */
export class Mapping extends Collection {
  /** In the order of their keys. */
  readonly entries: ReadonlyMap<string, Value>;
  private knownType?: Type;

  /** @param entries Of several with one key, the last counts. */
  constructor(
    readonly is: 'map' | 'object',
    entries: Iterable<readonly [string, Value]>,
    readonly element: Type = ANY,
  ) {
    const sorted = new Map([...entries].sort(([a], [b]) => compareText(a, b)));
    super(
      sorted.values(),
      [...sorted.keys()].reduce((size, key) => size + key.length, 1),
    );
    this.entries = sorted;
  }

  get type(): Type {
    this.knownType ??=
      this.is === 'map'
        ? { is: 'map', element: this.element }
        : objectType([...this.entries].map(([name, value]) => [name, typeOf(value)]));
    return this.knownType;
  }
}

export const tupleOf = (items: readonly Value[]): Sequence => new Sequence('tuple', items);
export const objectOf = (entries: Iterable<readonly [string, Value]>): Mapping => new Mapping('object', entries);

/** The items have to be of that type already. */
export const listOf = (element: Type, items: readonly Value[]): Sequence => new Sequence('list', items, element);

export function mapOf(element: Type, entries: Iterable<readonly [string, Value]>): Mapping {
  return new Mapping('map', entries, element);
}

export function typeOf(value: Value): Type {
  if (typeof value === 'string') return STRING;
  if (typeof value === 'boolean') return BOOL;
  return value instanceof Marked ? typeOf(value.value) : isNumber(value) ? NUMBER : value.type;
}

export function isWhollyKnown(value: Value): boolean {
  const bare = unmarked(value);
  return bare instanceof Collection ? bare.isKnown : !(bare instanceof Unknown);
}

export function sizeOf(value: Value): number {
  const bare = unmarked(value);
  return typeof bare === 'string' ? bare.length + 1 : bare instanceof Collection ? bare.size : 1;
}

export function partsIn(value: Value): number {
  const bare = unmarked(value);
  return bare instanceof Collection ? bare.parts : 0;
}

/** For a text or a list whose length is known before it is built. */
export function checkLength(length: number): void {
  if (length > LIMITS.bytes) throw tooLarge();
}

function tooLarge(): LimitError {
  return new LimitError(`this value expands past the limit of ${LIMITS.bytesInWords} for a stack`);
}

export function unmarked(value: Value): Bare {
  return value instanceof Marked ? value.value : value;
}

export function marksOf(value: Value): number {
  return value instanceof Marked ? value.marks : 0;
}

/** Its own and those of all its parts. */
export function allMarksOf(value: Value): number {
  const bare = unmarked(value);
  return marksOf(value) | (bare instanceof Collection ? bare.marks : 0);
}

export function withMarks(value: Value, marks: number): Value {
  return marks === 0 ? value : new Marked(unmarked(value), marks | marksOf(value));
}

/** With no mark at any depth. */
export function whollyUnmarked(value: Value): Bare {
  const bare = unmarked(value);
  if (allMarksOf(bare) === 0) return bare;
  if (bare instanceof Sequence) return new Sequence(bare.is, bare.items.map(whollyUnmarked), bare.element);
  if (!(bare instanceof Mapping)) return bare;
  return new Mapping(
    bare.is,
    [...bare.entries].map(([key, part]) => [key, whollyUnmarked(part)]),
    bare.element,
  );
}

/** For messages. It never gives a marked value away. */
export function describe(value: Value): string {
  if (value instanceof Marked) return 'a sensitive value';
  if (value instanceof Null) return 'null';
  if (value instanceof Unknown) return `an unknown ${value.type.is === 'any' ? 'value' : value.type.is}`;
  if (value instanceof Sequence) return value.is === 'set' ? 'a set' : 'a list';
  if (value instanceof Mapping) return 'a map';
  const text =
    typeof value === 'string' ? JSON.stringify(value.slice(0, 60)) : isNumber(value) ? numberText(value) : value;
  return String(text).length > 60 ? 'a long text' : String(text);
}
