import { indexById, inParallel } from '../model/lists.js';
import type { Args } from '../model/record.js';
import type { Site, StepResult, StepSubject } from '../model/work.js';
import { problemOf } from './answering.js';
import type { Ec2 } from './aws/ec2.js';
import { isPassingDeath } from './aws/errors.js';
import type { Action, Driver, Watch } from './driver.js';
import { driverOf } from './drivers/index.js';

/** Calls in flight for one activity. */
const LANES = 8;

/**
 * Works through as many of `items` as fit one slice of time, and stops at the first that `work` returns false for.
 * The workflow asks again for the rest, so that it can notice a cancel in between.
 */
export async function forOneSlice<T>(
  { profile }: Site,
  items: T[],
  work: (item: T) => Promise<boolean>,
): Promise<void> {
  let endsAt = Date.now() + profile.sliceMs;
  await inParallel(items, LANES, async (item) => {
    if (Date.now() < endsAt && !(await work(item))) endsAt = 0;
  });
}

/** Takes one step for the members of a block. Those that it did not get to have no result. */
export function takeStep(ec2: Ec2, site: Site, name: string, subjects: StepSubject[]): Promise<StepResult[]> {
  const driver = driverOf(site.address);
  const step = driver.steps.find((candidate) => candidate.name === name);
  if (!step) throw new Error(`This worker has no step "${name}" for ${site.address}`);
  return 'act' in step ? act(ec2, site, step, subjects) : watch(ec2, driver, step, subjects);
}

async function act(session: Ec2, site: Site, step: Action<Args>, subjects: StepSubject[]): Promise<StepResult[]> {
  const results: StepResult[] = [];
  await forOneSlice(site, subjects, async (subject) => {
    const ec2 = session.fork();
    try {
      const acted = await step.act(ec2, subject);
      results.push({ id: subject.id, state: 'done', wasDone: acted?.wasDone });
      return true;
    } catch (error) {
      const problem = problemOf(error);
      results.push({ id: subject.id, state: 'problem', problem, changedNothing: !ec2.changedSomething });
      return problem.kind === 'no-room';
    }
  });
  return results;
}

async function watch(ec2: Ec2, driver: Driver, step: Watch<Args>, subjects: StepSubject[]): Promise<StepResult[]> {
  const observations = indexById(
    await driver.read(
      ec2,
      subjects.map((subject) => ({ ...subject, args: subject.to })),
    ),
  );
  return subjects.map((subject): StepResult => {
    const { id } = subject;
    const seen = observations.get(id);
    if (!seen) {
      const problem = { kind: 'not-found', code: 'NotVisible', message: `EC2 does not show ${id}` } as const;
      return { id, state: 'problem', problem, changedNothing: true };
    }
    if (seen.status !== 'pending' && seen.status !== 'ready') {
      const code = seen.code ?? seen.status;
      return { id, state: 'dead', code, message: seen.message ?? '', mayPass: isPassingDeath(code) };
    }
    const verdict = step.until(seen, subject);
    return verdict.state === 'done'
      ? { id, ...verdict, seen: { attributes: seen.attributes, leaves: seen.leaves } }
      : { id, ...verdict, message: verdict.message ?? '' };
  });
}
