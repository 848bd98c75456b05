// Which members a block has, by `count` or `for_each`, and what each one's arguments can see of that.
import { uniq } from 'es-toolkit';
import { byteLength, own } from '../model/json.js';
import { type Count, type Key, keysOf } from '../model/keys.js';
import type { Block } from './blocks.js';
import { countField } from './document.js';
import type { Scope } from './expression/evaluate.js';
import type { Template } from './expression/template.js';
import { compareText, describeValue, isMap, UNKNOWN, type Value } from './expression/value.js';
import { type Path, StackError } from './issues.js';
import { LIMITS } from './limits.js';
import { parsePartlyKnown } from './parse-fields.js';

/** Evaluates the counts and keys of a stack's blocks, and refuses them once they add up to too many. */
export function counter(scope: Scope): (block: Block) => Count | typeof UNKNOWN {
  let total = 0;
  return ({ count: template, forEach, path }) => {
    const count = forEach
      ? keysIn(forEach.evaluate(scope), [...path, 'for_each'])
      : template
        ? parsePartlyKnown(countField, template.evaluate(scope), [...path, 'count'])
        : null;
    total += count === UNKNOWN ? 1 : keysOf(count).length;
    if (total > LIMITS.resources)
      throw StackError.at(['resources'], `over the limit of ${LIMITS.resources} resources in a stack`);
    return count;
  };
}

function keysIn(collection: Value, path: Path): string[] | typeof UNKNOWN {
  if (collection === UNKNOWN) return UNKNOWN;
  const items = isMap(collection) ? Object.keys(collection) : collection;
  if (!Array.isArray(items)) throw StackError.at(path, `expected a map or a list, found ${describeValue(items)}`);
  if (items.includes(UNKNOWN)) return UNKNOWN;
  const keys = items.map((item) => {
    if (typeof item === 'object') {
      throw StackError.at(path, `the items of a list are the keys, so each has to be text, not ${describeValue(item)}`);
    }
    if (byteLength(JSON.stringify(String(item))) > LIMITS.keyBytes + 2) {
      throw StackError.at(path, `a key is over the limit of ${LIMITS.keyBytes} bytes`);
    }
    return String(item);
  });
  return uniq(keys).sort(compareText);
}

/** What a reference to a block sees: one member, a list of them, or a map. */
export function gathered(count: Count, members: Value[]): Value {
  if (Array.isArray(count)) return Object.fromEntries(count.map((key, at) => [key, members[at]]));
  return count === null ? (members[0] ?? null) : members;
}

/** Returns a function that adds one member's `count.index`, `each.key` and `each.value` to a scope. */
export function memberScopes(scope: Scope, forEach: Template): (key: Key | typeof UNKNOWN) => Scope {
  let collection: Value | undefined;
  const valueAt = (key: Key | typeof UNKNOWN): Value | undefined => {
    collection ??= forEach.evaluate(scope);
    if (key === UNKNOWN || collection === UNKNOWN) return UNKNOWN;
    return isMap(collection) ? own(collection, String(key)) : key;
  };
  return (key) => ({
    ...scope,
    resolve: (name) =>
      name === 'count.index' || name === 'each.key' ? key : name === 'each.value' ? valueAt(key) : scope.resolve(name),
  });
}
