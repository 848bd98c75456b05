// Works out the ledger of a format 1 resource workflow that has not returned, from its input and its activities.
// Where the history leaves something open, so does the ledger: the sweeps and the next plan settle it.
import { uniq } from 'es-toolkit';
import { indexById } from '../model/lists.js';
import { type Packed, unpack } from '../model/pack.js';
import { differingPaths, overlay } from '../model/paths.js';
import { type Answer, describeProblem, WORKER_LOST } from '../model/problem.js';
import type { Intent } from '../model/record.js';
import { pathsAt, resultsOf, takes } from '../model/steps.js';
import type {
  Arrival,
  IfUnanswered,
  Presence,
  RemovalResult,
  StepResult,
  StepSubject,
  Subject,
} from '../model/work.js';
import {
  adoptArrivals,
  closeIntent,
  leftToNextPlan,
  noteAnswer,
  noteFound,
  noteRefused,
  suspect,
} from '../record/intents.js';
import { finishTransition, markUnfinished, noteSeen } from '../record/transitions.js';
import { WorkingBlock } from '../record/working-block.js';
import type { OldResourceLedger, OldTask, ReadLedger } from './format-1.js';
import { upgradeTraits } from './format-1.js';
import { type Call, type Histories, type History, resultOf } from './history.js';

/** @param child The start of the workflow, as its parent's history has it. */
export async function readOldResource(histories: Histories, child: Call): Promise<ReadLedger> {
  const [task] = await child.input<[OldTask]>();
  const returned = await resultOf<OldResourceLedger>(child);
  if (returned) return returned;
  const run = await lastRun(histories, child, task.ticket);
  if (run) return (await resultOf<OldResourceLedger>(run)) ?? replay(run);

  const block = new WorkingBlock(task.ledger);
  // It has expired, unless it never started.
  if (child.runId && task.job.to === 'converge' && !task.traits.surveyed) suspect(block, task.job.attempts);
  return { ...block.ledger, ticket: task.ticket };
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
  reader.block.dropMootCalls(task.traits.surveyed);
  return { ...reader.block.ledger, ticket: task.ticket, createBy: reader.createBy };
}

/** An activity that is only scheduled may be running, so it has the same answer as one whose worker died. */
async function answerOf<T>(call: Call): Promise<Answer<T>> {
  return (
    (await resultOf<Answer<T>>(call)) ?? { ok: false, problem: { kind: 'unknown', code: WORKER_LOST, message: '' } }
  );
}

class BlockReader {
  readonly block: WorkingBlock;
  createBy?: number;
  private readonly ifUnanswered: IfUnanswered;

  constructor(private readonly task: OldTask) {
    this.block = new WorkingBlock(task.ledger);
    this.ifUnanswered = upgradeTraits(task.traits).ifUnanswered;
  }

  async create(call: Call): Promise<void> {
    const { block, task } = this;
    const [, { intent: sent, createBy }] = await call.input<[unknown, { intent: Intent; createBy: number }]>();
    this.createBy = createBy;
    const answer = await answerOf<Arrival[]>(call);
    const earlier = block.intents.find(({ attempt }) => attempt === sent.attempt);
    if (earlier) closeIntent(block, earlier);
    // The input counts this sending among the unanswered.
    const intent = { ...sent, sentAt: call.endedAt ?? Date.now() };
    block.intents.push(intent);
    noteAnswer(block, intent, answer, this.ifUnanswered, intent.sentAt);
    if (answer.ok) this.adopt(intent, answer.value, intent.sentAt);
    // A spot launch that did not plainly succeed may have left a request open.
    if (task.job.to === 'converge' && intent.args.instance_market_options && (!answer.ok || intent.cause))
      noteRefused(block, task.job.attempts, intent, intent.sentAt);
  }

  async find(call: Call): Promise<void> {
    const { block } = this;
    const [, { attempt }] = await call.input<[unknown, Intent]>();
    const answer = await answerOf<Arrival[]>(call);
    const intent = block.intents.find((candidate) => candidate.attempt === attempt);
    if (!intent || !answer.ok) return;
    const known = new Set([...block.members.keys(), ...block.removed.map(({ id }) => id)]);
    const found = answer.value.filter(({ id }) => !known.has(id));
    this.adopt(intent, found, call.at);
    noteFound(block, intent, found, this.ifUnanswered);
  }

  async step(call: Call): Promise<void> {
    const { block, task } = this;
    const [, name, subjects] = await call.input<[unknown, string, Packed<StepSubject>]>();
    const answer = await answerOf<Packed<StepResult>>(call);
    const at = task.traits.steps.findIndex((step) => step.name === name);
    const step = task.traits.steps[at];
    if (!step) throw new Error(`The history of ${task.site.address} has a step "${name}" that its kind lacks`);
    const results = indexById(resultsOf(answer, unpack(subjects)));

    for (const subject of unpack(subjects).filter(({ id }) => block.members.has(id))) {
      const { id, from, to } = subject;
      const result = results.get(id);
      if (!result) continue;
      const observed = { ...subject.observed, ...(result.state === 'done' && result.observed) };
      const paths = pathsAt(step, subject);
      const hasChanged = step.mutates && !(result.state === 'problem' && result.changedNothing);
      if (hasChanged || task.job.to === 'unwind') this.noteChange({ ...subject, observed }, paths);
      if (hasChanged && result.state === 'problem' && result.problem.kind === 'unknown') {
        const change = { step: name, paths, from: overlay({}, from, paths), to: overlay({}, to, paths), observed };
        block.unanswered.add({ id, change, sentAt: call.endedAt ?? Date.now() });
      }
      if (result.state === 'dead') block.amend(id, { stray: describeProblem(result) });
      if (result.state !== 'done') continue;
      noteSeen(block, id, result.seen);
      if (!task.traits.steps.slice(at + 1).some((next) => takes(next, { ...subject, observed }))) this.finish(subject);
    }
  }

  async remove(call: Call): Promise<void> {
    const { block, task } = this;
    const [, subjects] = await call.input<[unknown, Packed<Subject>]>();
    const answer = await answerOf<Packed<RemovalResult>>(call);
    const results = indexById(resultsOf(answer, unpack(subjects)));
    for (const { id } of unpack(subjects)) {
      const member = block.members.get(id);
      if (!member) continue;
      // On its way forward a block deletes what it has lost and what it has replaced.
      if (task.job.to === 'converge' && block.made.has(id))
        block.amend(id, { stray: member.stray ?? 'it was not wanted' });
      else if (task.job.to === 'converge' && !member.stray) block.committed = true;
      const result = results.get(id);
      if (result?.state === 'gone') block.strike(id, this.reason);
      if (result?.state === 'going' || (result?.state === 'problem' && result.problem.kind === 'unknown'))
        block.unanswered.add({ id, sentAt: call.endedAt ?? Date.now() });
    }
  }

  async checkPresence(call: Call): Promise<void> {
    const answer = await answerOf<Packed<Presence>>(call);
    // Format 1 read only those whose deletion EC2 had accepted, so an absence is proof.
    for (const { id, state } of answer.ok ? unpack(answer.value) : [])
      if (state === 'gone' || state === 'absent') this.block.strike(id, this.reason);
  }

  private get reason(): string {
    const { job } = this.task;
    return job.to === 'unwind' ? job.reason : 'it was replaced';
  }

  private adopt(intent: Intent, arrivals: Arrival[], madeAt: number): void {
    const { job } = this.task;
    const option = job.to === 'converge' && job.block.capacity ? intent.option : undefined;
    const workLeft = leftToNextPlan(this.block, job.to === 'converge' ? job.orders.carried : undefined);
    adoptArrivals(this.block, { ...intent, option }, arrivals, workLeft, madeAt);
  }

  /** The member may hold either value at these paths, and what undoes that is in its note. */
  private noteChange({ id, fresh, from, to, observed }: StepSubject, paths: string[]): void {
    const { block, task } = this;
    const member = block.members.get(id);
    if (!member) return;
    const note = this.noteOf(id);
    if (task.job.to === 'unwind') {
      if (!note) return;
      note.result = 'unfinished';
      markUnfinished(block, { id, fresh: member.unfinished?.fresh ?? false, to: note.to, observed }, note.paths);
      block.amend(id, { args: note.from });
      return;
    }
    markUnfinished(block, { id, fresh, to, observed }, paths);
    if (fresh && block.made.has(id)) return;
    if (note?.result === 'unfinished') Object.assign(note, { paths: uniq([...note.paths, ...paths]), observed });
    else {
      // A rollout began each wave after the one before had finished.
      const wave = block.updates.filter(({ result }) => result !== 'unfinished').length;
      block.updates.push({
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

  private finish(subject: StepSubject): void {
    const note = this.noteOf(subject.id);
    const isBack = this.task.job.to === 'unwind' && differingPaths(subject.to, note?.from ?? {}).length === 0;
    const at = note?.result === 'unfinished' ? this.block.updates.indexOf(note) : undefined;
    finishTransition(this.block, { ...subject, note: at, undo: isBack ? 'back' : undefined });
  }

  private noteOf(id: string): WorkingBlock['updates'][number] | undefined {
    const { job } = this.task;
    const lasting = job.to === 'converge' && job.orders.lasting;
    return this.block.updates.findLast((note) => note.id === id && note.lasting === lasting);
  }
}
