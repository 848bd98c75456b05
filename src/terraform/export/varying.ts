// One expression for an argument whose value differs from member to member.

import {
  accessed,
  childrenOf,
  type Expression,
  literal,
  mapChildren,
  reference,
  textOf,
} from '../../language/syntax/ast.js';
import { canonical, equal } from '../../model/json.js';
import type { Key } from '../../model/keys.js';

const NULL = literal(null);

/** Gives `values[n]` for the member with `keys[n]`. */
export function varying(keys: Key[], values: Expression[]): Expression {
  const [first = NULL] = values;
  const text = canonical(first);
  if (values.every((value) => canonical(value) === text)) return first;
  return byParts(keys, values) ?? byKey(keys, values) ?? table(keys, values);
}

export function table(keys: Key[], values: Expression[]): Expression {
  const all: Expression = isCounted(keys)
    ? { is: 'list', items: values }
    : { is: 'object', entries: values.map((value, at) => [literal(keys[at] ?? null), value]) };
  return accessed(all, [{ is: 'index', key: ownKey(keys) }]);
}

function isCounted(keys: Key[]): boolean {
  return typeof keys[0] === 'number';
}

function ownKey(keys: Key[]): Expression {
  return reference(isCounted(keys) ? 'count.index' : 'each.key');
}

/** Lists of one length, maps with the same keys, and references to one block differ only in their parts. */
function byParts(keys: Key[], values: Expression[]): Expression | undefined {
  const outlineOf = (value: Expression): unknown => {
    if (value.is === 'object') return value.entries.map(([key]) => key);
    return value.is === 'access' ? [value.target, mapChildren(value, () => NULL)] : mapChildren(value, () => NULL);
  };
  const [first = NULL] = values;
  const outline = outlineOf(first);
  if (!values.every((value) => value.is === first.is && equal(outlineOf(value), outline))) return undefined;
  const parts = values.map(childrenOf);
  let at = -1;
  return mapChildren(first, () => {
    at++;
    return varying(
      keys,
      parts.map((children) => children[at] ?? NULL),
    );
  });
}

/** The key itself, or text with the key in it, such as `node-0`, `node-1`. */
function byKey(keys: Key[], values: Expression[]): Expression | undefined {
  if (values.every((value, at) => equal(value, literal(keys[at] ?? null)))) return ownKey(keys);
  const texts = values.map(textOf);
  const [first = '', key = ''] = [texts[0], String(keys[0])];
  for (let start = 0; start + key.length <= first.length; start++) {
    const [before, after] = [first.slice(0, start), first.slice(start + key.length)];
    if (texts.every((text, at) => text === `${before}${keys[at]}${after}`)) {
      return { is: 'template', parts: [literal(before), ownKey(keys), literal(after)] };
    }
  }
  return undefined;
}
