import { workflowInfo } from '@temporalio/workflow';
import { chunks } from '../model/lists.js';
import { pack, unpack } from '../model/pack.js';
import type { Schedule } from '../model/plan.js';
import { type Answer, mayPass, type Problem } from '../model/problem.js';
import { type Member, membersOf, type Target } from '../model/record.js';
import type { PlanRequest } from '../model/work.js';
import { ownRunId } from './authority.js';
import { ask } from './calls.js';
import { subjectOf } from './resource/remove.js';
import { pollDelay, type Waiter } from './waiting.js';

/** Before anything has been done, the wrong credentials are worth saying at once rather than waiting out. */
export function mayPassAtOutset(problem: Problem): boolean {
  return mayPass(problem) && problem.kind !== 'identity';
}

/** Each try writes the stack and its record to the history, and Temporal terminates a workflow at 50 MiB. */
export function mayTryAgain(problem: Problem): boolean {
  return mayPassAtOutset(problem) && workflowInfo().historySize < 20 * 1024 * 1024;
}

/** Plans an apply. Undefined if the waiter's time ran out first. */
export async function makeSchedule(
  waiter: Waiter,
  initial: Omit<PlanRequest, 'provenGone'>,
): Promise<Answer<Schedule> | undefined> {
  const request: PlanRequest = { ...initial, provenGone: [] };
  for (;;) {
    const answer = await waiter.persist(
      () => ask(request.profile, 'read EC2 and plan', (a) => a.planApply(request)),
      mayTryAgain,
    );
    if (!answer?.ok) return answer;
    if ('schedule' in answer.value)
      return { ok: true, value: { ...answer.value.schedule, unseen: request.provenGone } };
    const { absent, target, lookups } = answer.value;
    request.lookups = lookups;
    request.provenGone = [...request.provenGone, ...(await awaitProof(waiter, request, target, new Set(absent)))];
  }
}

/**
 * A member that a read leaves out is made again only if the absence lasts: over the whole lookup window, and until it
 * is too old for lag to explain it. Returns the IDs for which it did.
 */
async function awaitProof(
  waiter: Waiter,
  { record, profile }: PlanRequest,
  target: Target,
  absent: Set<string>,
): Promise<string[]> {
  const since = Date.now();
  const proven: string[] = [];
  const blocks = Object.entries(record.blocks).map(([address, block]) => ({
    address,
    members: membersOf(block).filter(({ id }) => absent.has(id)),
  }));

  const lookAgain = async (address: string, members: Member[]): Promise<void> => {
    const askedAt = Date.now();
    const read = ask(profile, `look again for ${address}`, (a) =>
      a.readPresence({ target, profile, address, runId: ownRunId() }, pack(members.map(subjectOf))),
    );
    const answer = await waiter.unlessOver(read);
    for (const [at, { id, state }] of (answer?.ok ? unpack(answer.value) : []).entries()) {
      const provenAt = Math.max(since + profile.lookupWindowMs, (members[at]?.madeAt ?? 0) + profile.consistencyMs);
      if (state === 'absent' && askedAt < provenAt) continue;
      absent.delete(id);
      if (state !== 'present') proven.push(id);
    }
  };
  while (absent.size > 0 && !waiter.isOver()) {
    const message = `EC2 does not show ${[...absent][0]}${absent.size > 1 ? ` and ${absent.size - 1} more` : ''}; waiting to see whether that lasts`;
    await waiter.pause(2 * pollDelay(profile, since), { code: 'NotVisible', message });
    await Promise.all(
      blocks.flatMap(({ address, members }) =>
        chunks(
          members.filter(({ id }) => absent.has(id)),
          500,
        ).map((batch) => lookAgain(address, batch)),
      ),
    );
  }
  return proven;
}
