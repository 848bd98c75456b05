// What each part of a document is compiled with.
import type { z } from 'zod';
import type { Json, JsonObject } from '../model/json.js';
import type { Scope } from './expression/evaluate.js';
import { compileTemplate, type Template, type Use } from './expression/template.js';
import { Issues, type Path } from './issues.js';
import { parseField } from './parse-fields.js';
import { checkUses, type Names, type Namespace, withIndirectUses } from './references.js';
import { didYouMean } from './suggest.js';

export interface Context {
  names: Names;
  /** The blocks with `for_each`. */
  keyed: ReadonlySet<string>;
  /** All that each local uses. */
  locals: ReadonlyMap<string, Use[]>;
  /** Holds the variables and the locals alone. */
  scope: Scope;
  issues: Issues;
}

export function compileChecked(source: Json, path: Path, allowed: Namespace[], context: Context): Template {
  const template = compileTemplate(source, path);
  const direct = template.uses.map((use) =>
    use.is === 'reference' && context.keyed.has(use.name) ? { ...use, attribute: use.memberAttribute } : use,
  );
  const uses = withIndirectUses(direct, context.locals);
  const issues = new Issues();
  checkUses(uses, context.names, allowed, issues);
  issues.throwIfAny();
  return { ...template, uses };
}

/** The value of a setting that may depend on variables, and on nothing else. */
export function parseSetting<T>(schema: z.ZodType<T>, source: Json | undefined, path: Path, context: Context): T {
  return parseField(schema, compileChecked(source ?? null, path, ['var'], context).evaluate(context.scope), path);
}

export function usesOf(templates: JsonObject, path: Path, allowed: Namespace[], context: Context): Use[] {
  return Object.entries(templates).flatMap(
    ([name, source = null]) =>
      context.issues.attempt(() => compileChecked(source, [...path, name], allowed, context))?.uses ?? [],
  );
}

export function refuseUnknownKeys(body: JsonObject, valid: string[], path: Path, issues: Issues): void {
  for (const key of Object.keys(body).filter((name) => !valid.includes(name))) {
    issues.add([...path, key], `unknown key${didYouMean(key, valid)}`);
  }
}
