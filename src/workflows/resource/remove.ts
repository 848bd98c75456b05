import { chunks } from '../../model/lists.js';
import { pack, unpack } from '../../model/pack.js';
import { describeProblem, mayPass, type Problem } from '../../model/problem.js';
import type { Wait } from '../../model/protocol.js';
import type { Member } from '../../model/record.js';
import { plural } from '../../model/words.js';
import type { RemovalResult, Subject } from '../../model/work.js';
import { pollDelay, retryDelay, type Waiter, wakeAt } from '../waiting.js';
import type { BlockRun } from './run.js';
import type { RemovalState } from './task.js';
import { noteDeletions } from './unanswered.js';

/** Half of what EC2's bucket for terminations holds. */
const BATCH = 500;

export function subjectOf({ id, args, attributes, notes, unfinished }: Member): Subject {
  return { id, args, attributes, notes, unfinished };
}

/**
 * Deletes members, and strikes each from the book once it is known to be gone. Those that will not go in the time
 * that a deletion has are marked stuck.
 */
export async function removeMembers(
  run: BlockRun,
  ids: string[],
  reason: string,
  isOver: () => boolean,
): Promise<void> {
  const present = ids.filter((id) => run.book.members.has(id));
  if (present.length === 0) return;
  const limitMs = run.task.ledger.block.timeouts.delete ?? run.profile.removalMs;
  const state = run.at.removal ?? { until: Date.now() + limitMs, going: [], refusedSince: {} };
  run.at.removal = state;
  wakeAt(state.until, 'time limit of the deletion');
  await run.waiting(
    (waiter) => new Removal(run, present, state, reason, waiter).complete(),
    () => isOver() || Date.now() >= state.until,
  );
  const goesOn = run.isYielding && present.some((id) => run.book.members.has(id) && !run.book.stuck.has(id));
  if (!goesOn) run.at.removal = undefined;
}

class Removal {
  /** Members that EC2 has yet to agree to delete, and those that it is deleting. */
  private readonly toAsk: Set<string>;
  private readonly going: Set<string>;
  private readonly lastRefusal = new Map<string, Problem>();

  constructor(
    private readonly run: BlockRun,
    ids: string[],
    private readonly state: RemovalState,
    private readonly reason: string,
    private readonly waiter: Waiter,
  ) {
    const accepted = new Set(state.going);
    this.going = new Set(ids.filter((id) => accepted.has(id)));
    this.toAsk = new Set(ids.filter((id) => !accepted.has(id)));
  }

  async complete(): Promise<void> {
    const { run, waiter, toAsk, going } = this;
    const since = Date.now();
    for (let tries = 0; toAsk.size + going.size > 0 && !waiter.isOver(); ) {
      const before = toAsk.size;
      const { problem, isCutShort } = await this.ask();
      if (toAsk.size < before) tries = 0;
      if (isCutShort && !problem) continue;
      const postponedMs = await this.watch();
      if (toAsk.size + going.size === 0) break;
      const wait: Wait = problem ?? { code: 'deleting', message: '' };
      const delay =
        problem && problem.kind !== 'in-use'
          ? retryDelay(run.profile, tries++, problem)
          : pollDelay(run.profile, since);
      run.noteObstacle(wait);
      await waiter.pause(Math.max(delay, postponedMs), wait);
    }
    this.state.going = [...going];
    if (Date.now() < this.state.until) return;
    for (const id of [...toAsk, ...going]) {
      const refusal = going.has(id) ? undefined : this.lastRefusal.get(id);
      const reason = refusal ? describeProblem(refusal) : 'it was not seen to go in time';
      run.book.stuck.set(id, { id, reason });
    }
  }

  /** One activity's worth. Those that were refused go to the back, so that they cannot keep the others waiting. */
  private async ask(): Promise<{ problem?: Problem; isCutShort: boolean }> {
    const { run, toAsk } = this;
    const waiting = toAsk.size;
    const subjects = this.subjects([...toAsk].slice(0, BATCH));
    if (subjects.length === 0) return { isCutShort: false };
    const noteAnswers = noteDeletions(
      run.book,
      subjects.map(({ id }) => id),
    );
    const answer = await run.ask(`delete ${plural(subjects.length, 'member')}`, (a) =>
      a.deleteMembers(run.task.site, pack(subjects), this.state.until),
    );
    const results = answer.ok
      ? unpack(answer.value)
      : subjects.map(({ id }): RemovalResult => ({ id, state: 'problem', problem: answer.problem }));
    noteAnswers(results);
    let problem: Problem | undefined;
    for (const result of results) {
      toAsk.delete(result.id);
      if (result.state === 'gone') this.strike(result.id);
      else if (result.state !== 'problem') this.going.add(result.id);
      else if (this.mayYetGo(result.id, result.problem)) {
        toAsk.add(result.id);
        problem = result.problem;
      }
    }
    return { problem, isCutShort: results.length < waiting };
  }

  /** Returns how long the worker's pacing asks it to stay away. */
  private async watch(): Promise<number> {
    const { run, going } = this;
    const read = async (subjects: Subject[]): Promise<number> => {
      const answer = await this.waiter.unlessOver(
        run.ask(`wait until gone (${plural(subjects.length, 'member')})`, (a) =>
          a.readPresence(run.task.site, pack(subjects), this.state.until),
        ),
      );
      for (const { id, state } of answer?.ok ? unpack(answer.value) : []) {
        if (state === 'going') continue;
        going.delete(id);
        // EC2 has accepted the deletion, so here an absence is proof.
        if (state === 'present') this.toAsk.add(id);
        else this.strike(id);
      }
      return (answer?.ok === false && answer.problem.retryAfterMs) || 0;
    };
    return Math.max(0, ...(await Promise.all(chunks(this.subjects([...going]), BATCH).map(read))));
  }

  /** Whether to ask again. If not, the member has been struck or marked stuck. */
  private mayYetGo(id: string, problem: Problem): boolean {
    const { book, profile, task } = this.run;
    // What EC2 last said, which may name a blocker, explains more than the pacing that came after it.
    if (problem.retryAfterMs === undefined || !this.lastRefusal.has(id)) this.lastRefusal.set(id, problem);
    if (mayPass(problem)) return true;
    const since = this.state.refusedSince[id] ?? Date.now();
    this.state.refusedSince[id] = since;
    const member = book.members.get(id);

    if (problem.kind === 'not-found') {
      if (Date.now() >= (member?.madeAt ?? 0) + profile.consistencyMs) return this.strike(id);
      if (Date.now() < since + profile.lookupWindowMs) return true;
      // Too new for "not found" to be believed. As a stray it stays on the sweeps' list until it is old enough.
      book.amend(id, { stray: member?.stray ?? this.reason });
      book.stuck.set(id, { id, doubted: true, reason: `${problem.code}, but it is too new for that to prove it gone` });
      return false;
    }
    const patienceMs = problem.kind === 'in-use' ? (task.ledger.block.timeouts.delete ?? profile.blockedMs) : 0;
    if (Date.now() < since + patienceMs) return true;
    book.stuck.set(id, { id, reason: describeProblem(problem) });
    return false;
  }

  private strike(id: string): false {
    this.run.book.strike(id, this.reason);
    if (this.run.task.job.to === 'unwind') this.run.at.finished++;
    return false;
  }

  private subjects(ids: string[]): Subject[] {
    const { members, made } = this.run.book;
    return ids
      .flatMap((id) => members.get(id) ?? [])
      .map((member) => ({ ...subjectOf(member), isUndone: made.has(member.id) || member.stray !== undefined }));
  }
}
