// `.terraform.lock.hcl`, which says which version of each provider a team uses.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { normalSource } from '../../language/graph/providers.js';
import { SourceText } from '../../language/source-text.js';
import { textOf } from '../../language/syntax/ast.js';
import { readTextFile } from '../../text-files.js';
import { argumentOf, blocksOf } from './blocks.js';
import { parseHcl } from './files.js';

export const LOCK_FILE = '.terraform.lock.hcl';

/**
 * By source. Undefined where there is no such file.
 *
 * @throws StackError
 */
export function lockedVersions(folder: string): Record<string, string> | undefined {
  const file = join(folder, LOCK_FILE);
  if (!existsSync(file)) return undefined;
  const entries = blocksOf(parseHcl(new SourceText(file, readTextFile(file))), 'provider').flatMap((block) => {
    const version = textOf(argumentOf(block, 'version')?.value);
    return version ? [[normalSource(block.labels.join()), version]] : [];
  });
  return Object.fromEntries(entries);
}
