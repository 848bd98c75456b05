import { type Key, memberAddress } from '../../model/keys.js';
import { unique } from '../../model/lists.js';
import { pack, unpack } from '../../model/pack.js';
import { overlay } from '../../model/paths.js';
import { currentMembers, type Member, unfoundKeys } from '../../model/record.js';
import type { Wave } from '../../model/work.js';
import { settle } from './create.js';
import { makeDo, recount } from './losses.js';
import { removeMembers } from './remove.js';
import type { BlockRun } from './run.js';
import type { Converge } from './task.js';
import { workThrough } from './wave.js';

/** Makes and updates the members of a block, one wave after another. Returns whether it has to go on in a new run. */
export async function converge(run: BlockRun, job: Converge): Promise<boolean> {
  if (run.at.waves.length === 0) await prepare(run, job);
  for (let { wave } = run; wave; { wave } = run) {
    if (mayMakeDo(run, wave)) {
      await settleAll(run, job);
      await recount(run, job);
      makeDo(run, job);
    }
    if (run.isHalted) break;
    if (!run.at.isWaveBegun) {
      if (!(await retire(run, wave.removeFirst))) continue;
      begin(run, job, wave);
    }
    await workThrough(run, job);
    if (!run.hasFailed && !isLeft(run) && !run.at.isMakingDo) await recount(run, job);
    if (run.hasFailed || isLeft(run)) continue;
    run.limitTo(job.deadlineAt);
    if (!(await retire(run, wave.removeAfter))) continue;
    Object.assign(run.at, { wave: run.at.wave + 1, isWaveBegun: false, isMakingDo: undefined, hasWaited: undefined });
  }
  if (run.isStopped) await concede(run, job);
  return !run.isStopped && run.wave !== undefined;
}

function isLeft({ moving, at }: BlockRun): boolean {
  return moving.size + at.losses.length > 0 || at.launches.some(({ keys }) => keys.length > 0);
}

function mayMakeDo(run: BlockRun, { least }: Wave): boolean {
  const { isWaveBegun, isMakingDo } = run.at;
  return least !== undefined && isWaveBegun && !isMakingDo && run.isTimeUp && !run.hasFailed && !run.isCancelled();
}

async function settleAll(run: BlockRun, job: Converge): Promise<void> {
  await Promise.all(run.at.launches.map((launch) => settle(run, job, launch)));
}

/** For a run that has stopped: settles its open attempts, and writes down what it never made. */
async function concede(run: BlockRun, job: Converge): Promise<void> {
  const reason = run.failure?.message ?? '';
  await settleAll(run, job);
  const open = run.book.intents.filter(({ attempt }) => attempt.startsWith(job.attempts));
  const unresolved = new Set(open.flatMap(unfoundKeys));
  const keys = [...run.queued.values()]
    .filter(({ id, key }) => id === undefined && !unresolved.has(key))
    .map(({ key }) => key);
  if (keys.length > 0) run.book.neverMade.push({ keys, reason });
}

async function prepare(run: BlockRun, { block, orders, deadlineAt }: Converge): Promise<void> {
  run.limitTo(deadlineAt);
  const changing = new Set([...orders.update, ...orders.replace]);
  const members = currentMembers([...run.book.members.values()]).filter(({ key }) => changing.has(key));
  run.at.wanted = orders.create.length + members.length;
  const answer = await run.waiting(
    (waiter) =>
      waiter.persist(() => run.ask('work out the arguments', (a) => a.planBlock(block, orders, pack(members)))),
    () => run.isStopped,
  );
  if (!answer) return;
  if (!answer.ok) return run.fail(answer.problem);
  for (const transition of unpack(answer.value.transitions)) run.queued.set(transition.key, transition);
  run.at.waves = answer.value.waves;
  run.offer(answer.value.choices);
  if (answer.value.skipped.length > 0)
    run.book.skipped = unique([...(run.book.skipped ?? []), ...answer.value.skipped]);
  run.at.wanted = run.queued.size;
}

function begin(run: BlockRun, job: Converge, wave: Wave): void {
  const { timeouts } = run.task.ledger.block;
  const limitMs = (wave.launches.length > 0 ? timeouts.create : timeouts.update) ?? Infinity;
  run.limitTo(Math.min(job.deadlineAt, Date.now() + limitMs));
  run.at.isWaveBegun = true;
  run.at.obstacle = undefined;
  run.at.launches = wave.launches.map((keys) => ({ keys: [...keys], tries: 0, turn: 0, notOffered: 0 }));
  if (wave.least !== undefined && job.createBy !== undefined) run.limitTo(Math.min(job.deadlineAt, job.createBy));

  const { updates } = run.book;
  const { lasting } = job.orders;
  const number = updates.reduce((last, note) => Math.max(last, note.wave), -1) + 1;
  const interrupted = new Map(
    updates.flatMap((note, at) => (note.result === 'unfinished' && note.lasting === lasting ? [[note.id, at]] : [])),
  );
  for (const key of wave.updates) {
    const transition = run.queued.get(key);
    if (transition?.id === undefined) continue;
    const { id, to, observed } = transition;
    // An update that this one resumes may have got partway, so only its note knows what an undo goes back to.
    const note = interrupted.get(id) ?? updates.length;
    const { from: original = {}, paths = [] } = updates[note] ?? {};
    const from = overlay(transition.from, original, paths);
    updates[note] = { key, id, from, to, observed, paths, result: 'unfinished', wave: number, lasting };
    run.queued.delete(key);
    run.moving.set(id, { ...transition, id, step: 0, note });
  }
}

/** Deletes the resources that these keys had before this operation. That commits it. Returns whether they are gone. */
async function retire(run: BlockRun, keys: Key[]): Promise<boolean> {
  const { book } = run;
  const old = (): Member[] =>
    [...book.members.values()].filter(({ key, id, stray }) => keys.includes(key) && !stray && !book.made.has(id));
  if (old().length > 0 && !run.isHalted) {
    book.committed = true;
    await removeMembers(
      run,
      old().map(({ id }) => id),
      'it was replaced',
      () => run.isHalted,
    );
    for (const { id, key } of old()) {
      const stuck = book.stuck.get(id);
      if (stuck) run.fail({ code: 'CannotDelete', message: stuck.reason }, memberAddress(run.task.site.address, key));
    }
  }
  return old().length === 0;
}
