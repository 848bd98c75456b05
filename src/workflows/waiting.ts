// Holdfast never lets Temporal cancel its code. A cancel is a fact that each wait looks at, so no exception can come
// between a call and the recording of its result.
import { CancellationScope, condition, sleep } from '@temporalio/workflow';
import { type Answer, mayPass, type Problem } from '../model/problem.js';
import { formatDuration, type Profile } from '../model/profile.js';
import type { Wait } from '../model/protocol.js';
import { summaryOf } from './ui/markdown.js';
import { waitInWords } from './ui/words.js';

/** Runs the body of a workflow out of reach of cancellation, and gives it a way to ask whether one was requested. */
export function shielded<T>(body: (isCancelled: () => boolean) => Promise<T>): Promise<T> {
  const root = CancellationScope.current();
  return CancellationScope.nonCancellable(() => body(() => root.consideredCancelled));
}

/** Makes sure that conditions on the time are looked at again when it comes. */
export function wakeAt(time: number, summary: string): void {
  if (time > Date.now()) void sleep(time - Date.now(), { summary });
}

export function retryDelay(profile: Profile, tries: number, problem?: Problem): number {
  const backoff = Math.min(profile.longestRetryMs, profile.firstRetryMs * 2 ** Math.min(tries, 30));
  // The jitter keeps blocks that were refused together from coming back together.
  return Math.ceil(problem?.retryAfterMs ?? backoff * (0.75 + Math.random() / 4));
}

/** The pause grows with the wait, so that reads are few and add about a sixteenth to it at worst. */
export function pollDelay(profile: Profile, since: number): number {
  return Math.ceil(Math.min(profile.longestPollMs, Math.max(profile.firstPollMs, (Date.now() - since) / 16)));
}

/** One line of work that waits, and can say what for. Each of its waits ends early once `isOver`. */
export class Waiter {
  wait?: Wait;

  constructor(
    private readonly profile: Profile,
    readonly isOver: () => boolean,
  ) {}

  async pause(ms: number, { code, message }: Wait, wakesEarly = (): boolean => false): Promise<void> {
    this.wait = { code, message, nextTryAt: Date.now() + ms };
    if (this.isOver() || ms <= 0) return;
    await condition(() => this.isOver() || wakesEarly(), ms, {
      summary: summaryOf(`${waitInWords(code)}, next try in ${formatDuration(ms)}`),
    });
  }

  async idleUntil(hasNews: () => boolean): Promise<void> {
    this.wait = undefined;
    await condition(() => this.isOver() || hasNews());
  }

  /** For a read, which may be left behind. Undefined if it was. */
  async unlessOver<T>(read: Promise<T>): Promise<T | undefined> {
    let isSettled = false;
    const settle = (): void => {
      isSettled = true;
    };
    read.then(settle, settle);
    await condition(() => isSettled || this.isOver());
    return isSettled ? read : undefined;
  }

  /** Repeats a read for as long as its problem may pass. Undefined if the wait was over first. */
  async persist<T>(read: () => Promise<Answer<T>>, isPassing = mayPass): Promise<Answer<T> | undefined> {
    for (let tries = 0; !this.isOver(); tries++) {
      const answer = await this.unlessOver(read());
      if (!answer) break;
      if (answer.ok || !isPassing(answer.problem)) {
        this.wait = undefined;
        return answer;
      }
      await this.pause(retryDelay(this.profile, tries, answer.problem), answer.problem);
    }
    return undefined;
  }
}
