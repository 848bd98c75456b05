// Takes members through the steps of their transitions. All the members at one step share its activities.

import { chunks, groupBy } from '../../model/lists.js';
import { pack, unpack } from '../../model/pack.js';
import type { Problem } from '../../model/problem.js';
import type { Wait } from '../../model/protocol.js';
import { pathsAt, takes } from '../../model/steps.js';
import { plural } from '../../model/words.js';
import type { StepInfo, StepResult, StepSubject } from '../../model/work.js';
import { pollDelay, retryDelay, type Waiter } from '../waiting.js';
import type { BlockRun } from './run.js';
import type { Moving } from './task.js';
import { finish, markTouched, recordResult } from './transition.js';
import { noteChanges } from './unanswered.js';

/** Members in one activity. One that changes them gets through fewer than this in its slice of time. */
const BATCH = { reading: 600, changing: 200 };

/** When the members at one step are next due, and why they wait. */
interface Rhythm {
  since: number;
  tries: number;
  dueAt: number;
  wait?: Wait;
}

/** Runs until no member is moving and `isFed` says that no more will come, or the run halts. */
export function advance(run: BlockRun, isFed: () => boolean): Promise<void> {
  const rhythms = new Map<StepInfo, Rhythm>();
  return run.waiting(async (waiter) => {
    for (;;) {
      const groups = groupByStep(run);
      if (run.isHalted || (groups.size === 0 && !isFed())) return;
      // Rhythms outlive their groups, so that a member that is sent back a step does not spin between the two.
      if (groups.size === 0) rhythms.clear();
      const due = [...groups].flatMap(([step, members]) => {
        const rhythm = rhythms.get(step) ?? { since: Date.now(), tries: 0, dueAt: 0 };
        rhythms.set(step, rhythm);
        return rhythm.dueAt <= Date.now() ? [takeStep(run, step, members, rhythm, waiter)] : [];
      });
      if (due.length > 0) {
        await Promise.all(due);
        continue;
      }
      const [next] = [...groups.keys()].flatMap((step) => rhythms.get(step) ?? []).sort((a, b) => a.dueAt - b.dueAt);
      const count = run.moving.size;
      const hasNews = (): boolean => run.moving.size !== count || (count === 0 && !isFed());
      if (next?.wait) await waiter.pause(next.dueAt - Date.now(), next.wait, hasNews);
      else await waiter.idleUntil(hasNews);
    }
  });
}

/** Finishes the members that have no step left. */
function groupByStep(run: BlockRun): Map<StepInfo, Moving[]> {
  const { steps } = run.task.traits;
  const groups = new Map<StepInfo, Moving[]>();
  for (const moving of [...run.moving.values()]) {
    moving.step = steps.findIndex((step, at) => at >= moving.step && takes(step, moving));
    if (moving.step < 0) finish(run, moving);
  }
  for (const members of groupBy(run.moving.values(), ({ step }) => String(step))) {
    const step = steps[members[0].step];
    if (step) groups.set(step, members);
  }
  return groups;
}

async function takeStep(
  run: BlockRun,
  step: StepInfo,
  members: Moving[],
  rhythm: Rhythm,
  waiter: Waiter,
): Promise<void> {
  const batches = step.mutates ? [members.slice(0, BATCH.changing)] : chunks(members, BATCH.reading);
  const results = (await Promise.all(batches.map((batch) => runBatch(run, step, batch, waiter)))).flat();

  let problem: Problem | undefined;
  rhythm.wait = undefined;
  for (const result of results) {
    const moving = run.moving.get(result.id);
    if (moving) recordResult(run, step, moving, result);
    if (result.state === 'problem') problem = result.problem;
    if (result.state === 'waiting') rhythm.wait = { code: result.code, message: result.message };
  }
  if (results.some(({ state }) => state !== 'problem')) rhythm.tries = 0;
  const delay = rhythm.wait
    ? pollDelay(run.profile, rhythm.since)
    : problem
      ? retryDelay(run.profile, rhythm.tries++, problem)
      : 0;
  rhythm.dueAt = Date.now() + delay;
  rhythm.wait ??= problem;
  if (rhythm.wait) run.noteObstacle(rhythm.wait);
}

async function runBatch(run: BlockRun, step: StepInfo, batch: Moving[], waiter: Waiter): Promise<StepResult[]> {
  const subjects = batch.map(({ id, fresh, from, to, paths, observed }): StepSubject => {
    const { attributes = {}, notes } = run.book.members.get(id) ?? {};
    return { id, attributes, notes, fresh, from, to, paths, observed };
  });
  // What a call may change is written down before it is sent, and taken back if it turns out to have changed nothing.
  const retractions = new Map(
    step.mutates ? batch.map((moving) => [moving.id, markTouched(run, moving, pathsAt(step, moving))]) : [],
  );
  const noteAnswers = step.mutates ? noteChanges(run.book, step, batch) : undefined;
  const asked = run.ask(`${step.name} (${plural(batch.length, 'member')})`, (a) =>
    a.takeStep(run.task.site, step.name, pack(subjects), run.at.until),
  );
  const answer = step.mutates ? await asked : await waiter.unlessOver(asked);
  if (!answer) return [];
  const results = answer.ok
    ? unpack(answer.value)
    : batch.map(
        ({ id }): StepResult => ({
          id,
          state: 'problem',
          problem: answer.problem,
          changedNothing: answer.problem.kind !== 'unknown',
        }),
      );
  noteAnswers?.(results);
  for (const result of results) if (result.state !== 'problem' || !result.changedNothing) retractions.delete(result.id);
  for (const retract of retractions.values()) retract();
  return results;
}
