// Functions of maps and objects.
import { fail } from '../../faults.js';
import { convert } from '../../values/convert.js';
import {
  ANY,
  listType,
  mapType,
  objectType,
  partsOf,
  STRING,
  sameType,
  type Type,
  tupleType,
} from '../../values/types.js';
import {
  checkLength,
  describe,
  listOf,
  Mapping,
  mapOf,
  marksOf,
  NULL,
  Null,
  objectOf,
  Sequence,
  tupleOf,
  typeOf,
  Unknown,
  unmarked,
  type Value,
  withMarks,
} from '../../values/value.js';
import { anything, type Builtins, builtin, mapping, type Parameter, sequence, text } from '../builtin.js';
import { elementOf, ordered, shallow, typeAmong, untouched } from './parameters.js';

const TEXTS = listType(STRING);

/** It can be unknown, as an object's type alone tells its keys. */
const mapOrUnknown: Parameter<Value> = { ...anything, unknown: 'all', needsType: true, marked: 'parts' };

function keysOf(map: Value): Value {
  if (map instanceof Mapping)
    return new Sequence(map.is === 'map' ? 'list' : 'tuple', [...map.entries.keys()], map.is === 'map' ? STRING : ANY);
  const type = typeAmong(['map', 'object'], map);
  return type.is === 'object' ? tupleOf([...type.attributes.keys()]) : new Unknown(TEXTS, true);
}

function lookup(map: Value, key: Value, [given, ...extra]: Value[]): Value {
  const kind = map instanceof Mapping ? map.is : typeAmong(['map', 'object'], map).is;
  if (extra.length > 0) fail('it takes a map, a key and perhaps a default');
  const fallback = kind === 'map' && given !== undefined ? convert(given, elementOf(typeOf(map))) : given;
  if (typeof key !== 'string') return new Unknown(elementOf(typeOf(map)));
  const orDefault = (): Value => fallback ?? fail(`the map has no ${describe(key)}, and there is no default`);
  if (map instanceof Mapping) return map.entries.get(key) ?? orDefault();
  const type = typeOf(map);
  return new Unknown(type.is === 'object' ? (type.attributes.get(key) ?? typeOf(orDefault())) : elementOf(type));
}

/** Maps of one type merge to that type. Anything else gives an object. */
function mergedType(maps: readonly Value[]): Type {
  const types: Type[] = [];
  for (const map of maps) {
    const type = typeAmong(['map', 'object', 'any'], map);
    if (type.is === 'any') return ANY;
    types.push(type.is === 'object' && unmarked(map) instanceof Null ? objectType([]) : type);
  }
  const [first = objectType([])] = types;
  if (types.every((type) => sameType(type, first))) return first;
  if (maps.some((map) => unmarked(map) instanceof Unknown && typeOf(map).is === 'map')) return ANY;
  return objectType(
    maps.map(unmarked).flatMap((map, at): [string, Type][] => {
      if (map instanceof Mapping) return [...map.entries].map(([key, part]) => [key, typeOf(part)]);
      const type = types[at];
      return type?.is === 'object' ? [...type.attributes] : [];
    }),
  );
}

function merge(given: Value[]): Value {
  const present = given.filter((map) => !(unmarked(map) instanceof Null));
  // Terraform checks no type after a null that has none, so there an empty list passes for an empty map.
  const unchecked = given.findIndex((map) => map instanceof Null && map.type.is === 'any');
  const isEmptyList = (map: Value): boolean => map instanceof Sequence && map.items.length === 0;
  const maps = given
    .filter((map, at) => !(unmarked(map) instanceof Null) && !(unchecked >= 0 && at > unchecked && isEmptyList(map)))
    .map(mapping().read);
  checkLength(maps.reduce((length, { entries }) => length + entries.size, 0));
  const entries = maps.flatMap((map) => [...map.entries]);
  const isPlain = present.length === given.length && maps.some(({ is }) => is === 'object');
  const type = isPlain ? ANY : mergedType(given);
  return withMarks(
    type.is === 'map' ? mapOf(type.element, entries) : objectOf(entries),
    present.reduce((marks: number, map) => marks | marksOf(map), 0),
  );
}

function zippedType([keys = NULL, values]: readonly Value[]): Type {
  const [names, type] = [unmarked(keys), typeAmong(['list', 'tuple'], values)];
  if (type.is === 'list') return mapType(type.element);
  if (!(names instanceof Sequence) || !names.isKnown) return ANY;
  return objectType(pairUp(names, partsOf(type)));
}

function pairUp<T>({ items: keys }: Sequence, values: readonly T[]): [string, T][] {
  if (keys.length !== values.length) fail('there have to be as many keys as values');
  return values.map((value, at) => [text.read(keys[at] ?? NULL), value]);
}

function zipmap(keys: Sequence, values: Sequence): Value {
  if (!keys.isKnown) return values.is === 'list' ? new Unknown(mapType(values.element), true) : new Unknown();
  const entries = pairUp(keys, values.items);
  return withMarks(values.is === 'list' ? mapOf(values.element, entries) : objectOf(entries), keys.marks);
}

function transpose({ entries }: Mapping): Value {
  const keysByItem = new Map<string, string[]>();
  for (const [key, list] of entries) {
    for (const item of sequence().read(list).items.map(text.read)) {
      const keys = keysByItem.get(item);
      if (keys) keys.push(key);
      else keysByItem.set(item, [key]);
    }
  }
  return mapOf(
    TEXTS,
    [...keysByItem].map(([item, keys]) => [item, listOf(STRING, keys)]),
  );
}

export const MAP_FUNCTIONS: Builtins = {
  keys: builtin({ parameters: [mapOrUnknown], returns: ANY }, ([map]) => keysOf(map)),
  lookup: builtin(
    { parameters: [mapOrUnknown, { ...mapOrUnknown, type: STRING }], rest: untouched, returns: ANY, mayGiveNull: true },
    ([map, key], defaults) => lookup(map, key, defaults),
  ),
  merge: builtin({ parameters: [], rest: { ...untouched, unknown: 'parts' }, returns: mergedType }, (_, maps) =>
    merge(maps),
  ),
  transpose: builtin({ parameters: [mapping(mapType(TEXTS))], returns: mapType(TEXTS) }, ([map]) => transpose(map)),
  values: builtin(
    {
      parameters: [shallow(mapping())],
      returns([map]) {
        const type = typeAmong(['map', 'object'], map);
        return type.is === 'map' ? listType(type.element) : tupleType(partsOf(type));
      },
    },
    ([{ is, entries, element }]) => new Sequence(is === 'map' ? 'list' : 'tuple', [...entries.values()], element),
  ),
  zipmap: builtin({ parameters: [shallow(sequence(TEXTS)), shallow(ordered)], returns: zippedType }, ([keys, values]) =>
    zipmap(keys, values),
  ),
};
