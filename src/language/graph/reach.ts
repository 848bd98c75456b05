// All that a template depends on, through locals, inputs and outputs too.
import { inModule } from '../../model/address.js';
import { orderGraph } from '../../model/graph.js';
import { type Key, memberAddress } from '../../model/keys.js';
import type { Origin } from '../../model/source.js';
import { functionNamed } from '../evaluator/calls.js';
import { StackError } from '../issues.js';
import { LIMITS } from '../limits.js';
import { attributeIn, fullName, isLookup, namespaceOf, pathOf, selected } from '../names.js';
import { dialectOf } from '../passes/evaluation.js';
import { UNKNOWN } from '../plain.js';
import type { Use } from '../template.js';
import type { ModuleTree } from './modules.js';

/** Each is a full name. */
export interface Reach {
  /** Variables, locals and outputs. */
  named: Set<string>;
  /** For each block or lookup, the two names after each reference to it. */
  reads: Map<string, (string | undefined)[][]>;
  calls: Set<string>;
  /** Blocks and lookups that it waits for, and does not read. */
  after: Set<string>;
  /** What the paths that it reads from the disk end with. */
  paths: Set<string>;
}

/** What one template says itself. */
export interface Mentions {
  origin: Origin;
  uses: readonly Use[];
  /** What `count.index` or `each.key` is, where it is evaluated for one key alone. */
  key?: Key;
  /** Names besides. */
  named?: readonly string[];
  after?: readonly string[];
}

export class References {
  /** For each variable, local and output, what its template and its conditions say. */
  private readonly mentions = new Map<string, Mentions[]>();
  private readonly direct = new Map<string, Reach>();

  /** No cycle or endless chain has been found. */
  isSound = false;
  /** Something calls `sensitive`. */
  marksAnything = false;

  constructor(private readonly tree: ModuleTree) {}

  define(name: string, mentions: Mentions): void {
    this.mentions.set(name, [...(this.mentions.get(name) ?? []), mentions]);
  }

  has(name: string): boolean {
    return this.mentions.has(name);
  }

  reachOf(...all: Mentions[]): Reach {
    const reach = this.directReach(all);
    for (const name of reach.named) {
      const inner = this.directOf(name);
      for (const set of ['named', 'calls', 'after', 'paths'] as const)
        for (const item of inner[set]) reach[set].add(item);
      for (const [block, steps] of inner.reads) reach.reads.set(block, [...(reach.reads.get(block) ?? []), ...steps]);
    }
    return reach;
  }

  /** @throws StackError */
  refuseCycles(): void {
    const needs = new Map([...this.mentions.keys()].map((name) => [name, [...this.directOf(name).named]]));
    const depths = new Map<string, number>();
    const tooLong = (name: string): StackError =>
      StackError.at(pathOf(name), `over the limit of ${LIMITS.chain} locals that each refer to the next`);
    const { order, cycle } = orderGraph(needs);
    if (cycle) throw StackError.at(pathOf(cycle[0] ?? ''), `a cycle: ${cycle.join(' → ')}`);
    for (const name of order) {
      const depth = 1 + (needs.get(name) ?? []).reduce((most, inner) => Math.max(most, depths.get(inner) ?? 0), 0);
      if (depth > LIMITS.chain) throw tooLong(name);
      depths.set(name, depth);
    }
    this.isSound = true;
  }

  private directOf(name: string): Reach {
    const reach = this.direct.get(name) ?? this.directReach(this.mentions.get(name) ?? []);
    this.direct.set(name, reach);
    return reach;
  }

  private directReach(all: Mentions[]): Reach {
    const reach: Reach = { named: new Set(), reads: new Map(), calls: new Set(), after: new Set(), paths: new Set() };
    for (const { origin, uses, key, named = [], after = [] } of all) {
      for (const name of named) reach.named.add(name);
      for (const name of after) reach.after.add(name);
      for (const use of uses) this.note(reach, use, origin, key);
    }
    return reach;
  }

  private note(reach: Reach, use: Use, origin: Origin, key: Key | undefined): void {
    if (use.is === 'call') {
      this.marksAnything ||= /^(core::)?sensitive$/.test(use.name);
      if (functionNamed(use.name, dialectOf(origin))?.readsDisk) reach.paths.add(use.text ?? '');
      return;
    }
    const [namespace, name] = [namespaceOf(use.name), fullName(origin.module, use.name)];
    if (isLookup(namespace) || namespace === 'resource')
      reach.reads.set(name, [...(reach.reads.get(name) ?? []), use.names]);
    else if (namespace === 'module') {
      const { count = null, outputs = [], copies = [] } = this.tree.calls.get(name) ?? {};
      const read = attributeIn(use.names, count !== null);
      const wanted = read !== undefined && outputs.includes(read) ? [read] : outputs;
      reach.calls.add(name);
      const modules =
        count === UNKNOWN
          ? copies.map((copy) => copy.origin.module)
          : selected(count, use.selection, key).map((one) => memberAddress(name, one));
      for (const module of modules) for (const output of wanted) reach.named.add(inModule(module, `output.${output}`));
    } else if (namespace !== 'count' && namespace !== 'each' && namespace !== 'self') reach.named.add(name);
  }
}

/** The blocks, lookups and calls that have to be dealt with first. */
export function needsOf({ reads, calls, after }: Reach): string[] {
  return [...new Set([...reads.keys(), ...calls, ...after])];
}
