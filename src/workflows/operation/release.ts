import { unique } from '../../model/lists.js';
import { isUnresolved, membersOf } from '../../model/record.js';
import { holderTag, OwnerTag } from '../../model/tags.js';
import { ask } from '../calls.js';
import { recallMissing } from '../late-calls.js';
import { recordedMembers } from '../ownership.js';
import { mayPassAtOutset } from '../planning.js';
import { sweep } from '../teardown.js';
import type { Operation } from './state.js';
import { noteTransfers, untagAll } from './tagging.js';

/** Takes Holdfast's tags off and empties the record. It changes no member. */
export async function release(operation: Operation): Promise<void> {
  const { estate, waiter } = operation;
  const { profile, header } = estate;
  const holder = { stackId: header.stackId, claim: header.claim };
  let hasTags = false;
  if (header.target) {
    await recallMissing(estate, operation.shouldStop);
    const answer = await waiter.persist(
      () =>
        ask(profile, 'check what is ours', (a) => a.readOwnership(estate.site(''), holder, recordedMembers(estate))),
      mayPassAtOutset,
    );
    if (answer?.ok === false) return operation.failOn(answer.problem);
    // A record that has recovered this life elsewhere goes by the very same tags.
    hasTags = !answer?.value.foreign.some(({ isRecovered }) => isRecovered);
    if (hasTags) operation.fail(await sweep(estate, operation.shouldStop));
  }
  if (operation.shouldStop()) return operation.fail(operation.interruption);
  const blocks = Object.entries(estate.record.blocks);
  const [unsettled] =
    blocks.find(([, block]) => block.intents.some(isUnresolved) || membersOf(block).some(({ stray }) => stray)) ?? [];
  if (unsettled && hasTags) {
    return operation.failOn({
      code: 'Unresolved',
      message: `${unsettled} has something that is still being looked for or deleted, which a release would lose track of`,
    });
  }
  const known = recordedMembers(estate);
  // A record whose tags are half gone serves nobody, so from here on a cancel does not stop it.
  operation.enter('untagging');
  const untagging = { tag: OwnerTag.stackId, values: unique([holder.stackId, holderTag(holder)]), known, holder };
  if (hasTags && !(await untagAll(operation, untagging, 'release again'))) {
    return operation.failOn({ code: 'CannotUntag', message: 'the record was kept' });
  }
  for (const [address, { unanswered }] of blocks) {
    if (unanswered)
      operation.warnings.push(
        `${address} had a call that went unanswered and may still land. Nothing watches for it now`,
      );
    estate.write(address, (book) => {
      for (const list of [book.members, book.unanswered, book.missing]) list.clear();
      book.intents.length = 0;
    });
  }
  estate.header = { ...header, ttl: undefined, outputs: undefined, destroyed: true, released: true };
  noteTransfers(operation, known, 'released');
}
