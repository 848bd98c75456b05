// What the result of a step means for one member, and for the book.

import { memberAddress } from '../../model/keys.js';
import { unique } from '../../model/lists.js';
import { covers, overlay } from '../../model/paths.js';
import { describeProblem, mayPass, type Problem } from '../../model/problem.js';
import { formatDuration } from '../../model/profile.js';
import { pathsAt } from '../../model/steps.js';
import type { StepInfo, StepResult } from '../../model/work.js';
import { canRelaunch, isOverdue, lose } from './losses.js';
import type { BlockRun } from './run.js';
import type { Moving } from './task.js';

/** Notes that these paths may no longer be as recorded. Returns a function that takes the note back. */
export function markTouched(run: BlockRun, moving: Moving, paths: string[]): () => void {
  const { book } = run;
  const member = book.members.get(moving.id);
  const note = book.updates[moving.note ?? -1];
  if (!member || !note || run.task.job.to === 'unwind') return () => undefined;
  const before = { paths: note.paths, unfinished: member.unfinished };
  const unsettled = unique([...(member.unfinished?.paths ?? []), ...paths]);
  const { fresh, observed } = moving;
  Object.assign(note, { paths: unique([...note.paths, ...paths]), observed });
  book.amend(moving.id, {
    unfinished: {
      fresh,
      paths: unsettled,
      toward: overlay(member.unfinished?.toward ?? {}, moving.to, paths),
      observed,
    },
  });
  return () => {
    note.paths = before.paths;
    book.amend(moving.id, { unfinished: before.unfinished });
  };
}

export function recordResult(run: BlockRun, step: StepInfo, moving: Moving, result: StepResult): void {
  if (result.state !== 'problem') moving.refusedSince = undefined;
  switch (result.state) {
    case 'done':
      moving.step++;
      moving.observed = { ...moving.observed, ...result.observed };
      if (result.seen) {
        const attributes = { ...run.book.members.get(moving.id)?.attributes, ...result.seen.attributes };
        run.book.amend(moving.id, { attributes, leaves: result.seen.leaves });
      }
      return;
    case 'waiting':
      if (result.backTo) moving.step = run.task.traits.steps.findIndex(({ name }) => name === result.backTo);
      if (result.code === 'pending' && canRelaunch(run, moving) && isOverdue(run, moving)) {
        lose(run, moving, {
          code: 'BootTimeout',
          message: `still pending after ${formatDuration(run.profile.bootMs)}`,
        });
      }
      return;
    case 'dead':
      if (result.mayPass && canRelaunch(run, moving)) {
        lose(run, moving, { code: result.code, message: result.message });
        return;
      }
      run.book.amend(moving.id, { stray: describeProblem(result) });
      giveUp(run, moving, result);
      return;
    case 'problem':
      meet(run, step, moving, result.problem);
  }
}

function meet(run: BlockRun, step: StepInfo, moving: Moving, problem: Problem): void {
  // To the back of the line, so that a few members that keep failing cannot take every turn.
  run.moving.delete(moving.id);
  run.moving.set(moving.id, moving);
  if (mayPass(problem)) return;

  moving.refusedSince ??= Date.now();
  const refusedMs = Date.now() - moving.refusedSince;
  const isUndo = run.task.job.to === 'unwind';
  if (problem.kind === 'no-room') {
    if (isUndo && refusedMs >= run.profile.lookupWindowMs) turnAround(run, step, moving, problem);
  } else if (!run.mayBeLag(problem, moving.to, moving.id) || refusedMs >= run.profile.consistencyMs) {
    if (isUndo && !moving.turned) turnAround(run, step, moving, problem);
    else giveUp(run, moving, problem);
  }
}

/**
 * An undo that cannot get through heads for the other values instead, as a server is better running on the new type
 * than stopped on the old. With room for neither, it tries each in turn.
 */
function turnAround(run: BlockRun, step: StepInfo, moving: Moving, problem: Problem): void {
  const { from, to } = moving;
  const paths = pathsAt(step, moving);
  const note = run.book.updates[moving.note ?? -1];
  if (note) note.obstacle ??= describeProblem(problem);
  moving.from = overlay(from, to, paths);
  moving.to = overlay(to, from, paths);
  moving.step = run.task.traits.steps.findIndex(({ on }) => paths.some((path) => covers(on, path)));
  moving.turned = !moving.turned;
  moving.refusedSince = undefined;
}

/** Going forward, one member's failure stops the block. Going back, the others still have to be restored. */
function giveUp(run: BlockRun, moving: Moving, problem: Pick<Problem, 'code' | 'message'>): void {
  run.moving.delete(moving.id);
  const note = run.book.updates[moving.note ?? -1];
  if (run.task.job.to === 'converge') run.fail(problem, memberAddress(run.task.site.address, moving.key));
  else if (note) note.obstacle ??= describeProblem(problem);
}

export function finish(run: BlockRun, { id, to, fresh, paths, turned, note: at }: Moving): void {
  const { book } = run;
  const was = book.members.get(id)?.unfinished;
  const rest = was && { ...was, fresh: was.fresh && !fresh, paths: was.paths.filter((path) => !paths.includes(path)) };
  book.amend(id, { args: to, unfinished: rest && (rest.fresh || rest.paths.length > 0) ? rest : undefined });
  const note = book.updates[at ?? -1];
  // An argument that only the record holds has no step, and has to be put back all the same.
  if (note) Object.assign(note, { paths, result: run.task.job.to === 'converge' || turned ? 'updated' : 'restored' });
  run.moving.delete(id);
  run.at.finished++;
}
