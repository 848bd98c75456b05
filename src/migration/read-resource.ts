// Works out the ledger of a format 1 resource workflow that has not returned, from its input and its activities.
// Where the history leaves something open, so does the ledger: the sweeps and the next plan settle it.
import type { JsonObject } from '../model/json.js';
import type { Key } from '../model/keys.js';
import { indexById, unique } from '../model/lists.js';
import { type Packed, unpack } from '../model/pack.js';
import { differingPaths, overlay } from '../model/paths.js';
import { type Answer, describeProblem, type Problem } from '../model/problem.js';
import type { Intent } from '../model/record.js';
import { pathsAt, takes } from '../model/steps.js';
import type { Arrival, Presence, RemovalResult, StepResult, StepSubject, Subject } from '../model/work.js';
import { Book } from '../workflows/book.js';
import type { OldResourceLedger, OldTask, ReadLedger } from './format-1.js';
import { type Call, type Histories, type History, resultOf } from './history.js';

/** @param child The start of the workflow, as its parent's history has it. */
export async function readOldResource(histories: Histories, child: Call): Promise<ReadLedger> {
  const [task] = await child.input<[OldTask]>();
  const returned = await resultOf<OldResourceLedger>(child);
  if (returned) return returned;
  const run = await lastRun(histories, child, task.ticket);
  if (run) return (await resultOf<OldResourceLedger>(run)) ?? replay(run);

  const book = new Book(task.ledger);
  // It has expired, unless it never started.
  if (child.runId && task.job.to === 'converge' && !task.traits.surveyed) book.suspect(task.job.attempts);
  return { ...book.ledger, ticket: task.ticket };
}

/** Its earlier runs may have expired, and a later start may have taken the ID. */
async function lastRun(
  histories: Histories,
  { workflowId = '', runId }: Call,
  ticket: string,
): Promise<History | undefined> {
  const latest = await histories(workflowId);
  if (latest && (await latest.input<[OldTask?]>())[0]?.ticket === ticket) return latest;
  let run = runId === undefined ? undefined : await histories(workflowId, runId);
  while (run?.nextRunId) run = await histories(workflowId, run.nextRunId);
  return run;
}

async function replay(run: History): Promise<ReadLedger> {
  const [task, position] = await run.input<[OldTask, { until?: number }?]>();
  const reader = new BlockReader(task);
  reader.createBy = position?.until;
  for (const call of run.calls.filter(({ sort }) => sort === 'activity')) {
    if (call.name === 'create') await reader.create(call);
    if (call.name === 'find') await reader.find(call);
    if (call.name === 'step') await reader.step(call);
    if (call.name === 'remove') await reader.remove(call);
    if (call.name === 'checkPresence') await reader.checkPresence(call);
  }
  reader.book.dropMootCalls(task.traits.surveyed);
  return { ...reader.book.ledger, ticket: task.ticket, createBy: reader.createBy };
}

/** An activity that is only scheduled may be running, so it has the same answer as one whose worker died. */
async function answerOf<T>(call: Call): Promise<Answer<T>> {
  return (
    (await resultOf<Answer<T>>(call)) ?? { ok: false, problem: { kind: 'unknown', code: 'WorkerLost', message: '' } }
  );
}

class BlockReader {
  readonly book: Book;
  createBy?: number;
  private readonly carried: Map<Key, JsonObject>;

  constructor(private readonly task: OldTask) {
    const { ledger, job } = task;
    this.book = new Book(ledger);
    this.carried = new Map(
      job.to === 'converge' ? unpack(job.orders.carried).map(({ key, observed }) => [key, observed]) : [],
    );
  }

  async create(call: Call): Promise<void> {
    const { book, task } = this;
    const [, { intent: sent, createBy }] = await call.input<[unknown, { intent: Intent; createBy: number }]>();
    this.createBy = createBy;
    const answer = await answerOf<Arrival[]>(call);
    const earlier = book.intents.find(({ attempt }) => attempt === sent.attempt);
    if (earlier) book.close(earlier);
    // The input counts this sending among the unanswered.
    const intent = { ...sent, sentAt: call.endedAt ?? Date.now() };
    if (answer.ok) {
      intent.unanswered = task.traits.repeatGuard === 'token' ? 0 : intent.unanswered - 1;
      intent.found = intent.keys;
      this.adopt(intent, answer.value, intent.sentAt);
    } else if (answer.problem.kind === 'unknown') intent.cause = answer.problem.code;
    else intent.unanswered--;
    if (intent.unanswered > 0) book.intents.push(intent);
    // A spot launch that did not plainly succeed may have left a request open.
    if (intent.args.instance_market_options && (!answer.ok || intent.cause)) this.noteRefused(intent);
  }

  async find(call: Call): Promise<void> {
    const { book, task } = this;
    const [, { attempt }] = await call.input<[unknown, Intent]>();
    const answer = await answerOf<Arrival[]>(call);
    const intent = book.intents.find((candidate) => candidate.attempt === attempt);
    if (!intent || !answer.ok) return;
    const known = new Set([...book.members.keys(), ...book.removed.map(({ id }) => id)]);
    const found = answer.value.filter(({ id }) => !known.has(id));
    this.adopt(intent, found, call.at);
    book.account(intent, found, task.traits.repeatGuard);
  }

  async step(call: Call): Promise<void> {
    const { book, task } = this;
    const [, name, subjects] = await call.input<[unknown, string, Packed<StepSubject>]>();
    const answer = await answerOf<Packed<StepResult>>(call);
    const at = task.traits.steps.findIndex((step) => step.name === name);
    const step = task.traits.steps[at];
    if (!step) throw new Error(`The history of ${task.site.address} has a step "${name}" that its kind lacks`);
    const results = indexById(answer.ok ? unpack(answer.value) : []);

    for (const subject of unpack(subjects).filter(({ id }) => book.members.has(id))) {
      const { id, from, to } = subject;
      const result = answer.ok ? results.get(id) : failedWith(id, answer.problem);
      if (!result) continue;
      const observed = { ...subject.observed, ...(result.state === 'done' && result.observed) };
      const paths = pathsAt(step, subject);
      const hasChanged = step.mutates && !(result.state === 'problem' && result.changedNothing);
      if (hasChanged || task.job.to === 'unwind') this.noteChange({ ...subject, observed }, paths);
      if (hasChanged && result.state === 'problem' && result.problem.kind === 'unknown') {
        const change = { step: name, paths, from: overlay({}, from, paths), to: overlay({}, to, paths), observed };
        book.unanswered.add({ id, change, sentAt: call.endedAt ?? Date.now() });
      }
      if (result.state === 'dead') book.amend(id, { stray: describeProblem(result) });
      if (result.state !== 'done') continue;
      if (result.seen) {
        const attributes = { ...book.members.get(id)?.attributes, ...result.seen.attributes };
        book.amend(id, { attributes, leaves: result.seen.leaves });
      }
      if (!task.traits.steps.slice(at + 1).some((next) => takes(next, { ...subject, observed }))) this.finish(subject);
    }
  }

  async remove(call: Call): Promise<void> {
    const { book, task } = this;
    const [, subjects] = await call.input<[unknown, Packed<Subject>]>();
    const answer = await answerOf<Packed<RemovalResult>>(call);
    const results = indexById(answer.ok ? unpack(answer.value) : []);
    for (const { id } of unpack(subjects)) {
      const member = book.members.get(id);
      if (!member) continue;
      // On its way forward a block deletes what it has lost and what it has replaced.
      if (task.job.to === 'converge' && book.made.has(id))
        book.amend(id, { stray: member.stray ?? 'it was not wanted' });
      else if (task.job.to === 'converge' && !member.stray) book.committed = true;
      const result = answer.ok ? results.get(id) : failedWith(id, answer.problem);
      if (result?.state === 'gone') book.strike(id, this.reason);
      if (result?.state === 'going' || (result?.state === 'problem' && result.problem.kind === 'unknown'))
        book.unanswered.add({ id, sentAt: call.endedAt ?? Date.now() });
    }
  }

  async checkPresence(call: Call): Promise<void> {
    const answer = await answerOf<Packed<Presence>>(call);
    // Format 1 read only those whose deletion EC2 had accepted, so an absence is proof.
    for (const { id, state } of answer.ok ? unpack(answer.value) : [])
      if (state === 'gone' || state === 'absent') this.book.strike(id, this.reason);
  }

  private get reason(): string {
    const { job } = this.task;
    return job.to === 'unwind' ? job.reason : 'it was replaced';
  }

  private adopt(intent: Intent, arrivals: Arrival[], madeAt: number): void {
    const { job } = this.task;
    const option = job.to === 'converge' && job.block.capacity ? intent.option : undefined;
    this.book.adopt({ ...intent, option }, arrivals, this.carried, madeAt);
  }

  private noteRefused({ attempt, args, sentAt }: Intent): void {
    const { book, task } = this;
    if (task.job.to !== 'converge') return;
    const name = `${task.job.attempts}refused`;
    const intent = book.intents.find((other) => other.attempt === name) ?? {
      attempt: name,
      keys: [],
      args,
      sentAt,
      unanswered: 0,
    };
    book.close(intent);
    const others = intent.refused?.filter((other) => other.attempt !== attempt) ?? [];
    book.intents.push({ ...intent, sentAt, refused: [...others, { attempt, at: sentAt }] });
  }

  /** The member may hold either value at these paths, and what undoes that is in its note. */
  private noteChange({ id, fresh, from, to, observed }: StepSubject, paths: string[]): void {
    const { book, task } = this;
    const member = book.members.get(id);
    if (!member) return;
    const note = this.noteOf(id);
    const was = member.unfinished;
    if (task.job.to === 'unwind') {
      if (!note) return;
      note.result = 'unfinished';
      const toward = overlay(was?.toward ?? {}, note.to, note.paths);
      const unfinished = {
        fresh: false,
        ...was,
        paths: unique([...(was?.paths ?? []), ...note.paths]),
        toward,
        observed,
      };
      book.amend(id, { args: note.from, unfinished });
      return;
    }
    const toward = overlay(was?.toward ?? {}, to, paths);
    book.amend(id, { unfinished: { fresh, paths: unique([...(was?.paths ?? []), ...paths]), toward, observed } });
    if (fresh && book.made.has(id)) return;
    if (note?.result === 'unfinished') Object.assign(note, { paths: unique([...note.paths, ...paths]), observed });
    else {
      // A rollout began each wave after the one before had finished.
      const wave = book.updates.filter(({ result }) => result !== 'unfinished').length;
      book.updates.push({
        key: member.key,
        id,
        from,
        to,
        paths,
        observed,
        result: 'unfinished',
        wave,
        lasting: task.job.orders.lasting,
      });
    }
  }

  private finish({ id, fresh, to, paths }: StepSubject): void {
    const { book, task } = this;
    const was = book.members.get(id)?.unfinished;
    const rest = was && {
      ...was,
      fresh: was.fresh && !fresh,
      paths: was.paths.filter((path) => !paths.includes(path)),
    };
    book.amend(id, { args: to, unfinished: rest && (rest.fresh || rest.paths.length > 0) ? rest : undefined });
    const note = this.noteOf(id);
    if (note?.result !== 'unfinished') return;
    const isBack = task.job.to === 'unwind' && differingPaths(to, note.from).length === 0;
    Object.assign(note, { paths, result: isBack ? 'restored' : 'updated' });
  }

  private noteOf(id: string): Book['updates'][number] | undefined {
    const { job } = this.task;
    const lasting = job.to === 'converge' && job.orders.lasting;
    return this.book.updates.findLast((note) => note.id === id && note.lasting === lasting);
  }
}

function failedWith(id: string, problem: Problem): Extract<StepResult, { state: 'problem' }> {
  return { id, state: 'problem', problem, changedNothing: problem.kind !== 'unknown' };
}
