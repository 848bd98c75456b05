import { definedEntries, equal, isObject, type JsonObject, own } from './json.js';

/**
 * A list with what all its items have in common written once. The members of a block differ in little but their IDs,
 * so this is what keeps 2,500 of them within one Temporal payload.
 */
export interface Packed<T> {
  shared: JsonObject;
  each: JsonObject[];
  /** Never set: it only carries the item type. */
  item?: T;
}

export function pack<T extends JsonObject>(items: readonly T[]): Packed<T> {
  const shared = items.length > 1 ? commonPart(items) : {};
  return { shared, each: items.map((item) => without(item, shared)) };
}

export function unpack<T extends JsonObject>(packed: Packed<T>): T[];
export function unpack({ shared, each }: Packed<JsonObject>): JsonObject[] {
  return each.map((rest) => merged(shared, rest));
}

/** What every one of `objects` holds, however deep. */
export function commonPart([first = {}, ...others]: readonly JsonObject[]): JsonObject {
  return Object.fromEntries(
    definedEntries(first).flatMap(([key, value]) => {
      const values = others.map((other) => own(other, key));
      if (isObject(value) && values.every(isObject)) return [[key, commonPart([value, ...values])]];
      return values.every((other) => equal(other, value)) ? [[key, value]] : [];
    }),
  );
}

function without(item: JsonObject, shared: JsonObject): JsonObject {
  return Object.fromEntries(
    definedEntries(item).flatMap(([key, value]) => {
      const common = own(shared, key);
      if (common === undefined) return [[key, value]];
      const rest = isObject(value) && isObject(common) ? without(value, common) : {};
      return Object.keys(rest).length > 0 ? [[key, rest]] : [];
    }),
  );
}

function merged(shared: JsonObject, rest: JsonObject): JsonObject {
  const completed = definedEntries(shared).map(([key, common]) => {
    const part = own(rest, key);
    return [key, isObject(common) ? merged(common, isObject(part) ? part : {}) : common];
  });
  return { ...rest, ...Object.fromEntries(completed) };
}
