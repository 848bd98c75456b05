import { fail, LimitError } from '../../faults.js';
import { LIMITS } from '../../limits.js';
import { isNumber, numberText, parseNumber } from '../../values/numbers.js';
import { ANY, STRING, sameType } from '../../values/types.js';
import {
  checkLength,
  isWhollyKnown,
  Mapping,
  NULL,
  objectOf,
  Sequence,
  tupleOf,
  typeOf,
  Unknown,
  unmarked,
  type Value,
} from '../../values/value.js';
import { anything, type Builtins, builtin, text } from '../builtin.js';
import type { Spend } from './characters.js';

function quoted(given: string): string {
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(given).replace(/[<>&\u2028\u2029]/g, escaped);
}

/** As Terraform writes it: with sorted keys, and with what is special in HTML escaped. The value has to be known. */
export function toJson(whole: Value): string {
  let length = 0;
  const counted = (written: string): string => {
    length += written.length;
    checkLength(length);
    return written;
  };
  const write = (value: Value): string => {
    const bare = unmarked(value);
    if (bare instanceof Sequence) return `[${bare.items.map(write).join()}]`;
    if (bare instanceof Mapping)
      return `{${Array.from(bare.entries, ([key, part]) => `${write(key)}:${write(part)}`).join()}}`;
    if (isNumber(bare)) return bare.isFinite() ? counted(numberText(bare)) : fail('JSON has no infinite numbers');
    return counted(typeof bare === 'string' ? quoted(bare) : typeof bare === 'boolean' ? String(bare) : 'null');
  };
  return write(whole);
}

const OPENINGS: Readonly<Record<string, string>> = {
  string: '"',
  map: '{',
  object: '{',
  list: '[',
  set: '[',
  tuple: '[',
};

function encode(value: Value): Value {
  if (isWhollyKnown(value)) return toJson(value);
  const mayBeNull = value instanceof Unknown && !value.isNotNull;
  return new Unknown(STRING, true, mayBeNull ? '' : OPENINGS[typeOf(value).is]);
}

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[[\]{}]|[^\s[\]{},:"]+/g;

const STEPS_A_TOKEN = 16;

/** Escapes can spell half a character, or a letter and its accent apart, which Terraform joins. */
function stringIn(token: string): string {
  const decoded = String(JSON.parse(token));
  return token.includes('\\u') ? decoded.replace(/\p{Cs}/gu, '\ufffd').normalize('NFC') : decoded;
}

/** JSON.parse judges the syntax, but would round the numbers, so the value is built from the tokens. */
function decode(source: string, spend: Spend): Value {
  try {
    JSON.parse(source);
  } catch {
    fail('the text is not JSON');
  }
  const tokens = source.matchAll(TOKEN);
  const next = (): string => tokens.next().value?.[0] ?? '';
  const read = (token: string, depth: number): Value => {
    spend(STEPS_A_TOKEN);
    if (token.startsWith('"')) return stringIn(token);
    if (token === 'true' || token === 'false') return token === 'true';
    if (token !== '[' && token !== '{') return parseNumber(token) ?? NULL;
    if (depth >= LIMITS.nesting)
      throw new LimitError(`the text is over the limit of ${LIMITS.nesting} levels of nesting`);
    if (token === '[') {
      const items: Value[] = [];
      for (let item = next(); item !== ']'; item = next()) items.push(read(item, depth + 1));
      return tupleOf(items);
    }
    const entries = new Map<string, Value>();
    for (let key = next(); key !== '}'; key = next()) {
      const [name, value] = [stringIn(key), read(next(), depth + 1)];
      const earlier = entries.get(name);
      if (earlier !== undefined && !sameType(typeOf(earlier), typeOf(value)))
        fail(`the key ${key.slice(0, 60)} comes twice, with values of different types`);
      entries.set(name, value);
    }
    return objectOf(entries);
  };
  return read(next(), 0);
}

export const JSON_FUNCTIONS: Builtins = {
  jsondecode: builtin({ parameters: [text], returns: ANY, mayGiveNull: true }, ([source], _, { spend }) =>
    decode(source, spend),
  ),
  jsonencode: builtin({ parameters: [{ ...anything, allowsNull: true, unknown: 'all' }], returns: STRING }, ([value]) =>
    encode(value),
  ),
};
