// Holdfast's own tags, on resources that it did not make with them.

import type { Activities } from '../../activities/index.js';
import { type Answer, describeProblem } from '../../model/problem.js';
import type { Survey } from '../../model/takeover.js';
import { recordedMembers } from '../../model/takeover.js';
import type { Site, Untagging } from '../../model/work.js';
import { pollDelay, Waiter, wakeAt } from '../waiting.js';
import type { Operation } from './state.js';

/** Returns whether a read has shown that no such tag is left. */
export async function untagAll(operation: Operation, first: Untagging, remedy: string): Promise<boolean> {
  let { known } = first;
  const obstacle = await untilNoneLeft(operation, "take Holdfast's tags off", async (activities, site) => {
    const answer = await activities.removeOwnerTags(site, { ...first, known });
    if (answer.ok && first.values.length > 0) known = [];
    return answer;
  });
  if (obstacle)
    operation.attention.push(`Some resources still carry Holdfast's tags (${obstacle}). To take them off, ${remedy}`);
  return !obstacle;
}

/** Marks the members as this record's, so that any other record of the same life keeps off them. */
export async function claimAll(operation: Operation): Promise<void> {
  const { holder, snapshot } = operation.record;
  operation.enter('tagging');
  const obstacle = await untilNoneLeft(operation, 'mark the members as recovered', (activities, site) =>
    activities.claimMembers(site, holder, recordedMembers(snapshot)),
  );
  if (obstacle)
    operation.attention.push(
      `Its tags could not be updated (${obstacle}), so another record of it could still delete it. Recover again`,
    );
}

/** Repeats a pass until it finds nothing to do. Only time bounds this. Returns what stood in its way, if anything. */
async function untilNoneLeft(
  { executor, profile }: Operation,
  summary: string,
  pass: (activities: Activities, site: Site) => Promise<Answer<number>>,
): Promise<string | undefined> {
  const since = Date.now();
  wakeAt(since + profile.removalMs, 'time limit for changing tags');
  const waiter = new Waiter(profile, () => Date.now() >= since + profile.removalMs);
  for (;;) {
    const answer = await waiter.persist(summary, (a) => pass(a, executor.site()));
    if (!answer?.ok) return answer ? describeProblem(answer.problem) : 'the time ran out';
    if (answer.value === 0) return undefined;
    await waiter.pause(pollDelay(profile, since), { code: 'tagging', message: '' });
  }
}

export function noteTransfers(operation: Operation, blocks: Survey['taken'], reason: string): void {
  for (const { address, members } of blocks.filter((block) => block.members.length > 0)) {
    operation.transfers.push({ address, fate: 'kept', reason, members: members.map(({ key, id }) => ({ key, id })) });
  }
}
