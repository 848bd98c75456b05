// What follows from the state of a stack workflow.
import type { Account } from './account.js';
import { jsonBytes } from './json.js';
import type { RequestNote, StackState, StackStatusWord, StackSummary } from './protocol.js';
import { BUSY_WORDS } from './protocol.js';
import { isUnresolved, membersOf, type StackRecord } from './record.js';

/** The accounts share a payload with the record. The last one is always whole. */
const RECENT = { accounts: 50, bytes: 128 * 1024 };

/** Older accounts give up their lists of members to make room, and keep their outcomes. */
export function remember(accounts: Account[], latest: Account): Account[] {
  let bytes = 0;
  const older = accounts.slice(0, RECENT.accounts - 1).map((account) => {
    bytes += jsonBytes(account);
    if (bytes <= RECENT.bytes) return account;
    const warnings = ['This account is too old for its details to have been kept'];
    return {
      ...account,
      entries: [],
      updates: [],
      outputs: {},
      skipped: [],
      refusals: [],
      options: [],
      shortfalls: [],
      attention: account.attention.slice(0, 1),
      warnings,
    };
  });
  return [latest, ...older];
}

/** Extensions are counted apart, so that they cannot push out a request whose account is still held. */
export function noteRequest(requests: RequestNote[], latest: RequestNote): RequestNote[] {
  const all = [latest, ...requests];
  const latestOf = (isExtension: boolean): RequestNote[] =>
    all.filter(({ kind }) => (kind === 'extend') === isExtension).slice(0, RECENT.accounts);
  return [...latestOf(false), ...latestOf(true)];
}

function protectedAddresses({ blocks }: StackRecord): string[] {
  return Object.entries(blocks).flatMap(([address, block]) =>
    block.preventDestroy && membersOf(block).some(({ stray }) => !stray) ? [address] : [],
  );
}

/** Why a plain destroy is refused, if it is. */
export function protectionOf(record: StackRecord): string | undefined {
  const guarded = protectedAddresses(record);
  return guarded.length > 0
    ? `${guarded.join(', ')} has prevent_destroy; destroy --keep-protected removes all else`
    : undefined;
}

export function summarise({ record, accounts: [last], attention, running }: StackState): StackSummary {
  const blocks = Object.values(record.blocks);
  const members = blocks.flatMap(membersOf);
  const strays = members.filter(({ stray }) => stray).length;
  const unresolved = strays + blocks.flatMap(({ intents }) => intents).filter(isUnresolved).length;
  const status = (): StackStatusWord => {
    if (running) return BUSY_WORDS[running.operation];
    // An operation that failed in no other way is in order once the sweeps have settled what it left open.
    if (
      unresolved + attention.length > 0 ||
      (last?.outcome === 'needs-attention' && last.failure && members.length > 0)
    )
      return 'needs-attention';
    if (record.destroyed) return record.released ? 'released' : 'destroyed';
    return last?.failure ? 'incomplete' : 'ready';
  };
  return {
    name: record.name,
    status: status(),
    region: record.target?.region,
    resources: members.length - strays,
    unresolved,
    expiresAt: record.ttl?.expiresAt,
  };
}
