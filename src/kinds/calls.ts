import type { Profile } from '../model/profile.js';
import type { Target } from '../model/record.js';
import { notYet, ProblemError } from './errors.js';
import type { Provider } from './provider.js';

export interface CallContext {
  target: Target;
  profile: Profile;
  /** The stack that the calls are for. */
  stack: string;
  /** When the activity has to be over. */
  endsAt: number;
  /** Throws where a change must not be sent. */
  confirmLease(): Promise<void>;
  /** Fires at a cancel, a timeout or the worker's shutdown. Only slow changes heed it. */
  stop?: AbortSignal;
  /** Set for a create: it is not sent after this time, and should not hold an activity slot to wait for its turn. */
  createBy?: number;
  /** Set for work that its workflow asks for again if it is postponed. `begun` has the actions that have had a turn. */
  postponable?: { until: number; begun: Set<string> };
}

/**
 * The way by which a kind makes each of its calls. That is how Holdfast keeps a worker that woke up late from changing
 * anything, and knows after an error whether something may have changed.
 */
export class Calls {
  /** Whether a call has, or may have, changed something. */
  hasChanged = false;
  private readonly clients = new Map<Provider, Promise<unknown>>();

  constructor(readonly context: CallContext) {}

  /** With a `hasChanged` of its own. */
  fork(changes: Partial<CallContext> = {}): Calls {
    return new Calls({ ...this.context, ...changes });
  }

  /** What the methods of a kind are given. */
  async clientOf({ provider }: { provider?: Provider }): Promise<unknown> {
    if (!provider) return this;
    if (!this.clients.has(provider)) this.clients.set(provider, harmless(provider.connect(this)));
    return this.clients.get(provider);
  }

  /** Makes a call that changes nothing. The signal aborts it when its time is up. */
  async read<T>(call: (signal: AbortSignal) => Promise<T>): Promise<T> {
    return harmless(call(this.startClock()));
  }

  /** Sends a call that changes something, once. Unless it throws a refusal, it may have taken effect. */
  async change<T>(call: (signal: AbortSignal) => Promise<T>): Promise<T> {
    await this.context.confirmLease();
    const signal = this.startClock();
    return this.send(() => call(signal));
  }

  /** The same for a kind that `isSlow`. It has no time limit: the signal asks it to stop, and to say how far it got. */
  async changeSlowly<T>(call: (stop: AbortSignal) => Promise<T>): Promise<T> {
    const { stop = new AbortController().signal, confirmLease } = this.context;
    await confirmLease();
    this.startClock();
    if (stop.aborted) throw notYet('NotSent', 'it was called off');
    return this.send(() => call(stop));
  }

  private async send<T>(call: () => Promise<T>): Promise<T> {
    try {
      const answer = await call();
      this.hasChanged = true;
      return answer;
    } catch (error) {
      const failure = asProblem(error);
      this.hasChanged ||= failure.problem.kind === 'unknown';
      throw failure;
    }
  }

  private startClock(): AbortSignal {
    const { profile, endsAt, createBy = Infinity } = this.context;
    if (Date.now() >= createBy) throw notYet('DeadlinePassed', 'the time was up before the call could be sent');
    if (Date.now() + profile.callMs > endsAt) throw notYet('OutOfTime', 'calls are being answered slowly');
    return AbortSignal.timeout(profile.callMs);
  }
}

/** For work that changes nothing, so that with no answer it can simply be tried again. */
export async function harmless<T>(work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (error) {
    const failure = asProblem(error);
    throw failure.problem.kind === 'unknown' ? notYet(failure.problem.code, failure.problem.message) : failure;
  }
}

function asProblem(error: unknown): ProblemError {
  if (error instanceof ProblemError) return error;
  // That of `fetch` says nothing but in its cause.
  const messages =
    error instanceof Error ? [error, error.cause].flatMap((it) => (it instanceof Error ? it.message : [])) : [error];
  return new ProblemError('unknown', 'NoAnswer', messages.join(': '));
}
