// The files and flags that configure a worker and the simulator.
import type { z } from 'zod';
import { block, flag, integer } from '../language/fields.js';
import { StackError } from '../language/issues.js';
import { parseField } from '../language/parse-fields.js';
import type { ParsedFile } from '../language/yaml.js';
import { readYamlFile } from '../load.js';
import { mapValues } from '../model/json.js';
import { DEFAULT_PROFILE, type Profile } from '../model/profile.js';

export function parseSettings<T>(schema: z.ZodType<T>, source: ParsedFile): T {
  try {
    return parseField(schema, source.value ?? {}, []);
  } catch (error) {
    throw error instanceof StackError ? new StackError(error.issues.map(source.locate)) : error;
  }
}

export function readProfile(file: string | undefined): Partial<Profile> {
  const fields = mapValues({ ...DEFAULT_PROFILE }, (value) =>
    (typeof value === 'boolean' ? flag() : integer(1, Number.MAX_SAFE_INTEGER)).optional(),
  );
  return file === undefined ? {} : parseSettings(block(fields), readYamlFile(file));
}
