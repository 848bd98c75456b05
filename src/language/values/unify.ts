// Which types convert to which, and the one type that several can all become.
import { uniqBy } from 'es-toolkit';
import {
  ANY,
  type CollectionType,
  isPrimitive,
  listType,
  mapType,
  objectType,
  partsOf,
  sameType,
  type Type,
  tupleType,
} from './types.js';

/** Whether some values of one type convert to the other. Text converts to a number only if it spells one. */
export function canConvert(from: Type, to: Type): boolean {
  if (from.is === 'any' || to.is === 'any') return true;
  if (isPrimitive(from) || isPrimitive(to)) {
    return isPrimitive(from) && isPrimitive(to) && (from.is === to.is || from.is === 'string' || to.is === 'string');
  }
  if ('element' in to) {
    const sources = to.is === 'map' ? ['map', 'object'] : ['list', 'set', 'tuple'];
    if (!sources.includes(from.is)) return false;
    const parts = partsOf(from);
    if (to.element.is === 'any') return parts.length === 0 || elementFor(from, to.is) !== undefined;
    return parts.every((part) => canConvert(part, to.element));
  }
  if (to.is === 'tuple') {
    if (from.is !== 'tuple' || from.elements.length !== to.elements.length) return false;
    return from.elements.every((part, at) => canConvert(part, to.elements[at] ?? ANY));
  }
  if (to.is !== 'object' || (from.is !== 'object' && from.is !== 'map')) return false;
  return [...to.attributes].every(([name, wanted]) => {
    const given = from.is === 'object' ? from.attributes.get(name) : from.element;
    if (given && canConvert(given, wanted)) return true;
    return to.optional?.has(name) === true && (!given || from.is === 'map');
  });
}

/** The type of the items once a value of this type has become a collection of that kind, if it can. */
export function elementFor(from: Type, kind: CollectionType['is']): Type | undefined {
  const parts = partsOf(from);
  const element = unify(parts);
  // Terraform makes no list or set of collections that have a null of no type among them.
  return element?.is === 'any' && kind !== 'map' && parts.some(({ is }) => is !== 'any') ? undefined : element;
}

/** Undefined where there is no such type. */
export function unify(all: readonly Type[]): Type | undefined {
  const [first] = all;
  if (!first || all.every((type) => sameType(type, first))) return first;
  const decided = all.filter(({ is }) => is !== 'any');
  const kinds = [...new Set(decided.map(({ is }) => is))].sort().join();
  const isOpen = decided.length < all.length;

  if (kinds === 'list' || kinds === 'set' || kinds === 'map') {
    return isOpen ? ANY : collectionOf(all, (element) => ({ is: kinds, element }));
  }
  if (kinds === 'tuple') return isOpen ? ANY : unifyTuples(all);
  if (kinds === 'object') return isOpen ? ANY : unifyObjects(all);
  if (kinds.includes('object') && kinds.includes('tuple')) return undefined;
  const mixed =
    kinds === 'list,tuple'
      ? unifyMixed(all, 'tuple', listType)
      : kinds === 'map,object' && unifyMixed(all, 'object', mapType);
  if (mixed && mixed.is !== 'any') return mixed;
  const candidates = uniqBy(all, keyOf).sort(comparePreference);
  return candidates.find((wanted) => candidates.every((type) => canConvert(type, wanted)));
}

/** Equal for equal types. */
function keyOf(type: Type): string {
  const names = type.is === 'object' ? JSON.stringify([...type.attributes.keys()]) : '';
  return isPrimitive(type) ? type.is : `${type.is}${names}(${partsOf(type).map(keyOf)})`;
}

function collectionOf(all: readonly Type[], make: (element: Type) => CollectionType): Type | undefined {
  const element = unify(all.flatMap(partsOf));
  const result = element && make(element);
  return result && all.every((type) => canConvert(type, result)) ? result : undefined;
}

/** Tuples among lists, or objects among maps, first become one collection by themselves. */
function unifyMixed(
  all: readonly Type[],
  fixed: Type['is'],
  make: (element: Type) => CollectionType,
): Type | undefined {
  const collection = collectionOf(
    all.filter(({ is }) => is === fixed),
    make,
  );
  return collection && unify(all.map((type) => (type.is === fixed ? collection : type)));
}

function unifyTuples(all: readonly Type[]): Type | undefined {
  const rows = all.map(partsOf);
  const [first = []] = rows;
  if (rows.some(({ length }) => length !== first.length)) return collectionOf(all, listType);
  const columns = unifyColumns(rows);
  const result = columns && tupleType(columns);
  return !result || all.every((type) => canConvert(type, result)) ? result : collectionOf(all, listType);
}

function unifyObjects(all: readonly Type[]): Type | undefined {
  const [names = [], ...others] = all.map((type) => (type.is === 'object' ? [...type.attributes.keys()] : []));
  if (others.some((some) => some.length !== names.length || some.some((name, at) => name !== names[at])))
    return collectionOf(all, mapType);
  const columns = unifyColumns(all.map(partsOf));
  const result = columns && objectType(names.map((name, at) => [name, columns[at] ?? ANY]));
  return !result || all.every((type) => canConvert(type, result)) ? result : collectionOf(all, mapType);
}

function unifyColumns(rows: (readonly Type[])[]): Type[] | undefined {
  const columns = (rows[0] ?? []).map((_, at) => unify(rows.map((row) => row[at] ?? ANY)));
  return columns.every((type) => type !== undefined) ? columns : undefined;
}

/** The more general type comes first, but an undecided one last. */
const PREFERENCE: Type['is'][] = ['string', 'list', 'map', 'tuple', 'object', 'set', 'number', 'bool', 'any'];

function comparePreference(a: Type, b: Type): number {
  if (a.is === b.is && 'element' in a && 'element' in b) return comparePreference(a.element, b.element);
  return PREFERENCE.indexOf(a.is) - PREFERENCE.indexOf(b.is);
}
