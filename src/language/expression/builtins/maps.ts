import { own } from '../../../model/json.js';
import { asList, asMap, asText, describeValue, sortedEntries, UNKNOWN, type Value, type ValueMap } from '../value.js';
import { type Builtins, fail } from './builtin.js';
import { unified } from './lists.js';

function lookup([map, key, fallback]: Value[]): Value {
  if (map === UNKNOWN || key === UNKNOWN) return UNKNOWN;
  const found = own(asMap(map), asText(key));
  if (found !== undefined) return found;
  return fallback === undefined ? fail(`the map has no ${describeValue(key)}`) : fallback;
}

function zip(keys: Value[], values: Value[]): Value {
  if (keys.length !== values.length) fail(`there are ${keys.length} keys and ${values.length} values`);
  return keys.includes(UNKNOWN) ? UNKNOWN : Object.fromEntries(keys.map((key, at) => [asText(key), values[at]]));
}

const keysOf = (map: ValueMap): Value[] => sortedEntries(map).map(([key]) => key);
const valuesOf = (map: ValueMap): Value[] => sortedEntries(map).map(([, value]) => value);

export const MAP_FUNCTIONS: Builtins = {
  keys: { arity: [1], takes: 'partly known', call: ([map]) => keysOf(asMap(map)) },
  lookup: { arity: [2, 3], takes: 'anything', call: lookup },
  merge: {
    arity: [0, Infinity],
    takes: 'partly known',
    call: (maps) => Object.fromEntries(maps.flatMap((map) => (map === null ? [] : Object.entries(asMap(map))))),
  },
  tomap: {
    arity: [1],
    takes: 'partly known',
    call: ([map]) => (map === null ? null : zip(keysOf(asMap(map)), unified(valuesOf(asMap(map))))),
  },
  values: { arity: [1], takes: 'partly known', call: ([map]) => valuesOf(asMap(map)) },
  zipmap: { arity: [2], takes: 'partly known', call: ([keys, values]) => zip(asList(keys), asList(values)) },
};
