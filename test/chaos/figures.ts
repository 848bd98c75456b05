import type { Account } from '../../src/index.js';
import { typeOfAddress } from '../../src/model/keys.js';
import { isRead } from '../../src/model/rates.js';
import { KINDS } from '../../src/resources/index.js';
import type { Call } from '../../src/simulator/index.js';
import { faultsOn } from './faults.js';
import type { Victim } from './sequences.js';

class Tally extends Map<string, number> {
  add(name: string): void {
    this.set(name, (this.get(name) ?? 0) + 1);
  }

  get total(): number {
    return [...this.values()].reduce((sum, count) => sum + count, 0);
  }

  override toString(): string {
    const parts = [...this].sort(([, a], [, b]) => b - a).map(([name, count]) => `${name} ${count}`);
    return parts.length > 0 ? `${this.total} (${parts.join(', ')})` : '0';
  }
}

/** What really happened in a run, as against what its sequences asked for. */
export class Figures {
  sequences = 0;
  violations = 0;
  /** The operations that are under way now. */
  running = 0;
  readonly outcomes = new Tally();
  readonly faults = new Tally();
  readonly kills = new Tally();
  readonly kindsMade = new Set<string>();
  private calls = 0;
  private faultsOnMutations = 0;
  private operationsStruck = 0;
  private readonly startedAt = Date.now();

  countOperation({ outcome, entries }: Account): void {
    this.outcomes.add(outcome);
    for (const { address, members } of entries)
      if (members.some(({ id }) => id)) this.kindsMade.add(typeOfAddress(address));
  }

  countKill(victim: Victim, operations: number): void {
    this.kills.add(victim);
    this.operationsStruck += operations;
  }

  countCalls(calls: readonly Call[]): void {
    this.calls += calls.length;
    for (const call of calls) {
      for (const kind of faultsOn(call)) this.faults.add(kind);
      if (!isRead(call.action)) this.faultsOnMutations += faultsOn(call).length;
    }
  }

  toString(): string {
    return Object.entries({
      sequences: `${this.sequences}, in ${Math.round((Date.now() - this.startedAt) / 1000)} s`,
      operations: this.outcomes,
      'kinds made': `${this.kindsMade.size} of ${KINDS.length}`,
      'EC2 calls': this.calls,
      'faults fired': `${this.faults}, ${this.faultsOnMutations} of them on calls that change something`,
      'kill -9': `${this.kills}, during ${this.operationsStruck} operations`,
      violations: this.violations,
    })
      .map(([name, value]) => `${name.padEnd(14)}${value}`)
      .join('\n');
  }
}
