// Runs one sequence on a simulator of its own, and judges it.
import { setTimeout as sleep } from 'node:timers/promises';
import { type StackStatus, statusOf } from '../../src/client/status.js';
import { type Account, type LoadedStack, loadStack, type OperationHandle, UnreachableError } from '../../src/index.js';
import { Message, type StackState, workflowIds } from '../../src/model/protocol.js';
import { isRead } from '../../src/model/rates.js';
import { type Call, type Simulator, startSimulator } from '../../src/simulator/index.js';
import { SCARCE, TRESPASSERS } from './catalogue.js';
import { type Classes, classesFor, heldUntil, inflict, isDenial } from './faults.js';
import type { Figures } from './figures.js';
import { missedDeadline, simulatorBugs, trespasses, wrongOutcome } from './invariants.js';
import { Model } from './model.js';
import { moveIn, type Neighbour } from './neighbour.js';
import type { Rig } from './rig.js';
import type { Interruption, Sequence, Step } from './sequences.js';
import { chosen } from './stacks.js';
import { type Thing, thingsIn } from './things.js';
import { EC2_TIMING, HOLD_MS, OPERATION_MS, SETTLE_MS } from './timing.js';

export interface Verdict {
  violations: string[];
  /** The steps, the calls and the accounts, in order. */
  story: string[];
}

class Violation extends Error {
  constructor(readonly lines: string[]) {
    super(lines.join('\n'));
  }
}

function insist(violations: string[]): void {
  if (violations.length > 0) throw new Violation(violations);
}

/** Twins count against a quota, and running out is not what the campaign is about. */
const QUOTAS = { vpcs: 50, internetGateways: 50, addresses: 50, natGatewaysPerZone: 50 };

const CAPACITY = Object.values(SCARCE).map((instanceType) => ({ instanceType, room: 2 }));

const CALM: Step = { onFailure: 'rollback', troubles: [], isRushed: false };

export async function runTrial(rig: Rig, sequence: Sequence, seed: number, figures: Figures): Promise<Verdict> {
  const sim = await startSimulator({ seed, buckets: false, timing: EC2_TIMING, quotas: QUOTAS, capacity: CAPACITY });
  const region = rig.switchboard.plugIn(sim.endpoint);
  const trial = new Trial(rig, sim, region, await moveIn(sim, region, region), sequence, figures);
  const violations = await trial.run().then(
    () => [],
    (error) => (error instanceof Violation ? error.lines : [`unexpected: ${error.stack}\n${error.cause ?? ''}`]),
  );
  await trial.close();
  return { violations, story: trial.story };
}

class Trial {
  private readonly model: Model;
  private readonly classes: Classes;
  /** Each with its time. */
  private readonly remarks: [number, string][] = [];
  /** Holdfast's calls, without the neighbour's. */
  private readonly calls: Call[] = [];
  private requests = 0;
  private quietAt = 0;
  /** The stack as it was last judged, unless something has run since. */
  private atRest?: StackStatus;

  /** @param name Of both the stack and its region. */
  constructor(
    private readonly rig: Rig,
    private readonly sim: Simulator,
    private readonly name: string,
    private readonly neighbour: Neighbour,
    private readonly sequence: Sequence,
    private readonly figures: Figures,
  ) {
    this.model = new Model(this.things, neighbour.variables);
    this.classes = classesFor(sequence.steps.map(({ resources = {} }) => resources));
  }

  async run(): Promise<void> {
    const { steps, isMended } = this.sequence;
    const theirs = this.sim.leftovers(this.name);
    let account: Account | undefined;
    for (const step of steps) account = await this.take(step);

    const blocks = Object.entries(steps.findLast(({ resources }) => resources)?.resources ?? {});
    const mending = { ...CALM, resources: Object.fromEntries(blocks.filter(([address]) => !(address in TRESPASSERS))) };
    if (account?.failure && isMended) account = await this.take(mending);
    if (account?.operation === 'apply' && !account.failure && isMended && this.atRest) {
      const { changes } = await patiently(() => this.rig.holdfast.plan(this.stackOf(mending)));
      // The next apply tries again for what a `min_count` did without.
      const unexpected = changes.filter(({ address }) => !mending.resources[address]?.timeouts);
      insist(unexpected.map((change) => `not as applied: the next plan has ${JSON.stringify(change)}`));
    }

    await this.take(CALM);
    const isCopy = (line: string): boolean => this.copies.some((id) => line.endsWith(id));
    insist(
      this.sim
        .leftovers(this.name)
        .filter((line) => !theirs.includes(line) && !isCopy(line))
        .map((line) => `left by the last destroy: ${line}`),
    );
  }

  /** The IDs of the neighbour's copies, and of their disks. */
  private get copies(): string[] {
    const { forbidden } = this.model;
    const disks = this.sim.inventory(this.name).volumes.filter(({ instanceId = '' }) => forbidden.includes(instanceId));
    return [...forbidden, ...disks.map(({ id }) => id)];
  }

  private async take(step: Step): Promise<Account> {
    const { sim, model, classes } = this;
    await this.stopAnInstance(step.stopped);
    const isWhole = this.atRest?.inventory.every(({ state }) => state === 'ready') ?? this.requests === 0;
    const before = isWhole ? model.ours(this.things) : undefined;
    this.atRest = undefined;
    this.remark(`step ${JSON.stringify(step)}`);

    const start = sim.calls.length;
    const ends = step.troubles.map((trouble) => inflict(sim, trouble, classes));
    const { account, destroyal, wasCancelled } = await this.operate(step).finally(() => {
      for (const end of ends) end();
    });
    const calls = sim.calls.slice(start);
    this.calls.push(...calls);
    this.quietAt = Math.max(this.quietAt, heldUntil(calls, step.troubles));
    model.noteOperation(step, account, before, calls.some(isDenial));
    if (destroyal) model.noteOperation(CALM, destroyal, undefined, calls.some(isDenial));
    const creates = calls.filter(({ action }) => classes.creates.includes(action));
    insist([
      ...wrongOutcome(step, account, calls, wasCancelled),
      ...(destroyal ? wrongOutcome(CALM, destroyal, calls, false) : []),
      ...missedDeadline(step, account, creates),
      ...simulatorBugs(calls),
    ]);

    // While the stack may still be looking for a launch, the neighbour makes something that it could mistake for it.
    const doubtful = calls.findLast(({ action, fault }) => action === 'RunInstances' && fault);
    if (doubtful) model.noteCopy(await this.neighbour.copy(doubtful));
    if (!step.isRushed) this.atRest = await this.settle();
    return destroyal ?? account;
  }

  private async stopAnInstance(choice: number | undefined): Promise<void> {
    const running = this.things
      .filter(({ power, args }) => power === 'running' && args.market !== 'spot')
      .map(({ id }) => id);
    const ready = this.atRest?.inventory.filter(({ id, state }) => state === 'ready' && running.includes(id)) ?? [];
    const member = choice === undefined ? undefined : chosen(ready, choice);
    if (!member) return;
    this.remark(`someone stops ${member.address}`);
    await this.neighbour.stop(member.id);
    this.model.noteStop(member);
  }

  private async operate(step: Step): Promise<{ account: Account; destroyal?: Account; wasCancelled: boolean }> {
    const { interruption } = step;
    const moment = interruption && this.holdAt(interruption);
    const operation = await this.submit(step);
    const result = this.resultOf(operation);
    const isReached = await Promise.race([result.then(() => false), ...(moment ? [moment.reached] : [])]);
    moment?.forget();
    if (!interruption || !isReached) return { account: await result, wasCancelled: false };

    const { by } = interruption;
    this.remark(`interrupted: ${by}`);
    if (by === 'destroy') {
      const [account, destroyal] = await Promise.all([result, this.submit(CALM).then((it) => this.resultOf(it))]);
      return { account, destroyal, wasCancelled: account.operation === 'apply' };
    }
    if (by === 'cancel') await patiently(() => operation.cancel());
    else {
      const running = this.figures.running;
      if (await this.rig.kill(by)) this.figures.countKill(by, running);
    }
    return { account: await result, wasCancelled: by === 'cancel' };
  }

  /** Holds the chosen call for a while, so that the interruption finds it in flight. */
  private holdAt({ atCall, held }: Interruption): { reached: Promise<true>; forget(): void } {
    const { sim, classes } = this;
    const start = sim.calls.length;
    const handles: ReturnType<Simulator['inject']>[] = [];
    let isForgotten = false;
    const forget = (): void => {
      isForgotten = true;
      for (const handle of handles) handle.remove();
    };
    const reach = async (): Promise<true> => {
      await sim.until(() => isForgotten || mutationsIn(sim.calls.slice(start)).length >= atCall - 1);
      const actions = isForgotten ? [] : [...classes.creates, ...classes.changes];
      handles.push(...actions.map((action) => sim.inject({ action, kind: held, ms: HOLD_MS.interrupted })));
      const call = await Promise.race(handles.map(({ fired }) => fired));
      this.quietAt = Math.max(this.quietAt, call.at + HOLD_MS.interrupted);
      forget();
      return true;
    };
    return { reached: reach(), forget };
  }

  private stackOf({ resources = {}, onFailure, deadlineMs }: Step): LoadedStack {
    const { name, neighbour } = this;
    const deadline = deadlineMs === undefined ? undefined : `${deadlineMs}ms`;
    const document = { name, region: name, variables: neighbour.variables, resources };
    return loadStack(document, { onFailure, deadline, startNew: true });
  }

  private submit(step: Step): Promise<OperationHandle> {
    const { holdfast } = this.rig;
    const options = { requestId: `request-${++this.requests}` };
    return patiently(() =>
      step.resources ? holdfast.apply(this.stackOf(step), options) : holdfast.destroy(this.name, options),
    );
  }

  private async resultOf(operation: OperationHandle): Promise<Account> {
    const signal = AbortSignal.timeout(OPERATION_MS);
    this.figures.running++;
    try {
      const account = await operation.result({ signal });
      this.remark(`account ${JSON.stringify(account)}`);
      this.figures.countOperation(account);
      return account;
    } catch (error) {
      throw signal.aborted ? new Violation([`wedged: ${operation.requestId} has not ended`]) : error;
    } finally {
      this.figures.running--;
    }
  }

  /**
   * Waits until the faults have let go and the stack says that nothing is unresolved, and then judges it. A twin is
   * allowed until a sweep removes it, so a violation stands only once the stack has stopped looking.
   */
  private async settle(): Promise<StackStatus> {
    await sleep(Math.max(0, this.quietAt + EC2_TIMING.bootMs - Date.now()));
    const limit = Date.now() + SETTLE_MS;
    for (let idleLooks = 0; ; await sleep(1000)) {
      const state = await this.readState();
      const status = statusOf(state);
      const violations = [
        ...this.model.violations(this.things, status.inventory),
        ...trespasses(mutationsIn(this.calls), this.model.forbidden),
        ...(status.unresolved > 0 ? [`never at rest: ${status.unresolved} unresolved`] : []),
      ];
      if (violations.length === 0) return status;
      const isLooking =
        status.unresolved > 0 || Object.values(state.record.blocks).some(({ intents }) => intents.length);
      // The second look gives EC2 the time to finish what it is in the middle of.
      if ((!isLooking && ++idleLooks === 2) || Date.now() > limit) {
        this.remark(`record ${JSON.stringify(state.record)}`);
        throw new Violation(violations);
      }
    }
  }

  /** `status` leaves out the intents that stay open only in case of a twin. */
  private async readState(): Promise<StackState> {
    const { temporal } = this.rig;
    const ask = () => temporal.workflow.getHandle(workflowIds.stack(this.name)).query<StackState>(Message.state);
    return patiently(
      () => temporal.withDeadline(Date.now() + 5000, ask),
      () => true,
    );
  }

  private get things(): Thing[] {
    return thingsIn(this.sim.inventory(this.name));
  }

  private remark(text: string): void {
    this.remarks.push([Date.now(), text]);
  }

  get story(): string[] {
    const [[start = 0] = []] = this.remarks;
    const calls = this.sim.calls
      .filter(({ at }) => at >= start)
      .map((call): [number, string] => [call.at, describeCall(call)]);
    return [...this.remarks, ...calls].sort(([a], [b]) => a - b).map(([at, text]) => `${at - start} ms ${text}`);
  }

  /** A stack that is left sweeping would do so for ever, with no simulator to answer it. */
  async close(): Promise<void> {
    const { rig, sim, name } = this;
    this.figures.countCalls(sim.calls);
    for (const id of [workflowIds.stack(name), workflowIds.operation(name)]) {
      await rig.temporal.workflow
        .getHandle(id)
        .terminate()
        .catch(() => undefined);
    }
    rig.switchboard.unplug(name);
    this.neighbour.leave();
    await sim.close();
  }
}

function mutationsIn(calls: readonly Call[]): Call[] {
  return calls.filter(({ action }) => !isRead(action));
}

function describeCall({ seq, action, params, fault, error }: Call): string {
  const { Action, Version, ...given } = params;
  const values = Object.entries(given).filter(([name]) => !name.startsWith('TagSpecification'));
  const notes = [fault && `[${fault}]`, error && `→ ${error}`].filter(Boolean);
  return [`  call ${seq}`, action, ...notes, values.map(([, value]) => value).join(' ')].join(' ');
}

/** Tries again while the server or the workers are away, as a person would. */
async function patiently<T>(
  call: () => Promise<T>,
  isAway = (error: unknown): boolean => error instanceof UnreachableError,
): Promise<T> {
  for (const limit = Date.now() + OPERATION_MS; ; await sleep(300)) {
    try {
      return await call();
    } catch (error) {
      if (!isAway(error) || Date.now() > limit) throw error;
    }
  }
}
