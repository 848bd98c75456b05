// What becomes of a wave that loses members, or cannot get them all.

import { compareKeys, type Key } from '../../model/keys.js';
import { pack, unpack } from '../../model/pack.js';
import { differingPaths, isTagMap } from '../../model/paths.js';
import { describeProblem } from '../../model/problem.js';
import { retryDelay } from '../waiting.js';
import { launchedInWave, moveOn, stillNeeded } from './options.js';
import { subjectOf } from './remove.js';
import type { BlockRun } from './run.js';
import type { Converge, Launch, Moving, Obstacle } from './task.js';

/** One that an earlier operation launched has no launch here to go back to. The next plan replaces it. */
export function canRelaunch(run: BlockRun, { id, key, fresh }: Moving): boolean {
  return fresh && run.book.made.has(id) && run.optionsOf(key).length > 0;
}

export function isOverdue(run: BlockRun, { id }: Moving): boolean {
  return Date.now() >= (run.book.members.get(id)?.madeAt ?? Infinity) + run.profile.bootMs;
}

/** Gives up a new member that died or does not come up. Its key is launched again once it is known to be gone. */
export function lose(
  run: BlockRun,
  { id, key, from, to, paths, observed }: Omit<Moving, 'step' | 'fresh'>,
  cause: Obstacle,
): void {
  run.moving.delete(id);
  run.book.amend(id, { stray: describeProblem(cause) });
  run.queued.set(key, { key, fresh: true, from, to, paths, observed });
  run.noteObstacle({ ...cause, kind: 'no-room' });
  if (!run.at.isMakingDo) run.at.losses.push({ key, id, hasDied: true });
  else if (stillNeeded(run) <= 0) goWithout(run, [key]);
  // The time for launching another is up.
  else run.fail(cause, run.task.site.address, 'timed-out');
}

/** After a wait for capacity, which can last a day, the members that booted early may have been reclaimed since. */
export async function recount(run: BlockRun, job: Converge): Promise<void> {
  const booted = launchedInWave(run).filter(({ id }) => !run.moving.has(id));
  if (!run.at.hasWaited || booted.length === 0) return;
  const answer = await run.waiting(
    (waiter) =>
      waiter.persist(() =>
        run.ask('check that those which booted still run', (a) =>
          a.readPresence(run.task.site, pack(booted.map(subjectOf))),
        ),
      ),
    () => run.isCancelled() || Date.now() >= job.deadlineAt,
  );
  const dead = new Set(
    unpack(answer?.ok ? answer.value : pack([])).flatMap(({ id, state }) =>
      state === 'going' || state === 'gone' ? [id] : [],
    ),
  );
  const carried = new Map(unpack(job.orders.carried).map(({ key, observed }) => [key, observed]));
  for (const { id, key, args } of booted.filter((member) => dead.has(member.id))) {
    run.at.finished--;
    // It may share its next launch with members whose tags differ.
    const transition = {
      id,
      key,
      from: args,
      to: args,
      paths: Object.keys(args).filter(isTagMap),
      observed: carried.get(key) ?? {},
    };
    lose(run, transition, { code: 'Reclaimed', message: 'it was terminated while the others were waited for' });
  }
}

/** A gang that has lost a member, and finds no room for another, lets the rest go too: they would bill for nothing. */
export function disband(run: BlockRun, job: Converge, launch: Launch): void {
  const from = run.queued.get(launch.keys[0] ?? null)?.from;
  const members = launchedInWave(run);
  if (!job.block.capacity?.together || !from || members.length === 0 || stillNeeded(run) <= 0) return;
  const carried = new Map(unpack(job.orders.carried).map(({ key, observed }) => [key, observed]));
  for (const { id, key, args } of members) {
    const to = run.moving.get(id)?.to ?? args;
    if (!run.moving.delete(id)) run.at.finished--;
    run.book.amend(id, { stray: 'its gang lost a member, and there was no room for another' });
    run.queued.set(key, {
      key,
      fresh: true,
      from,
      to,
      paths: differingPaths(from, to),
      observed: carried.get(key) ?? {},
    });
    run.at.losses.push({ key, id });
  }
  run.at.losses.push(...launch.keys.splice(0).map((key) => ({ key })));
  launch.turn = 0;
}

/** Hands lost keys back to their launches, all at once so that a gang is whole. Returns the launches that got any. */
export function relaunch(run: BlockRun, job: Converge): Launch[] {
  const lost = new Map(run.at.losses.splice(0).map(({ key, hasDied }) => [key, hasDied]));
  return run.at.launches.filter((launch, at) => {
    const keys = run.wave?.launches[at]?.filter((key) => lost.has(key)) ?? [];
    launch.keys = [...launch.keys, ...keys].sort(compareKeys);
    if (keys.some((key) => lost.get(key))) noteDeaths(run, job, launch);
    return keys.length > 0;
  });
}

/** Once is bad luck. After that, an option whose instances die is as good as dry. */
function noteDeaths(run: BlockRun, job: Converge, launch: Launch): void {
  launch.deaths = (launch.deaths ?? 0) + 1;
  if (launch.deaths === 1) return;
  moveOn(run, job, launch);
  launch.restsUntil = Date.now() + retryDelay(run.profile, launch.deaths - 2);
}

/** At its timeout, a wave that has its minimum stops launching. Those that are booting have until the deadline. */
export function makeDo(run: BlockRun, job: Converge): void {
  if (stillNeeded(run) > 0) return;
  goWithout(run, run.wave?.launches.flat().filter((key) => run.queued.has(key)) ?? []);
  Object.assign(run.at, { isMakingDo: true, launches: [], losses: [] });
  run.limitTo(job.deadlineAt);
}

function goWithout(run: BlockRun, keys: Key[]): void {
  if (keys.length === 0) return;
  for (const key of keys) run.queued.delete(key);
  run.at.wanted -= keys.length;
  const { shortfall } = run.book;
  const reason = shortfall?.reason ?? (run.at.obstacle ? describeProblem(run.at.obstacle) : 'the time ran out');
  run.book.shortfall = { keys: [...(shortfall?.keys ?? []), ...keys].sort(compareKeys), reason };
}
