import type { UpdateNote } from '../../model/ledger.js';
import { groupBy } from '../../model/lists.js';
import { overlay } from '../../model/paths.js';
import { describeProblem } from '../../model/problem.js';
import { advance } from './advance.js';
import { removeMembers } from './remove.js';
import type { BlockRun } from './run.js';
import type { Unwind } from './task.js';

/** Deletes members and undoes updates, side by side, so that a slow restart does not keep anything else billing. */
export async function unwind(run: BlockRun, job: Unwind): Promise<void> {
  const { timeouts } = run.task.ledger.block;
  run.at.wanted = job.remove.length + job.undo.length;
  if (run.at.until === undefined) {
    const limits = [job.remove.length > 0 ? timeouts.delete : 0, job.undo.length > 0 ? timeouts.update : 0];
    const [removalMs = run.profile.removalMs, waveMs = run.profile.removalMs] = limits;
    run.limitTo(Date.now() + Math.max(removalMs, waveMs * undoWaves(run, job).length));
  }
  const doomed = job.remove.filter((id) => !run.book.stuck.has(id));
  await Promise.all([removeMembers(run, doomed, job.reason), restore(run, job)]);
}

/** The waves of the rollout, last first: going back takes no more members down at a time than going forward did. */
function undoWaves(run: BlockRun, job: Unwind): number[][] {
  return groupBy(job.undo, (at) => String(run.book.updates[at]?.wave)).reverse();
}

async function restore(run: BlockRun, job: Unwind): Promise<void> {
  const waves = undoWaves(run, job);
  while (run.at.wave < waves.length && !run.isHalted) {
    for (const at of waves[run.at.wave] ?? []) {
      const note = run.book.updates[at];
      if (note && note.result !== 'restored' && !note.obstacle && !run.moving.has(note.id)) reverse(run, note, at);
    }
    await advance(run, () => false);
    if (run.moving.size === 0) run.at.wave++;
  }
  for (const { note = -1 } of run.isTimeUp ? run.moving.values() : []) {
    Object.assign(run.book.updates[note] ?? {}, { obstacle: run.at.obstacle && describeProblem(run.at.obstacle) });
  }
}

function reverse(run: BlockRun, note: UpdateNote, at: number): void {
  const { key, id, paths, observed, from: to } = note;
  const from = overlay(to, note.to, paths);
  const was = run.book.members.get(id)?.unfinished;
  const toward = overlay(was?.toward ?? {}, from, paths);
  note.result = 'unfinished';
  run.book.amend(id, {
    args: to,
    unfinished: { fresh: false, ...was, paths: [...new Set([...(was?.paths ?? []), ...paths])], toward, observed },
  });
  run.moving.set(id, { key, id, fresh: false, from, to, paths, observed, step: 0, note: at });
}
