import type { JsonObject } from './json.js';
// Bringing resources that exist into a record: those of a lost one, or someone else's.
import type { Plan, TakenBlock } from './plan.js';
import type { StackRecord, Target } from './record.js';
import { membersOf } from './record.js';

export type Takeover =
  /** `stackId` picks one life of the stack, where there are several. */
  | { operation: 'recover'; stackId?: string }
  /** The resource's ID for each member address, such as `TYPE.NAME[0]`, and for a hosted one its entry in a state file. */
  | { operation: 'import'; ids: Record<string, string>; states?: Record<string, JsonObject> };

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
};

export type Audit = { target: Target; stacks: AuditedStack[] };

export function isFlagged({ untracked, gone }: AuditedStack): boolean {
  return untracked.length + gone.length > 0;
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
