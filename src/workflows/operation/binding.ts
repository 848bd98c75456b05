// Gives an apply's expressions the values that only the apply brings about.

import type { Json } from '../../model/json.js';
import type { Schedule } from '../../model/plan.js';
import { mayPass, type Problem } from '../../model/problem.js';
import { resourceValues } from '../../model/references.js';
import type { Bound, Source } from '../../model/source.js';
import type { Operation } from './state.js';

export class Binder {
  private readonly lookups = new Map<string, Promise<Json | undefined>>();

  constructor(
    private readonly operation: Operation,
    private readonly schedule: Schedule,
  ) {}

  /** First reads the lookups that it awaits, each once for the operation. Undefined where that has failed instead. */
  async bind(source: Source): Promise<Bound | undefined> {
    const { record, missing: unmade } = this.operation;
    const read = await Promise.all((source.awaits ?? []).map(async (name) => [name, await this.lookUp(name)] as const));
    if (read.some(([, value]) => value === undefined)) return undefined;
    const reads = Object.keys(source.reads);
    // A value that was unknown in the plan may have turned out to be sensitive.
    const marked = reads.flatMap((name) =>
      record.ledger(name).block.sensitive ? [[name, record.ledger(name).block.sensitive]] : [],
    );
    const sensitive = marked.length > 0 ? { ...source.sensitive, ...Object.fromEntries(marked) } : source.sensitive;
    return {
      source: { ...source, values: { ...source.values, ...Object.fromEntries(read) }, sensitive, awaits: undefined },
      resources: resourceValues(source, Object.fromEntries(reads.map((name) => [name, record.ledger(name).block]))),
      missing: Object.fromEntries([...unmade].filter(([name]) => reads.includes(name))),
    };
  }

  /** Fails the operation unless the conditions at these indexes hold. */
  async check(indexes: readonly number[] = []): Promise<void> {
    const { operation } = this;
    for (const condition of indexes.flatMap((at) => this.schedule.conditions[at] ?? [])) {
      const bound = operation.shouldStop() ? undefined : await this.bind(condition.source);
      if (!bound) return operation.fail(operation.interruption);
      const { source: _, ...rest } = condition;
      const answer = await operation.waiter.persist('check a condition', (a) => a.checkCondition(rest, bound));
      if (answer?.ok === false && condition.onlyWarns) operation.warnings.push(answer.problem.message);
      else operation.require(answer);
    }
  }

  /** Reads what nothing has needed yet, and checks every condition. Gives the outputs, with the lookups that they read. */
  async conclude(): Promise<Source> {
    const { deferred, conditions, outputs } = this.schedule;
    if (this.operation.failure) return outputs;
    await Promise.all(deferred.map(({ name }) => this.lookUp(name)));
    if (!this.operation.failure) await this.check([...conditions.keys()]);
    return (!this.operation.failure && (await this.bind(outputs))?.source) || outputs;
  }

  private lookUp(name: string): Promise<Json | undefined> {
    const reading = this.lookups.get(name) ?? this.read(name);
    this.lookups.set(name, reading);
    return reading;
  }

  private async read(name: string): Promise<Json | undefined> {
    const { operation } = this;
    const deferred = this.schedule.deferred.find((other) => other.name === name);
    const bound = deferred && (await this.bind(deferred.source));
    if (!bound) return undefined;
    const { source: _, ...lookup } = deferred;
    const since = Date.now();
    // What it looks for may be what the apply has just made, and that takes a while to show.
    const isWorthRetrying = (problem: Problem): boolean =>
      mayPass(problem) ||
      ((problem.code === 'NoMatch' || problem.kind === 'not-found') &&
        Date.now() < since + operation.profile.consistencyMs);
    return operation.require(
      await operation.waiter.persist(
        `look up ${name}`,
        (a) => a.readLookup(operation.executor.site(), lookup, bound),
        isWorthRetrying,
      ),
    );
  }
}
