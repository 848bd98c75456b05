import { equal } from '../model/json.js';
import { indexById } from '../model/lists.js';
import { overlay, valueAt } from '../model/paths.js';
import { mayPass, type Problem } from '../model/problem.js';
import type { Presence, RemovalResult, Site, Subject } from '../model/work.js';
import type { Observation } from '../resources/kind.js';
import { naming, problemOf } from './answering.js';
import type { Ec2 } from './aws/ec2.js';
import { NOT_VISIBLE } from './aws/errors.js';
import type { Driver } from './driver.js';
import { driverOf } from './drivers/index.js';
import { forOneSlice } from './stepping.js';

const PRESENCE: Record<Observation['status'], Presence['state']> = {
  pending: 'present',
  ready: 'present',
  failed: 'present',
  deleting: 'going',
  gone: 'gone',
};

/** A member is `absent` only when two reads agree. A driver's own second read asks for it by ID, wherever EC2 allows. */
export async function checkPresence(ec2: Ec2, address: string, subjects: Subject[]): Promise<Presence[]> {
  const driver = driverOf(address);
  const observations = indexById(await driver.read(ec2, subjects));
  const missing = subjects.filter(({ id }) => !observations.has(id));
  if (driver.isOnlyListed && missing.length > 0) {
    for (const seen of await driver.read(ec2, missing)) observations.set(seen.id, seen);
  }
  return subjects.map(({ id }) => {
    const seen = observations.get(id);
    return { id, state: seen ? PRESENCE[seen.status] : 'absent' };
  });
}

/** Asks EC2 to delete members of a block. Those that it did not get to have no result. */
export async function remove(ec2: Ec2, site: Site, subjects: Subject[]): Promise<RemovalResult[]> {
  const driver = driverOf(site.address);
  const results: RemovalResult[] = [];

  const removeAll = async (batch: [Subject, ...Subject[]]): Promise<boolean> => {
    const [first, ...rest] = batch;
    try {
      const state = await (rest.length > 0 && driver.removeTogether
        ? driver.removeTogether(ec2, batch)
        : driver.remove(ec2, await asItStands(ec2, driver, first)));
      results.push(...batch.map(({ id }) => ({ id, state })));
      return true;
    } catch (error) {
      const met = problemOf(error);
      if (rest.length > 0 && !mayPass(met)) return removeApart(batch, met);
      const problem = rest.length > 0 ? met : await scrutinise(ec2, site, driver, first, met);
      results.push(...batch.map(({ id }): RemovalResult => ({ id, state: 'problem', problem })));
      return !mayPass(problem);
    }
  };

  /** One member that is not visible, or is protected, fails a whole call. EC2 usually says which. */
  const removeApart = async (batch: Subject[], met: Problem): Promise<boolean> => {
    const named = batch.filter(({ id }) => met.message.includes(id));
    if (named.length === batch.length && saysGone(driver, met)) {
      results.push(...batch.map(({ id }): RemovalResult => ({ id, state: 'problem', problem: met })));
      return true;
    }
    const suspects = new Set(
      named.length > 0 && named.length < batch.length ? named : batch.slice(0, batch.length / 2),
    );
    for (const [first, ...rest] of [batch.filter((subject) => !suspects.has(subject)), [...suspects]]) {
      if (first && !(await removeAll([first, ...rest]))) return false;
    }
    return true;
  };

  const isAlone = (subject: Subject): boolean => !driver.removeTogether || (driver.isRemovedAlone?.(subject) ?? false);
  const [first, ...rest] = subjects.filter((subject) => !isAlone(subject));
  if (first) await removeAll([first, ...rest]);
  await forOneSlice(site, subjects.filter(isAlone), (subject) => removeAll([subject]));
  return results;
}

/** Some drivers know what is ours by its arguments, and an update that was left half-way may have set the new ones. */
async function asItStands(ec2: Ec2, driver: Driver, subject: Subject): Promise<Subject> {
  const { paths = [], toward = {}, fresh = true } = subject.unfinished ?? {};
  if (fresh || driver.removeTogether) return subject;
  const updated = { ...subject, args: overlay(subject.args, toward, paths) };
  const [seen] = await driver.read(ec2, [updated]);
  const hasTakenEffect =
    seen && paths.every((path) => equal(valueAt(seen.args, path) ?? undefined, valueAt(toward, path)));
  return hasTakenEffect ? updated : subject;
}

/** Whether a "not found" is about the member itself, in EC2's words or by its driver's reads. */
function saysGone({ notFound }: Driver, { kind, code }: Problem): boolean {
  return kind === 'not-found' && (code === NOT_VISIBLE || (notFound?.test(code) ?? false));
}

async function scrutinise(ec2: Ec2, site: Site, driver: Driver, subject: Subject, met: Problem): Promise<Problem> {
  // The names would be lost if their lookup were postponed.
  if (met.kind === 'in-use') return naming(met, 'blocked by', driver.blockers?.(ec2.postponable(undefined), subject));
  const isAboutAnother = met.kind === 'not-found' && !saysGone(driver, met);
  // EC2 also denies what is already gone: a policy's conditions no longer match, or an address has a new owner.
  if (!isAboutAnother && met.kind !== 'denied' && met.kind !== 'identity') return met;
  try {
    const [presence] = await checkPresence(ec2, site.address, [subject]);
    if (presence?.state === 'absent' || presence?.state === 'gone') return { ...met, kind: 'not-found' };
    // What is on its way out has not gone yet, and EC2 soon catches up with whatever else it did not find.
    return { ...met, kind: isAboutAnother || presence?.state === 'going' ? 'passing' : 'denied' };
  } catch (error) {
    const unread = problemOf(error);
    return mayPass(unread) || isAboutAnother ? unproven(unread) : met;
  }
}

/** A read that fails proves nothing, whatever it did not find. */
function unproven(problem: Problem): Problem {
  return problem.kind === 'not-found' ? { ...problem, kind: 'passing' } : problem;
}
