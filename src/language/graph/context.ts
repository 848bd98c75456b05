// What the parts of one copy of a module are compiled with.
import type { z } from 'zod';
import { inModule, withoutKeys } from '../../model/address.js';
import type { Json } from '../../model/json.js';
import type { Origin } from '../../model/source.js';
import { type Issues, type Path, StackError } from '../issues.js';
import { isLookup, type Namespace, namespaceOf, pathIn, splitName } from '../names.js';
import { parseField } from '../parse-fields.js';
import type { Evaluation } from '../passes/evaluation.js';
import { isKnown } from '../plain.js';
import { didYouMean } from '../suggest.js';
import { compileTemplate, type Use } from '../template.js';
import { toPlain } from '../values/plain.js';
import type { ModuleCopy, ModuleTree } from './modules.js';
import type { Mentions, References } from './reach.js';
import { checkUses, type Names } from './references.js';

/** A setting of a block, and where it is written: in the block, or among the root module's overrides. */
export interface Written {
  written: Json;
  /** Of the block or the override. */
  path: Path;
  context: Context;
}

export interface Surroundings {
  tree: ModuleTree;
  references: References;
  /** Every block and lookup is unknown in it. */
  evaluation: Evaluation;
  issues: Issues;
}

export class Context {
  readonly origin: Origin;
  readonly issues: Issues;

  constructor(
    readonly copy: ModuleCopy,
    private readonly names: Names,
    private readonly around: Surroundings,
  ) {
    this.origin = copy.origin;
    this.issues = around.issues;
  }

  fullName(name: string): string {
    return inModule(this.origin.module, name);
  }

  path(...steps: Path): Path {
    return pathIn(this.origin.module, ...steps);
  }

  /** Checks a template's names. `allowed` are those that speak of a member, and are at hand here. */
  mentions(source: Json | undefined, path: Path, allowed: Namespace[] = []): Mentions {
    const uses: Use[] = this.issues.attempt(() => compileTemplate(source ?? null, path).uses) ?? [];
    checkUses(uses, this.copy, this.names, allowed, this.around.evaluation.world.functions, this.issues);
    return { origin: this.origin, uses };
  }

  /**
   * The value of a setting, which is needed before any lookup or resource is known.
   *
   * @throws StackError
   */
  setting<T>(schema: z.ZodType<T>, source: Json | undefined, path: Path): T {
    if (source === undefined) return parseField(schema, undefined, path);
    const mentions = this.mentions(source, path);
    const value = toPlain(compileTemplate(source, path).evaluate(this.around.evaluation.scopes(this.origin)));
    if (isKnown(value)) return parseField(schema, value, path);
    const [read] = this.around.references.reachOf(mentions).reads.keys();
    // With no block to blame it reads a variable that has no value, which is a fault of its own.
    if (this.copy.isPlaceholder || (read === undefined && schema.safeParse(undefined).success))
      return parseField(schema, undefined, path);
    const cause =
      read === undefined
        ? 'a value that is not known yet'
        : `a ${isLookup(namespaceOf(splitName(read).name)) ? 'lookup' : 'resource'} (${read})`;
    throw StackError.at(path, `cannot depend on ${cause}: its value is needed before that is known`);
  }

  /** What the entries of a `depends_on` wait for. A module stands for all that is in it. */
  dependencies(entries: string[], path: Path): Mentions {
    const [named, after]: [string[], string[]] = [[], []];
    for (const [at, entry] of entries.entries()) {
      const name = withoutKeys(entry.replace(/^\$\{\s*(.*?)\s*\}$/, '$1')).replace(/^(module\.[^.]+)\..*/, '$1');
      const namespace = namespaceOf(name);
      if (!this.names.has(name) || !['resource', 'data', 'ephemeral', 'module', 'var', 'local'].includes(namespace)) {
        const blocks = [...this.names.keys()].filter((other) => ['resource', 'module'].includes(namespaceOf(other)));
        this.issues.add([...path, at], `${name} is not a block of this stack${didYouMean(name, blocks)}`);
      } else if (namespace === 'var' || namespace === 'local') named.push(this.fullName(name));
      else after.push(...this.within(this.fullName(name)));
    }
    return { origin: this.origin, uses: [], named, after };
  }

  private within(name: string): string[] {
    const inner = (this.around.tree.calls.get(name)?.copies ?? []).flatMap(({ module: { document }, origin }) => {
      const prefixed = (section: object, prefix: string): string[] =>
        Object.keys(section).map((key) => inModule(origin.module, prefix + key));
      const calls = prefixed(document.modules, 'module.').flatMap((call) => this.within(call));
      return [...prefixed(document.resources, ''), ...prefixed(document.data, 'data.'), ...calls];
    });
    return [name, ...inner];
  }
}
