import { randomUUID } from 'node:crypto';
import { existsSync, linkSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { type EncryptionKey, errorCode, generateKey, KeyError, readKeys } from './keys.js';

/** Writes a file that only its owner can read. Returns false, and changes nothing, if the name is taken. */
export function createKeyFile(file: string, entry: string): boolean {
  // Linking a finished draft means that another process sees the whole key or no file, even after a power cut.
  const draft = `${file}.${randomUUID()}`;
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeFileSync(draft, `${entry}\n`, { flag: 'wx', mode: 0o600, flush: true });
    linkSync(draft, file);
    return true;
  } catch (error) {
    if (existsSync(file)) return false;
    throw new KeyError(`Cannot write a key to ${file} (${errorCode(error)}).`);
  } finally {
    if (existsSync(draft)) rmSync(draft);
  }
}

/** The keys in a file, which is given a new one if it does not exist. Processes that do this at once get the same. */
export function ownKeys(file: string): EncryptionKey[] {
  if (!existsSync(file)) createKeyFile(file, generateKey());
  return readKeys(file);
}
