import { jsonBytes } from '../../model/json.js';
import { groupBy } from '../../model/lists.js';
import { pack } from '../../model/pack.js';
import type { Schedule } from '../../model/plan.js';
import { StackError } from '../issues.js';
import type { Draft } from './draft.js';

/** Temporal's limit on a payload is 2 MiB, and a workflow that goes past it is stuck. */
const MOST_BYTES = 1.9 * 1024 * 1024;

/** An ID and attributes, which an instance has the most of. */
const BYTES_PER_MEMBER = 480;

/** While a member is being worked on, its arguments are held as recorded, as wanted and as on the way. */
const COPIES = 3;

/**
 * Refuses, before anything is made, a stack whose plan or ledger would not fit a payload. What members share is held
 * once, so that takes arguments that are both long and different for each.
 *
 * @throws StackError
 */
export function checkFit(schedule: Schedule, drafts: Draft[]): void {
  if (jsonBytes(schedule) > MOST_BYTES) {
    throw StackError.at(
      [],
      'the plan is over the limit of 2 MiB: each block holds the whole of every variable that it reads',
    );
  }
  const argumentBytes = groupBy(drafts, ({ address }) => address).map((block) =>
    jsonBytes(pack(block.map(({ desired, member }) => desired?.args ?? member?.args ?? {}))),
  );
  const recordBytes = drafts.length * BYTES_PER_MEMBER + argumentBytes.reduce((sum, bytes) => sum + bytes, 0);
  if (recordBytes + (COPIES - 1) * Math.max(0, ...argumentBytes) > MOST_BYTES) {
    throw StackError.at(
      [],
      'the record would be over the limit of 2 MiB: shorten what differs between members, or split the stack',
    );
  }
}
