// Decides validations, preconditions, postconditions and checks.
import type { JsonObject } from '../../model/json.js';
import { type Count, keysOf, memberAddress } from '../../model/keys.js';
import type { Origin } from '../../model/source.js';
import { type Issue, type Path, StackError } from '../issues.js';
import { compileTemplate, locate, type Scopes } from '../template.js';
import { mismatch } from '../values/convert.js';
import { BOOL, STRING } from '../values/types.js';
import { marksOf, Unknown, unmarked } from '../values/value.js';
import { dialectOf, type Evaluation } from './evaluation.js';
import { memberScopes } from './members.js';

export interface Decidable {
  path: Path;
  origin: Origin;
  templates: JsonObject;
  count: Count;
  self?: string;
}

/**
 * The first member for which it fails speaks for them all.
 *
 * @returns Undefined where it holds, and `open` where that is not known yet.
 */
export function decide(condition: Decidable, evaluation: Evaluation): Issue | 'open' | undefined {
  const { path, origin, templates, count, self } = condition;
  const scopesFor = memberScopes(evaluation, condition, self);
  const here = [...path, 'condition'];
  const test = compileTemplate(templates.condition ?? null, here);
  let isOpen = false;
  try {
    for (const key of keysOf(count)) {
      const value = test.evaluate(scopesFor(key));
      const holds = locate(here, () => unmarked(dialectOf(origin).convert(value, BOOL)));
      if (holds instanceof Unknown) isOpen = true;
      else if (holds === false)
        return {
          path,
          message: `fails${key === null ? '' : ` for ${memberAddress('', key)}`}: ${messageOf(condition, scopesFor(key))}`,
        };
      else if (holds !== true) locate(here, () => mismatch(BOOL, value));
    }
  } catch (error) {
    const [issue] = error instanceof StackError ? error.issues : [];
    if (!issue) throw error;
    return issue;
  }
  return isOpen ? 'open' : undefined;
}

function messageOf({ path, origin, templates }: Decidable, scopes: Scopes): string {
  const here = [...path, 'error_message'];
  const value = compileTemplate(templates.error_message ?? null, here).evaluate(scopes);
  const text = locate(here, () => dialectOf(origin).convert(value, STRING));
  if (marksOf(text) !== 0) return 'its message is not shown, as it holds a sensitive value';
  return typeof text === 'string' ? text.trim() : 'its message is not known yet';
}
