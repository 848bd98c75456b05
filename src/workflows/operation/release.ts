import { uniq } from 'es-toolkit';
import { isUnresolved, membersOf } from '../../model/record.js';
import { holderTag, OwnerTag } from '../../model/tags.js';
import { recordedMembers } from '../../model/takeover.js';
import type { Ownership } from '../../model/work.js';
import { markReleased } from '../../record/operations.js';
import type { Call } from '../calls.js';
import { recallMissing } from '../late-calls.js';
import { mayPassAtOutset } from '../planning.js';
import { sweep } from '../teardown.js';
import type { Operation } from './state.js';
import { disownHosted, noteTransfers, untagAll } from './tagging.js';

/** Takes Holdfast's tags off and empties the record. It changes no member. */
export async function release(operation: Operation): Promise<void> {
  const { executor, record, waiter, shouldStop } = operation;
  const { holder } = record;
  let hasTags = false;
  if (record.header.target) {
    await recallMissing(executor, shouldStop);
    const read: Call<Ownership> = (a) => a.readOwnership(executor.site(), holder, recordedMembers(record.snapshot));
    const ownership = operation.require(await waiter.persist('check what is ours', read, mayPassAtOutset));
    // A record that has recovered this life elsewhere goes by the very same tags.
    hasTags = ownership?.foreign.every(({ isRecovered }) => !isRecovered) ?? false;
    if (hasTags) operation.fail(await sweep(executor, shouldStop));
  }
  if (shouldStop()) return operation.fail(operation.interruption);
  const blocks = Object.entries(record.snapshot.blocks);
  const [unsettled] =
    blocks.find(([, block]) => block.intents.some(isUnresolved) || membersOf(block).some(({ stray }) => stray)) ?? [];
  if (unsettled && hasTags) {
    const message = `${unsettled} has something that is still being looked for or deleted, which a release would lose track of`;
    return operation.failOn({ code: 'Unresolved', message });
  }

  // A record whose tags are half gone serves nobody, so from here on a cancel does not stop it.
  operation.enter('untagging');
  const known = recordedMembers(record.snapshot);
  const untagging = { tag: OwnerTag.stackId, values: uniq([holder.stackId, holderTag(holder)]), known, holder };
  if (hasTags && !(await untagAll(operation, untagging, 'release again')))
    return operation.failOn({ code: 'CannotUntag', message: 'the record was kept' });
  if (hasTags) await disownHosted(operation, known);
  for (const [address] of blocks.filter(([, { unanswered }]) => unanswered))
    operation.warnings.push(
      `${address} had a call that went unanswered and may still land. Nothing watches for it now`,
    );
  markReleased(record);
  noteTransfers(operation, known, 'released');
}
