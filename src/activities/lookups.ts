import { ProblemError } from '../kinds/errors.js';
import { argumentsOf } from '../language/arguments.js';
import type { CompiledStack } from '../language/compile.js';
import { namesUsed } from '../language/references.js';
import { scopeOf } from '../language/scope.js';
import { walkGraph } from '../model/graph.js';
import type { JsonObject } from '../model/json.js';
import type { Session } from './session.js';

/** Resolves each lookup that `pinned` lacks, side by side where they do not depend on each other. */
export async function resolveLookups(
  { kinds, calls }: Session,
  stack: CompiledStack,
  pinned: Record<string, JsonObject> = {},
): Promise<Record<string, JsonObject>> {
  const resolved = { ...pinned };
  const open = new Map(stack.lookups.filter(({ name }) => !pinned[name]).map((lookup) => [lookup.name, lookup]));
  const needs = new Map([...open].map(([name, { uses }]) => [name, namesUsed(uses, 'data')]));
  await walkGraph(needs, async (name) => {
    const lookup = open.get(name);
    const kind = kinds.lookups.find((candidate) => candidate === lookup?.kind);
    if (!lookup || !kind) return;
    const scope = scopeOf({ ...stack.variables, ...resolved }, stack.readFile);
    const [match, ...others] = await kind.matches(
      await calls.clientOf(kind),
      argumentsOf({ ...lookup, scope })(null).args,
    );
    if (!match) throw new ProblemError('invalid', 'NoMatch', `nothing matches ${name}`);
    if (others.length > 0) {
      const message = `${others.length + 1} things match ${name}, which needs exactly one`;
      throw new ProblemError('invalid', 'SeveralMatches', message);
    }
    resolved[name] = Object.fromEntries(Object.keys(kind.attributes).map((key) => [key, match[key] ?? null]));
  });
  return resolved;
}
