// Bringing resources that exist into a record: those of a lost one, or someone else's.
import type { JsonObject } from './json.js';
import type { Plan, TakenBlock } from './plan.js';
import type { StackRecord, Target } from './record.js';
import { membersOf } from './record.js';

/** By member address, such as `TYPE.NAME[0]`. */
export type Imported = {
  ids: Record<string, string>;
  /** For hosted members, their entries in a state file. These can hold secrets. */
  states?: Record<string, JsonObject>;
};

export type Takeover =
  /** `stackId` picks one life of the stack, where there are several. */
  { operation: 'recover'; stackId?: string } | ({ operation: 'import' } & Imported);

/** A resource that is reported, and neither recorded nor touched. */
export type Leftover = { address: string; id: string; reason: string };

/** What a recovery or an import would do, for a user to approve. */
export type Survey = {
  stack: string;
  operation: Takeover['operation'];
  target: Target;
  revision: string;
  /** In a recovery, the life that is taken. Unset where there are several and none was picked: then nothing is. */
  stackId?: string;
  /** The lives of this name that have resources. */
  lives: { stackId: string; resources: number; examples: string[] }[];
  taken: TakenBlock[];
  left: Leftover[];
  /** What an apply of the same file would do afterwards. Unset where it would be refused, as a warning then says. */
  plan?: Plan;
  warnings: string[];
  /** Stands for what is taken. */
  digest: string;
};

/** One life of one stack, as the tags and its record have it. */
export type AuditedStack = {
  stack: string;
  stackId: string;
  /** With `busy`, an operation or a sweep has yet to bring the record up to date, so nothing is flagged. */
  record: 'held' | 'busy' | 'none';
  /** Everything that carries its tags, but for the parts of those. */
  resources: { address: string; ids: string[] }[];
  /** What no record holds. */
  untracked: Leftover[];
  /** What the record holds, and no read shows. */
  gone: { address: string; id: string }[];
  /** The hosted blocks whose members were read. No search covers their types, so what no record holds of them may not show. */
  hosted?: string[];
  unchecked?: Unchecked[];
};

/** A block of the record that an audit can say nothing of. */
export type Unchecked = { address: string; reason: string };

export type Audit = { target: Target; stacks: AuditedStack[] };

export function isFlagged({ untracked, gone }: AuditedStack): boolean {
  return untracked.length + gone.length > 0;
}

/** Undefined where it carries none. */
export function statesIn(takeover: Takeover | undefined): Imported['states'] {
  const states = takeover?.operation === 'import' ? takeover.states : undefined;
  return Object.keys(states ?? {}).length > 0 ? states : undefined;
}

/** Leaves out whatever else an order holds. */
export function takeoverOf(order: Takeover): Takeover {
  return order.operation === 'import'
    ? { operation: 'import', ids: order.ids, states: order.states }
    : { operation: 'recover', stackId: order.stackId };
}

export function recordedMembers({ blocks }: Pick<StackRecord, 'blocks'>): Survey['taken'] {
  return Object.entries(blocks).map(([address, block]) => ({
    address,
    hosted: block.hosted,
    members: membersOf(block).map(({ key, id }) => ({ key, id })),
  }));
}
