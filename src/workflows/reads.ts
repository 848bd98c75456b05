// Short workflows that change nothing, and create no stack.
import { ApplicationFailure, defineQuery, setHandler } from '@temporalio/workflow';
import type { Plan } from '../model/plan.js';
import { describeProblem } from '../model/problem.js';
import { Message, type OperationProgress, Refusal, type Submission } from '../model/protocol.js';
import { emptyRecord } from '../model/record.js';
import { admit, patiently } from './calls.js';
import { makeSchedule } from './planning.js';
import { shielded, Waiter, wakeAt } from './waiting.js';

/** Proves that a worker is there, which Temporal's list of pollers does not, and tells the server's time. */
export async function holdfastPing(): Promise<number> {
  return Date.now();
}

export function holdfastPlan(name: string, submission: Submission): Promise<Plan> {
  return shielded(async (isCancelled) => {
    let waiter: Waiter | undefined;
    setHandler(defineQuery<OperationProgress>(Message.progress), () => ({
      phase: 'planning',
      wait: waiter?.wait,
      blocks: [],
      active: [],
    }));

    const { settings, deadlineMs } = await admit(name, submission);
    const { profile } = settings;
    const state = await patiently(profile, "read the stack's record").readStackState(name);
    if (state?.running) {
      const { operation, requestId } = state.running;
      throw ApplicationFailure.nonRetryable(
        `${name} is busy with ${operation} ${requestId}`,
        Refusal.busy,
        state.running,
      );
    }

    const until = Date.now() + deadlineMs;
    wakeAt(until, 'deadline');
    waiter = new Waiter(profile, () => isCancelled() || Date.now() >= until);
    const answer = await makeSchedule(waiter, {
      submission,
      record: state?.record ?? emptyRecord(name, ''),
      profile,
      deadlineMs,
    });
    if (answer?.ok) return answer.value.plan;
    const problem = answer?.problem ?? waiter.wait ?? { code: 'Stopped', message: 'the plan was not finished' };
    throw ApplicationFailure.nonRetryable(describeProblem(problem), Refusal.planFailed, problem.code);
  });
}
