// What should be in EC2, going by what a sequence has asked for and by how its operations have ended.
import type { Account, ResourceStatus } from '../../src/index.js';
import type { Resources } from './catalogue.js';
import { departures } from './departures.js';
import { altered, duplicates, notRolledBack, phantoms, untracked, wrongPower } from './invariants.js';
import type { Step } from './sequences.js';
import type { Thing } from './things.js';

export class Model {
  /** EC2 holds exactly this stack, or exactly these things, or anything that the record holds too. */
  private expected: { stack: Resources } | { things: Thing[] } | undefined = { stack: {} };
  /** By ID, each with its member's address. */
  private readonly stopped = new Map<string, string>();
  /** A deletion was cut short, so the record may hold what has gone since. The next plan finds that out. */
  private mayHoldGone = false;
  /** An undo was refused, and the account said so. */
  private mayBeHalfUpdated = false;
  private readonly copies = new Set<string>();

  constructor(
    private readonly foreign: Thing[],
    private readonly variables: Record<string, string>,
  ) {}

  /** The neighbour's IDs that no stack is given. */
  get forbidden(): string[] {
    const lent = Object.values(this.variables);
    return [...this.foreign.map(({ id }) => id), ...this.copies].filter((id) => !lent.includes(id));
  }

  ours(things: Thing[]): Thing[] {
    return things.filter(({ id }) => !this.copies.has(id) && !this.foreign.some((theirs) => theirs.id === id));
  }

  noteCopy(id: string): void {
    this.copies.add(id);
  }

  noteStop({ id, address }: ResourceStatus): void {
    this.stopped.set(id, address);
  }

  /** @param before What was there when the operation began, if the stack was at rest and had nothing unfinished. */
  noteOperation(step: Step, account: Account, before: Thing[] | undefined, metDenial: boolean): void {
    if (!account.failure) {
      this.expected = { stack: account.operation === 'apply' ? (step.resources ?? {}) : {} };
      this.mayHoldGone = false;
      this.mayBeHalfUpdated = false;
      return;
    }
    const isCommitted = account.warnings.some((warning) => warning.includes('was not rolled back'));
    const rollsBack = account.operation === 'apply' && step.onFailure === 'rollback' && !isCommitted;
    const wasObstructed = metDenial && account.outcome === 'needs-attention';
    this.expected = rollsBack && before && !wasObstructed ? { things: before } : undefined;
    this.mayHoldGone ||= !rollsBack || wasObstructed;
    this.mayBeHalfUpdated ||= wasObstructed;
  }

  /** For a stack that is at rest. */
  violations(things: Thing[], record: ResourceStatus[]): string[] {
    const { expected } = this;
    const ours = this.ours(things);
    const lostCopies = [...this.copies].filter((id) => !things.some((it) => it.id === id && it.power === 'running'));
    return [
      ...untracked(ours, record),
      ...duplicates(record),
      ...(this.mayHoldGone ? [] : phantoms(ours, record)),
      ...altered('foreign', this.foreign, things),
      ...lostCopies.map((id) => `foreign: ${id}, a copy of one of the stack's instances, is not running`),
      ...wrongPower(ours, (id) => this.powerStatesOf(record.find((member) => member.id === id))),
      ...(expected && 'stack' in expected ? departures(expected.stack, ours, this.variables) : []),
      ...(expected && 'things' in expected ? notRolledBack(expected.things, ours) : []),
    ];
  }

  private powerStatesOf(member: ResourceStatus | undefined): string[] | undefined {
    if (!member || (member.state === 'unfinished' && this.mayBeHalfUpdated)) return undefined;
    if (this.stopped.has(member.id)) return ['stopped'];
    // The replacement of a stopped instance is stopped, and one that is made after that has gone is not.
    return [...this.stopped.values()].includes(member.address) ? ['running', 'stopped'] : ['running'];
  }
}
