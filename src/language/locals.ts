import { orderGraph } from '../model/graph.js';
import { definedEntries, type JsonObject } from '../model/json.js';
import { type Context, compileChecked } from './context.js';
import type { Use } from './expression/template.js';
import { StackError } from './issues.js';
import { LIMITS } from './limits.js';
import { namesUsed, withIndirectUses } from './references.js';

/**
 * Checks the locals, and gives all that each one uses, through other locals too. Whatever refers to a local depends
 * on all of that.
 *
 * @throws StackError
 */
export function compileLocals(locals: JsonObject, context: Context): Map<string, Use[]> {
  const pathOf = (name: string): string[] => ['locals', name.slice('local.'.length)];
  const sources = definedEntries(locals);
  if (sources.length > LIMITS.locals) throw StackError.at(['locals'], `over the limit of ${LIMITS.locals} locals`);
  const direct = new Map(
    sources.map(([name, source]): [string, Use[]] => [
      `local.${name}`,
      context.issues.attempt(() => compileChecked(source, ['locals', name], ['var', 'data', 'resource'], context))
        ?.uses ?? [],
    ]),
  );
  const { order, cycle } = orderGraph(new Map([...direct].map(([name, uses]) => [name, namesUsed(uses, 'local')])));
  if (cycle) throw StackError.at(pathOf(cycle[0] ?? ''), `a cycle: ${cycle.join(' → ')}`);

  const all = new Map<string, Use[]>();
  const depths = new Map<string, number>();
  for (const name of order) {
    const uses = direct.get(name) ?? [];
    const depth = 1 + Math.max(0, ...namesUsed(uses, 'local').map((inner) => depths.get(inner) ?? 0));
    if (depth > LIMITS.nesting) {
      throw StackError.at(pathOf(name), `over the limit of ${LIMITS.nesting} locals that each refer to the next`);
    }
    depths.set(name, depth);
    all.set(name, withIndirectUses(uses, all));
  }
  return all;
}
