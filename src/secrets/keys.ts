import { randomBytes } from 'node:crypto';
import { HoldfastError } from '../model/error.js';
import { readUtf8 } from '../read-file.js';

/** The ID is stored, readably, with each payload that the key encrypts. */
export interface EncryptionKey {
  id: string;
  /** 32 random bytes. */
  secret: Uint8Array;
}

/** A key is malformed, missing or not the right one. The message never holds a secret. */
export class KeyError extends HoldfastError {
  override name = 'KeyError';
}

export const KEYS_VARIABLE = 'HOLDFAST_ENCRYPTION_KEYS';
const FILE_VARIABLE = `${KEYS_VARIABLE}_FILE`;

const KEY_BYTES = 32;
const MOST_FILE_BYTES = 1024 * 1024;

const ID = /^[\w.-]{1,32}$/;
const ID_RULE = 'up to 32 letters, digits, _, . and -';

/** A new `ID:BASE64` entry. The default ID is random, so that two keys can always be held together. */
export function generateKey(id = `k-${randomBytes(4).toString('hex')}`): string {
  if (!ID.test(id)) throw new KeyError(`A key's ID is ${ID_RULE}.`);
  return `${id}:${randomBytes(KEY_BYTES).toString('base64')}`;
}

function entriesIn(text: string): string[] {
  return text
    .replace(/#.*/g, '')
    .split(/[\s,]+/)
    .filter((entry) => entry !== '');
}

/** Reads `ID:BASE64` entries, separated by commas or white space. `source` names the setting in errors. */
export function parseKeys(text: string, source: string): EncryptionKey[] {
  const entries = entriesIn(text);
  // More likely a secret that failed to arrive than a wish for no encryption.
  if (entries.length === 0) throw new KeyError(`${source} is set, but holds no key.`);
  const keys = entries.map((entry, at) => {
    const [, id, secret] = /^([^:]+):([\w+/-]{43})=?$/.exec(entry) ?? [];
    if (id && ID.test(id) && secret) return { id, secret: Buffer.from(secret, 'base64') };
    throw new KeyError(
      `Key ${at + 1} of ${source} is not ID:SECRET, with an ID of ${ID_RULE}, ` +
        `and ${KEY_BYTES} bytes in base64. This makes one: holdfast keygen`,
    );
  });
  checkKeys(keys);
  return keys;
}

export function checkKeys(keys: readonly EncryptionKey[]): void {
  for (const [at, { id, secret }] of keys.entries()) {
    if (secret.length !== KEY_BYTES) throw new KeyError(`The key "${id}" is not ${KEY_BYTES} bytes long.`);
    if (keys.findIndex((key) => key.id === id) < at) throw new KeyError(`Two keys have the ID "${id}".`);
  }
}

/** None, if neither variable is set. */
export function keysFromEnvironment(env: NodeJS.ProcessEnv = process.env): EncryptionKey[] {
  const [text, file] = [env[KEYS_VARIABLE], env[FILE_VARIABLE]];
  if (text !== undefined && file !== undefined)
    throw new KeyError(`Set ${KEYS_VARIABLE} or ${FILE_VARIABLE}, not both.`);
  // Errors leave the path out, in case it is a key that was put in the wrong variable.
  if (file !== undefined) return parseKeys(readKeyFile(file, `The file that ${FILE_VARIABLE} names`), FILE_VARIABLE);
  return text === undefined ? [] : parseKeys(text, KEYS_VARIABLE);
}

export function readKeys(file: string): EncryptionKey[] {
  const text = readKeyFile(file, file);
  if (entriesIn(text).length === 0) throw new KeyError(`${file} holds no key.`);
  return parseKeys(text, file);
}

function readKeyFile(file: string, name: string): string {
  try {
    return readUtf8(file, MOST_FILE_BYTES);
  } catch (error) {
    if (error instanceof RangeError) throw new KeyError(`${name} is ${error.message}.`);
    throw new KeyError(`${name} cannot be read as UTF-8 text (${errorCode(error)}).`);
  }
}

export function errorCode(error: unknown): string {
  return error instanceof Error && 'code' in error ? String(error.code) : 'unknown error';
}
