// Refuses, before anything is made, a stack that would outgrow one of Temporal's limits, and so be stuck.
import { jsonBytes } from '../../model/json.js';
import { keysOf } from '../../model/keys.js';
import { groupBy } from '../../model/lists.js';
import { pack } from '../../model/pack.js';
import { MOST_PAYLOAD_BYTES } from '../../model/payload.js';
import type { Schedule, Source } from '../../model/plan.js';
import { LEAST_COMPRESSED, storedBytes } from '../../payloads/compression.js';
import { StackError } from '../issues.js';
import type { Draft } from './draft.js';

/** An ID and attributes, which an instance has the most of, and one attribute that another block reads. */
const MEMBER_BYTES = { plain: 480, stored: 100, attribute: 40 };

/** While a member is being worked on, its arguments are held as recorded, as wanted and as on the way. */
const COPIES = 3;

/** The outputs and the older accounts that travel with a record. */
const ACCOUNT_BYTES = 256 * 1024;

/** Temporal terminates a workflow at 50 MiB or 51,200 events. The rest is kept for retries and for a rollback. */
const HISTORY = { bytes: 30 * 1024 * 1024, children: 3500 };

interface BlockSize {
  address: string;
  members: number;
  /** Of the arguments. What members share is held once. */
  plain: number;
  stored: number;
}

/**
 * @param submissionBytes What the stack itself takes up. It shares a payload with the record in the next operation.
 * @throws StackError
 */
export function checkFit(schedule: Schedule, drafts: Draft[], submissionBytes: number): void {
  const refuseUnless = (fits: boolean, message: string): void => {
    if (!fits) throw StackError.at([], message);
  };
  refuseUnless(
    jsonBytes(schedule.blocks) + jsonBytes(schedule.outputs) <= MOST_PAYLOAD_BYTES,
    'the plan is over the limit of 2 MiB: each block holds the whole of every variable that it reads',
  );
  refuseUnless(
    storedBytes(schedule) <= MOST_PAYLOAD_BYTES,
    'the plan is over the limit of 2 MiB: shorten what differs between members, or split the stack',
  );

  const blocks = groupBy(drafts, ({ address }) => address).map(sizeOfBlock);
  const recordBytes = (measure: 'plain' | 'stored'): number =>
    sum(blocks.map((block) => block[measure] + block.members * MEMBER_BYTES[measure])) +
    (COPIES - 1) * Math.max(0, ...blocks.map((block) => block[measure]));
  const companionBytes = Math.max(submissionBytes, ACCOUNT_BYTES) + storedBytes(schedule.outputs);
  refuseUnless(
    recordBytes('plain') <= MOST_PAYLOAD_BYTES && recordBytes('stored') + companionBytes <= MOST_PAYLOAD_BYTES,
    'the record would be over the limit of 2 MiB: shorten the stack and what differs between members, or split it',
  );

  const children = childBytes(schedule, drafts, blocks);
  refuseUnless(
    children.length <= HISTORY.children && sum(children) <= HISTORY.bytes,
    "this apply is over the limit of an operation's history: raise rollout.batch_size, have fewer blocks read all of a large one, or split the stack",
  );
}

function sizeOfBlock(drafts: [Draft, ...Draft[]]): BlockSize {
  const args = pack(drafts.map(({ desired, member }) => desired?.args ?? member?.args ?? {}));
  return { address: drafts[0].address, members: drafts.length, plain: jsonBytes(args), stored: storedBytes(args) };
}

/** For each resource workflow that the apply starts, what its input and its result add to the operation's history. */
function childBytes({ blocks: scheduled, phases }: Schedule, drafts: Draft[], blocks: BlockSize[]): number[] {
  const ledgers = new Map(
    blocks.map(({ address, members, plain, stored }) => {
      const uncompressed = Math.min(LEAST_COMPRESSED.ofResource, plain + members * MEMBER_BYTES.plain);
      return [address, 2 * Math.max(uncompressed, stored + members * MEMBER_BYTES.stored)];
    }),
  );
  const sources = new Map(scheduled.map(({ address, source }) => [address, sourceBytes(source)]));
  const addresses = new Map(drafts.flatMap(({ address, member }) => (member ? [[member.id, address]] : [])));
  return phases.flatMap((phase) =>
    'converge' in phase
      ? Object.keys(phase.converge).map((address) => (ledgers.get(address) ?? 0) + (sources.get(address) ?? 0))
      : [...new Set(phase.remove.map((id) => addresses.get(id) ?? ''))].map((address) => ledgers.get(address) ?? 0),
  );
}

function sourceBytes(source: Source): number {
  const read = Object.values(source.reads).map(({ attributes, count }) => attributes.length * keysOf(count).length);
  // A list of IDs shrinks to less than half.
  return storedBytes(source) + (sum(read) * MEMBER_BYTES.attribute) / 2;
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}
