import type { Json } from '../../../model/json.js';
import { LIMITS } from '../../limits.js';
import { asBoolean, asNumber, asText, isMap, sortedEntries, type Value } from '../value.js';
import { type Builtin, type Builtins, fail } from './builtin.js';

/** As Terraform writes it: with sorted keys, and with what is special in HTML escaped. */
export function toJson(value: Value): string {
  if (Array.isArray(value)) return `[${value.map(toJson).join()}]`;
  if (isMap(value)) {
    const entries = sortedEntries(value).map(([key, inner]) => `${toJson(key)}:${toJson(inner)}`);
    return `{${entries.join()}}`;
  }
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(value).replace(/[<>&\u2028\u2029]/g, escaped);
}

function fromJson(text: string): Json {
  let depth = 0;
  for (const [token] of text.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"?|[[\]{}]/g)) {
    depth += token === '[' || token === '{' ? 1 : token === ']' || token === '}' ? -1 : 0;
    if (depth > LIMITS.nesting) fail(`the text is over the limit of ${LIMITS.nesting} levels of nesting`);
  }
  return decoding('JSON', () =>
    JSON.parse(text, (_key, value) => (typeof value === 'number' ? asNumber(value) : value)),
  );
}

function toBase64(text: string): string {
  return btoa(Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join(''));
}

function fromBase64(text: string): string {
  return decoding('UTF-8 in Base64', () =>
    new TextDecoder('utf-8', { fatal: true }).decode(Uint8Array.from(atob(text), (byte) => byte.charCodeAt(0))),
  );
}

function decoding<T>(form: string, decode: () => T): T {
  try {
    return decode();
  } catch {
    return fail(`the text is not ${form}`);
  }
}

function converting(convert: (value: Value) => Value): Builtin {
  return { arity: [1], call: ([value = null]) => (value === null ? null : convert(value)) };
}

export const CONVERSIONS: Builtins = {
  base64decode: { arity: [1], call: ([text]) => fromBase64(asText(text)) },
  base64encode: { arity: [1], call: ([text]) => toBase64(asText(text)) },
  can: { arity: [1], takes: 'attempts', call: (successes) => successes.length > 0 },
  jsondecode: { arity: [1], call: ([text]) => fromJson(asText(text)) },
  jsonencode: { arity: [1], call: ([value = null]) => toJson(value) },
  tobool: converting(asBoolean),
  tonumber: converting(asNumber),
  tostring: converting(asText),
  try: {
    arity: [1, Infinity],
    takes: 'attempts',
    call: ([success]) => (success === undefined ? fail('every argument has a fault') : success),
  },
};
