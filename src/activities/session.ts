import { activityInfo, cancellationSignal, heartbeat } from '@temporalio/activity';
import { uniq } from 'es-toolkit';
import { Calls, harmless } from '../kinds/calls.js';
import type { Catalog } from '../kinds/catalog.js';
import type { Kind, LookupKind, Planned } from '../kinds/kind.js';
import { Answers } from '../kinds/pending.js';
import type { Provider, Tagging } from '../kinds/provider.js';
import { UNKNOWN } from '../language/plain.js';
import type { Answer } from '../model/problem.js';
import type { Profile } from '../model/profile.js';
import { placeOf } from '../model/protocol.js';
import type { Target } from '../model/record.js';
import type { AskProvider } from '../planner/hosted.js';
import { Lease } from './lease.js';
import { problemOf, reportIdentityProblem } from './problems.js';

export type Kinds = Catalog<Kind, LookupKind>;

/** What one activity works with. */
export class Session {
  private readonly plans = new Answers<Planned>();

  constructor(
    readonly kinds: Kinds,
    readonly calls: Calls,
  ) {}

  /** Has a hosted kind's provider plan one member, once for the activity. */
  readonly ask: AskProvider = ({ type, hosted }, proposal) => {
    const kind = this.kinds.kindOf(`${type}.any`, hosted?.release);
    const question = JSON.stringify([type, proposal], (_key, value) => (value === UNKNOWN ? { '?': '?' } : value));
    return this.plans.to(question, async () => {
      if (!kind.plan) throw new Error(`${type} is hosted, and has no plan`);
      return kind.plan(await this.calls.clientOf(kind), proposal);
    });
  };

  get target(): Target {
    return this.calls.context.target;
  }

  /** Those that can hold something of the stack. One that is tied to no account keeps away from those that need one. */
  get providers(): Provider[] {
    return providersOf(this.kinds.kinds).filter(({ identify }) => !identify || this.target.account !== NO_ACCOUNT);
  }

  /** Runs `work` for each provider that has tags. */
  async eachTagging<T>(work: (tagging: Tagging, provider: Provider) => Promise<T[]>): Promise<T[]> {
    const results = this.providers.map(async (provider) =>
      provider.tagging ? work(provider.tagging(await this.calls.clientOf({ provider })), provider) : [],
    );
    return (await Promise.all(results)).flat();
  }
}

/** That of a stack which has no kind that lives in one. */
export const NO_ACCOUNT = '';

export function providersOf(kinds: readonly { provider?: Provider }[]): Provider[] {
  return uniq(kinds.flatMap(({ provider }) => provider ?? []));
}

/** As messages call what holds the resources of a kind. */
export function serviceOf({ provider, type }: Kind): string {
  return provider?.name ?? `the service of ${type}`;
}

export interface Place {
  /** Without an account, it is the one that `identify` gives. */
  target: { region: string; account?: string };
  identify?(): Promise<string>;
  profile: Profile;
  runId?: string;
}

/**
 * Runs the body of an activity that calls kinds, and turns what it throws into a value. Only a slow change listens
 * for cancellation: a worker's shutdown signals that too, and would lose the replies to the calls in flight.
 */
export function answering<T>(kinds: Kinds, place: Place, work: (session: Session) => Promise<T>): Promise<Answer<T>> {
  const { target, profile, runId, identify = async (): Promise<string> => NO_ACCOUNT } = place;
  const { stack = '' } = placeOf(activityInfo().workflowExecution?.workflowId);
  const endsAt = Date.now() + activityInfo().startToCloseTimeoutMs - profile.callMs;
  return withHeartbeat(profile, async (): Promise<Answer<T>> => {
    try {
      const account = target.account ?? (await harmless(identify()));
      const confirmLease = new Lease(profile, runId).confirm;
      const calls = new Calls({
        target: { ...target, account },
        profile,
        stack,
        endsAt,
        confirmLease,
        stop: cancellationSignal(),
      });
      return { ok: true, value: await work(new Session(kinds, calls)) };
    } catch (error) {
      const problem = problemOf(error);
      if (problem.kind === 'identity') reportIdentityProblem(target.region, problem);
      return { ok: false, problem };
    }
  });
}

export async function withHeartbeat<T>(profile: Profile, work: () => Promise<T>): Promise<T> {
  const timer = setInterval(heartbeat, profile.heartbeatMs / 4);
  try {
    return await work();
  } finally {
    clearInterval(timer);
  }
}
