import { createKeyFile } from '../../secrets/key-files.js';
import { generateKey, KEYS_VARIABLE } from '../../secrets/keys.js';
import { Exit, UsageError } from '../exit.js';
import { note, printData } from '../terminal.js';

export function keygen({ id, out }: { id?: string; out?: string }): number {
  const entry = generateKey(id);
  if (out === undefined) printData(entry);
  else if (createKeyFile(out, entry)) note(`Wrote ${out}. Back it up, and name it in ${KEYS_VARIABLE}_FILE.`);
  else throw new UsageError(`${out} already exists, and was left alone.`);
  return Exit.done;
}
