// Keeps sensitive values out of what is shown. A block names them by argument, or by `ARGUMENT.KEY` for one entry.

import { uniq } from 'es-toolkit';
import { equal, isObject, type Json, type JsonObject, mapValues, own } from './json.js';
import { isTagMap } from './paths.js';

export const MASK = '(sensitive)';

/** Shorter texts are parts of too many words for a search to mean anything. */
const SHORTEST_SEARCHED = 4;

/**
 * The value of the argument at `path`, as it may be shown.
 *
 * @param former Its value before a change, so that the change still shows.
 */
export function masked(
  value: Json | undefined,
  path: string,
  sensitive: readonly string[],
  former: Json | undefined = value,
): Json | undefined {
  if (value === undefined || sensitive.length === 0) return value;
  // One nested block can be written as a map, and is kept in a list all the same.
  const hasPart = (entry: string): boolean => Array.isArray(value) && entry.startsWith(`${path}.`);
  if (sensitive.some((entry) => path === entry || path.startsWith(`${entry}.`) || hasPart(entry)))
    return former === undefined || equal(former, value) ? MASK : '(sensitive, changed)';
  if (!isObject(value)) return value;
  return mapValues(value, (entry, key) =>
    masked(entry, `${path}.${key}`, sensitive, isObject(former) ? (own(former, key) ?? entry) : entry),
  );
}

/** The arguments as they may be shown. */
export function maskedArguments(args: JsonObject, sensitive: readonly string[] = []): JsonObject {
  return mapValues(args, (value, name) => masked(value, name, sensitive));
}

/** The texts and numbers that are sensitive among these arguments, as `searchable` gives them. */
export function sensitiveTexts(all: readonly JsonObject[], sensitive: readonly string[] = []): string[] {
  const texts = sensitive.flatMap((path) => {
    const [name = '', key] = path.split(/\.(.*)/s);
    return all.flatMap(({ [name]: value }) => {
      if (!isObject(value)) return textsIn(value);
      return key === undefined
        ? [...textsIn(value), ...(isTagMap(name) ? Object.keys(value) : [])]
        : textsIn(own(value, key));
    });
  });
  return searchable(texts);
}

function textsIn(value: Json | undefined): string[] {
  if (typeof value === 'string' || typeof value === 'number') return [String(value)];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(textsIn) : [];
}

/** Longest first, as one can be part of another. */
export function searchable(texts: readonly string[]): string[] {
  return uniq(texts)
    .filter(({ length }) => length >= SHORTEST_SEARCHED)
    .sort((a, b) => b.length - a.length);
}

/** For a message from a service, which may quote what it was sent. */
export function redacted(text: string, secrets: readonly string[] = []): string {
  return secrets.reduce((result, secret) => result.replaceAll(secret, MASK), text);
}

export function noKeyFor(stack: string, holder: 'client' | 'worker'): string {
  return (
    `${stack} holds a sensitive value, and this ${holder} has no key to encrypt it with. ` +
    'Make one with "holdfast keygen", and give it to the client and the workers in HOLDFAST_ENCRYPTION_KEYS'
  );
}
