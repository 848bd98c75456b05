// Holds the arguments of a hosted block to its provider's schema.
import type { Field, Fields, Nested, WireType } from '../../model/hosted.js';
import { own } from '../../model/json.js';
import { fail } from '../faults.js';
import { type Issues, type Path, StackError } from '../issues.js';
import { booleanIn, describePlain, isMap, type Plain, type PlainMap, UNKNOWN } from '../plain.js';
import { didYouMean } from '../suggest.js';
import { locate } from '../template.js';
import { convert } from '../values/convert.js';
import { fromPlain, toPlain } from '../values/plain.js';
import { isArgument, mapBodies, typeOfWire } from './fields.js';

/** Gives a body with each value in its type, and without what is unset. What is at fault is given as unknown. */
export function conformBody(fields: Fields, body: PlainMap, path: Path, issues: Issues): PlainMap {
  for (const name of Object.keys(body)) {
    const field = own(fields, name);
    if (field && isArgument(field)) continue;
    const valid = Object.entries(fields).flatMap(([other, its]) => (isArgument(its) ? [other] : []));
    if (!field) issues.add([...path, name], `unknown key${didYouMean(name, valid)}`);
    else if (body[name] !== null) issues.add([...path, name], 'cannot be set, as the provider works it out');
  }
  return Object.fromEntries(
    Object.entries(fields).flatMap(([name, field]) => {
      const value = issues.attempt(() => conform(field, own(body, name) ?? null, [...path, name], issues));
      return value === null ? [] : [[name, value ?? UNKNOWN]];
    }),
  );
}

function conform(field: Field, given: Plain, path: Path, issues: Issues): Plain {
  if (given === UNKNOWN) return given;
  if ('fields' in field) return conformNested(field, given, path, issues);
  if (given === null && field.required) throw StackError.at(path, 'is required');
  return locate(path, () => toPlain(convert(fromPlain(respelled(given, field.type)), typeOfWire(field.type))));
}

function conformNested(field: Field & Nested, given: Plain, path: Path, issues: Issues): Plain {
  const { nesting, isBlock, least = 0, most } = field;
  const isOne = nesting === 'single' || nesting === 'group';
  const all: Plain[] = given === null ? [] : Array.isArray(given) ? given : [given];
  const odd = all.find((body) => !isMap(body) && body !== UNKNOWN);
  if (odd !== undefined) throw StackError.at(path, `expected a block, found ${describePlain(odd)}`);
  if (all.length < least || (given === null && field.required))
    throw StackError.at(path, least > 1 ? `takes at least ${least} blocks` : 'is required');
  const limit = isOne ? 1 : most;
  // The members of a set may turn out to be equal.
  if (limit !== undefined && all.length > limit && nesting !== 'set')
    throw StackError.at(path, `takes at most ${limit} block${limit > 1 ? 's' : ''}, and has ${all.length}`);
  if (given === null || (all.length === 0 && (isBlock || isOne))) return null;
  return mapBodies(field, isOne || nesting === 'map' ? (all[0] ?? null) : all, (body, key) =>
    conformBody(field.fields, body, key === undefined ? path : [...path, key], issues),
  );
}

/** As people write it: `yes` for true, a map as a block, and a list of objects as blocks that leave some names out. */
function respelled(given: Plain, type: WireType): Plain {
  if (type === 'bool') return booleanIn(given) ?? given;
  if (typeof type === 'string' || type[0] === 'tuple') return given;
  if (type[0] === 'object') {
    const names = Object.entries(type[1]);
    const unknown = isMap(given) && Object.keys(given).find((name) => !Object.hasOwn(type[1], name));
    if (unknown) fail(`has no "${unknown}"${didYouMean(unknown, Object.keys(type[1]))}`);
    return isMap(given)
      ? Object.fromEntries(names.map(([name, part]) => [name, respelled(given[name] ?? null, part)]))
      : given;
  }
  const [collection, element] = type;
  if (collection === 'map') return Array.isArray(given) && given.length === 1 && isMap(given[0]) ? given[0] : given;
  const items = isMap(given) && element[0] === 'object' ? [given] : given;
  return Array.isArray(items) ? items.map((item) => respelled(item, element)) : items;
}
