import { groupBy, unique } from '../../model/lists.js';
import { overlay } from '../../model/paths.js';
import { describeProblem } from '../../model/problem.js';
import { advance } from './advance.js';
import { removeMembers } from './remove.js';
import type { BlockRun } from './run.js';
import type { Unwind } from './task.js';

/**
 * Deletes members and undoes updates, side by side, so that a slow restart does not keep anything else billing.
 * Returns whether it has to go on in a new run.
 */
export async function unwind(run: BlockRun, job: Unwind): Promise<boolean> {
  run.at.wanted = job.remove.length + job.undo.length;
  const doomed = job.remove.filter((id) => !run.book.stuck.has(id));
  await Promise.all([
    removeMembers(run, doomed, job.reason, () => run.isCancelled() || run.isYielding),
    restore(run, job),
  ]);
  return run.isYielding && !run.isCancelled() && run.at.finished < run.at.wanted;
}

/** The waves of the rollout, last first: going back takes no more members down at a time than going forward did. */
function undoWaves(run: BlockRun, job: Unwind): number[][] {
  return groupBy(job.undo, (at) => String(run.book.updates[at]?.wave)).reverse();
}

/** A wave that cannot be restored in time ends it: the next would only take more members down. */
async function restore(run: BlockRun, job: Unwind): Promise<void> {
  const waves = undoWaves(run, job);
  // A timeout that was too short for going forward must not leave a server stopped.
  const limitMs = Math.max(run.profile.removalMs, run.task.ledger.block.timeouts.update ?? 0);
  while (run.at.wave < waves.length && !run.isHalted) {
    if (!run.at.isWaveBegun) {
      run.at.isWaveBegun = true;
      run.limitTo(Date.now() + limitMs);
      for (const at of waves[run.at.wave] ?? []) reverse(run, at);
    }
    await advance(run, () => false);
    if (run.moving.size === 0) Object.assign(run.at, { wave: run.at.wave + 1, isWaveBegun: false, until: undefined });
  }
  if (!run.isTimeUp) return;
  const obstacle = run.at.obstacle ? describeProblem(run.at.obstacle) : 'the time ran out';
  for (const note of job.undo.flatMap((at) => run.book.updates[at] ?? [])) {
    if (note.result !== 'restored') note.obstacle ??= obstacle;
  }
}

function reverse(run: BlockRun, at: number): void {
  const note = run.book.updates[at];
  if (!note) return;
  const { key, id, paths, observed, from: to, undoFrom } = note;
  const from = overlay(to, note.to, paths);
  const was = run.book.members.get(id)?.unfinished;
  const toward = overlay(was?.toward ?? {}, from, paths);
  note.result = 'unfinished';
  run.book.amend(id, {
    args: to,
    unfinished: { fresh: false, ...was, paths: unique([...(was?.paths ?? []), ...paths]), toward, observed },
  });
  const step = undoFrom === undefined ? 0 : run.task.traits.steps.findIndex(({ name }) => name === undoFrom);
  run.moving.set(id, { key, id, fresh: false, from, to, paths, observed, step, note: at });
}
