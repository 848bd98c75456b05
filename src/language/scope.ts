import { definedEntries, type Json, type JsonObject, jsonBytes, own } from '../model/json.js';
import type { Source } from '../model/plan.js';
import type { StackRecord } from '../model/record.js';
import type { Outputs } from '../model/references.js';
import { resourceValues } from '../model/references.js';
import { Allowance } from './expression/bounds.js';
import type { Scope } from './expression/evaluate.js';
import type { ReadFile } from './expression/functions.js';
import { ExpressionError } from './expression/syntax.js';
import { compileTemplate, kept } from './expression/template.js';
import { isKnown, type Value, type ValueMap } from './expression/value.js';
import { StackError } from './issues.js';
import { LIMITS } from './limits.js';

/**
 * A scope over values given by name. A local is given as its template, and is worked out when it is first read.
 *
 * @param files Reads a file, or holds those that were read when the stack was submitted.
 */
export function scopeOf(values: ValueMap, files: Readonly<Record<string, string>> | ReadFile): Scope {
  const locals = new Map<string, Value>();
  const scope: Scope = {
    allowance: new Allowance(),
    resolve: (name) => {
      const value = own(values, name);
      if (value === undefined || !name.startsWith('local.') || !isKnown(value)) return value;
      const path = ['locals', name.slice(6)];
      if (!locals.has(name)) locals.set(name, kept(compileTemplate(value, path).evaluate(scope), scope, path));
      return locals.get(name);
    },
    readFile: (path) => {
      const text = typeof files === 'function' ? files(path) : own(files, path);
      if (text === undefined) throw new ExpressionError(`file("${path}") was not submitted with the stack`);
      return text;
    },
  };
  return scope;
}

/** Outputs travel in every account, which has to fit one payload beside the record. */
const MAX_OUTPUT_BYTES = LIMITS.bytes / 4;

export function outputsOf({ outputs, blocks }: StackRecord): Outputs {
  return outputs ? evaluateOutputs(outputs, resourceValues(outputs, blocks)) : { values: {}, missing: [] };
}

export function evaluateOutputs(outputs: Source, resources: JsonObject): Outputs {
  const scope = scopeOf({ ...outputs.values, ...resources }, outputs.files);
  const missing: string[] = [];
  let bytes = 0;
  const values = definedEntries(outputs.templates).flatMap(([name, template]): [string, Json][] => {
    try {
      const value = compileTemplate(template, ['outputs', name]).evaluate(scope);
      if (bytes + jsonBytes(value) > MAX_OUTPUT_BYTES)
        throw StackError.at(['outputs', name], 'outputs are limited to 256 KiB');
      bytes += jsonBytes(value);
      return isKnown(value) ? [[name, value]] : [];
    } catch (error) {
      if (!(error instanceof StackError)) throw error;
      missing.push(error.message);
      return [];
    }
  });
  return { values: Object.fromEntries(values), missing };
}
