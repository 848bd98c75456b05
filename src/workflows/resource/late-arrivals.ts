// A wait for capacity can last a day, and the stack's sweeps pause meanwhile. So a block does its own.
import { condition } from '@temporalio/workflow';
import type { Intent } from '../../model/record.js';
import { pollDelay } from '../waiting.js';
import type { BlockRun } from './run.js';
import type { Converge } from './task.js';

/** Keeps an attempt that may have left a request waiting on the list of those to be called off. */
export function noteRefused(run: BlockRun, job: Converge, { attempt, args }: Intent): void {
  const name = `${job.attempts}refused`;
  let intent = run.book.intents.find((other) => other.attempt === name);
  if (!intent) {
    intent = { attempt: name, keys: [], args, sentAt: 0, unanswered: 0 };
    run.book.intents.push(intent);
  }
  intent.sentAt = Date.now();
  intent.refused = [...(intent.refused ?? []), { attempt, at: intent.sentAt }];
}

/** Looks once for each of these intents, and records what they have made as strays. */
export async function lookForLateArrivals(run: BlockRun, intents: Intent[]): Promise<void> {
  const { site, traits } = run.task;
  for (const intent of intents) {
    const oldest = Date.now() - run.profile.sweepMs;
    const answer = await run.ask('look for late arrivals', (a) => a.sweepIntent(site, intent));
    if (answer.ok) run.book.noteLook(intent.attempt, { arrivals: answer.value, oldest }, traits.repeatGuard);
  }
}

/** Goes on looking for every intent that no launch is waiting on, at once when there is a new one. */
export async function watchForLateArrivals(run: BlockRun, isOver: () => boolean): Promise<void> {
  const abandoned = (): Intent[] =>
    run.book.intents.filter(({ attempt }) => !run.at.launches.some((launch) => launch.attempt === attempt));
  const news = (): string =>
    abandoned()
      .map(({ attempt, refused }) => refused?.at(-1)?.attempt ?? attempt)
      .join();
  for (;;) {
    await condition(() => isOver() || abandoned().length > 0);
    if (isOver()) return;
    const [intents, known] = [abandoned(), news()];
    await lookForLateArrivals(run, intents);
    const pauseMs = 4 * pollDelay(run.profile, Math.max(...intents.map(({ sentAt }) => sentAt)));
    await condition(() => isOver() || news() !== known, pauseMs, { summary: 'until the next look for late arrivals' });
  }
}
