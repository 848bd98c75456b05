// Evaluates a block whose turn has come, with the real values of what it refers to.

import type { KindSchema } from '../kinds/schema.js';
import type { Desired } from '../language/arguments.js';
import { isMap, UNKNOWN, type Value, type ValueMap } from '../language/expression/value.js';
import { offersOf } from '../language/options.js';
import { scopeOf } from '../language/scope.js';
import type { JsonObject } from '../model/json.js';
import type { Key } from '../model/keys.js';
import type { BoundBlock } from '../model/work.js';

/** An argument is unknown only where it refers to a member that is missing. */
export function boundArguments(kind: KindSchema, block: BoundBlock, revealSecrets = false): (key: Key) => Desired {
  const { address, source, resources, missing = {}, stackTags, capacity } = block;
  const scope = scopeOf({ ...source.values, ...withGaps(resources, missing) }, source.files);
  const path = ['resources', address];
  return offersOf({ kind, path, templates: source.templates, scope, stackTags, capacity, revealSecrets });
}

/** A missing member keeps its place, or `element()` would wrap round and hand its disk to another. */
function withGaps(resources: JsonObject, missing: Record<string, Key[]>): ValueMap {
  const values: ValueMap = { ...resources };
  for (const [address, keys] of Object.entries(missing)) values[address] = withUnknown(values[address], keys);
  return values;
}

function withUnknown(members: Value | undefined, keys: Key[]): Value {
  if (keys.includes(null)) return UNKNOWN;
  if (isMap(members)) return { ...members, ...Object.fromEntries(keys.map((key) => [key, UNKNOWN])) };
  const list = Array.isArray(members) ? [...members] : [];
  for (const key of keys) list[Number(key)] = UNKNOWN;
  return list;
}
