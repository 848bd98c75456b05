import { activityInfo, heartbeat, log } from '@temporalio/activity';
import type { Answer, Problem } from '../model/problem.js';
import { activityLimitMs, type Profile } from '../model/profile.js';
import { placeOf } from '../model/protocol.js';
import { withoutSecrets } from '../secrets/redact.js';
import { StackError } from '../stack/issues.js';
import { type Connections, wrongAccount } from './aws/connections.js';
import { Ec2 } from './aws/ec2.js';
import { ProblemError } from './aws/errors.js';
import { reportIdentityProblem } from './aws/report.js';
import { Lease } from './lease.js';

export async function withHeartbeat<T>(profile: Profile, work: () => Promise<T>): Promise<T> {
  const timer = setInterval(heartbeat, profile.heartbeatMs / 4);
  try {
    return await work();
  } finally {
    clearInterval(timer);
  }
}

export function problemOf(error: unknown): Problem {
  if (error instanceof ProblemError) return error.problem;
  if (error instanceof StackError)
    return { kind: 'invalid', code: 'InvalidStack', message: withoutSecrets(error).message };
  log.error('An activity failed unexpectedly', { error });
  return { kind: 'invalid', code: 'InternalFault', message: error instanceof Error ? error.message : String(error) };
}

/**
 * Runs the body of an activity that works on EC2, and turns what it throws into a value. It does not listen for
 * cancellation: a worker's shutdown signals that too, and would lose the replies to the calls in flight.
 *
 * @param place Without an account, the worker's own will do.
 */
export function answering<T>(
  connections: Connections,
  place: { target: { region: string; account?: string }; profile: Profile; runId?: string },
  work: (ec2: Ec2) => Promise<T>,
): Promise<Answer<T>> {
  const { target, profile } = place;
  const { stack = '' } = placeOf(activityInfo().workflowExecution?.workflowId);
  const endsAt = Date.now() + activityLimitMs(profile) - profile.callMs;
  return withHeartbeat(profile, async (): Promise<Answer<T>> => {
    let ec2: Ec2 | undefined;
    try {
      const connection = connections.to(target.region);
      const { client, account } = await connection.open(profile.callMs);
      if (target.account !== undefined && account !== target.account)
        throw connection.noticed(wrongAccount(account, target.account));
      ec2 = new Ec2({
        client,
        connection,
        target: { region: target.region, account },
        profile,
        stack,
        endsAt,
        confirmLease: new Lease(profile, place.runId).confirm,
      });
      return { ok: true, value: await work(ec2) };
    } catch (error) {
      const problem = problemOf(error);
      if (problem.kind === 'identity') reportIdentityProblem(target.region, problem);
      return { ok: false, problem: !ec2 && problem.kind === 'unknown' ? { ...problem, kind: 'passing' } : problem };
    }
  });
}

/** Adds the names that `lookUp` finds to a problem's message. They are a courtesy, so a failure to get them is not one. */
export async function naming(problem: Problem, lead: string, lookUp: Promise<string[]> | undefined): Promise<Problem> {
  const names = (await lookUp?.catch(() => undefined)) ?? [];
  const shown = names.length > 5 ? [...names.slice(0, 5), `${names.length - 5} more`] : names;
  return names.length > 0 ? { ...problem, message: `${problem.message} (${lead} ${shown.join(', ')})` } : problem;
}
