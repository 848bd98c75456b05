// A wait for capacity can last a day, and the stack's sweeps pause meanwhile. So a block does its own.

import type { Intent } from '../../model/record.js';
import { noteSweep } from '../../record/intents.js';
import { ask } from '../calls.js';
import { pollDelay, Waiter } from '../waiting.js';
import type { BatchState } from './checkpoint.js';
import type { BlockRun } from './run.js';

/** Searches once for each of these intents, and records what they have made as strays. */
export async function searchForLateArrivals(
  { site, traits, profile, block }: BlockRun,
  intents: Intent[],
): Promise<void> {
  for (const intent of intents) {
    const oldest = Date.now() - profile.sweepMs;
    const answer = await ask(profile, 'look for late arrivals', (a) => a.sweepIntent(site, intent));
    if (answer.ok) noteSweep(block, intent.attempt, { arrivals: answer.value, oldest }, traits.ifUnanswered);
  }
}

/** Goes on searching for every intent that no launch is waiting on, at once when there is a new one. */
export async function watchForLateArrivals(
  run: BlockRun,
  { launches }: BatchState,
  isOver: () => boolean,
): Promise<void> {
  const abandoned = (): Intent[] =>
    run.block.intents.filter(({ attempt }) => !launches.some((launch) => launch.attempt === attempt));
  const news = (): string => String(abandoned().map(({ attempt, refused }) => refused?.at(-1)?.attempt ?? attempt));
  const waiter = new Waiter(run.profile, isOver);
  while (await waiter.idleUntil(() => abandoned().length > 0)) {
    const [intents, known] = [abandoned(), news()];
    await searchForLateArrivals(run, intents);
    const pauseMs = 4 * pollDelay(run.profile, Math.max(...intents.map(({ sentAt }) => sentAt)));
    await waiter.pause(pauseMs, { code: 'sweeping', message: '' }, () => news() !== known);
  }
}
