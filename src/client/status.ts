import { describeInstance } from '../kinds/ec2/instance/label.js';
import { outputsOf } from '../language/outputs.js';
import type { Account, AccountEntry } from '../model/account.js';
import type { Json, JsonObject } from '../model/json.js';
import { compareKeys, memberAddress, membersAddress } from '../model/keys.js';
import type { ActiveRequest, StackState, StackSummary } from '../model/protocol.js';
import { currentMembers, isUnresolved, type Member, membersOf, memberValue } from '../model/record.js';
import { summarise } from '../model/stack-state.js';

export interface ResourceStatus {
  address: string;
  id: string;
  /** One that is `replaced` or a `stray` is waiting to be deleted. */
  state: 'ready' | 'unfinished' | 'replaced' | 'stray';
  attributes: JsonObject;
  /** In a block with `capacity`, the option that it runs on. The block's own arguments are option 1. */
  option?: { number: number; label: string };
}

/** A stack as its record has it. Nothing here is read from EC2: a plan does that. */
export interface StackStatus extends StackSummary {
  stackId: string;
  account?: string;
  running?: ActiveRequest;
  inventory: ResourceStatus[];
  /** Creates with no known outcome, which the stack is still looking for. */
  openIntents: { address: string; attempt: string; sentAt: number }[];
  /** What the sweeps have settled since the last operation. */
  swept: AccountEntry[];
  /** What they have found and could not put right. */
  attention: string[];
  outputs: Record<string, Json>;
  last?: Pick<
    Account,
    'requestId' | 'operation' | 'outcome' | 'failure' | 'attention' | 'options' | 'shortfalls' | 'skipped' | 'endedAt'
  >;
}

export function statusOf(state: StackState): StackStatus {
  const { record, running, swept, attention, accounts } = state;
  const [last] = accounts;
  const blocks = Object.entries(record.blocks);
  return {
    ...summarise(state),
    stackId: record.stackId,
    account: record.target?.account,
    running: running && { requestId: running.requestId, operation: running.operation, acceptedAt: running.acceptedAt },
    inventory: blocks.flatMap(([address, block]) => inventoryOf(address, membersOf(block))),
    openIntents: blocks.flatMap(([address, { intents }]) =>
      intents
        .filter(isUnresolved)
        .map(({ keys, attempt, sentAt }) => ({ address: membersAddress(address, keys), attempt, sentAt })),
    ),
    swept,
    attention,
    outputs: outputsOf(record).values,
    last: last && {
      requestId: last.requestId,
      operation: last.operation,
      outcome: last.outcome,
      failure: last.failure,
      attention: last.attention,
      options: last.options,
      shortfalls: last.shortfalls,
      skipped: last.skipped,
      endedAt: last.endedAt,
    },
  };
}

function inventoryOf(address: string, members: Member[]): ResourceStatus[] {
  const current = new Set(currentMembers(members));
  return members
    .toSorted((a, b) => compareKeys(a.key, b.key))
    .map((member) => ({
      address: memberAddress(address, member.key),
      id: member.id,
      state: member.stray ? 'stray' : !current.has(member) ? 'replaced' : member.unfinished ? 'unfinished' : 'ready',
      attributes: member.attributes,
      option: member.option ? { number: member.option, label: describeInstance(memberValue(member)) } : undefined,
    }));
}
