import { condition } from '@temporalio/workflow';
import { type Failure, mayPass } from '../model/problem.js';
import { membersOf } from '../model/record.js';
import type { Survey } from '../model/takeover.js';
import { ask } from './calls.js';
import type { Estate } from './estate.js';
import { retryDelay } from './waiting.js';

/** A clean-up must not wait long for tags that cannot be read. The record is then taken at its word. */
const TRIES = 3;

/**
 * An apply can wait for a day, and its stack can be recovered into another record meanwhile. What it made is then that
 * record's, and neither a rollback nor a sweep may delete it.
 */
export async function checkOwnership(estate: Estate, shouldStop: () => boolean): Promise<Failure | undefined> {
  const {
    profile,
    header: { stackId, claim },
  } = estate;
  for (let tries = 0; tries < TRIES && !shouldStop(); tries++) {
    const answer = await ask(profile, 'check what is ours', (a) =>
      a.readOwnership(estate.site(''), { stackId, claim }, recordedMembers(estate)),
    );
    if (answer.ok) return answer.value.foreign.some(({ isRecovered }) => isRecovered) ? RECOVERED_ELSEWHERE : undefined;
    if (!mayPass(answer.problem)) break;
    await condition(shouldStop, retryDelay(profile, tries, answer.problem), {
      summary: 'until the tags are read again',
    });
  }
  return undefined;
}

const RECOVERED_ELSEWHERE: Failure = {
  kind: 'failed',
  code: 'OwnedElsewhere',
  message: 'the stack was found to have been recovered into another record, so nothing was deleted. Release it here',
};

export function recordedMembers({ record }: Estate): Survey['taken'] {
  return Object.entries(record.blocks).map(([address, block]) => ({
    address,
    members: membersOf(block).map(({ key, id }) => ({ key, id })),
  }));
}
