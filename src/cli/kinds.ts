import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { catalogWith } from '../kinds/ec2/schemas.js';
import type { Kind } from '../kinds/kind.js';
import { checkKind } from '../kinds/own-kinds.js';
import { UsageError } from './exit.js';

/** Loads the module that `--kinds` names. */
export async function loadKinds(path: string | undefined): Promise<Kind[]> {
  if (!path) return [];
  try {
    const loaded: { default?: Kind[] } = await import(pathToFileURL(resolve(path)).href);
    if (!Array.isArray(loaded.default)) throw new Error('It has to export a list of kinds as its default.');
    const kinds = loaded.default.map(checkKind);
    // This refuses a type that is taken.
    catalogWith(kinds);
    return kinds;
  } catch (error) {
    throw new UsageError(`--kinds ${path} cannot be used. ${error instanceof Error ? error.message : error}`);
  }
}
