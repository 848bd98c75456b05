import type { AccountEntry, Outcome } from '../../model/account.js';
import type { Key } from '../../model/keys.js';
import type { OperationLedger } from '../../model/ledger.js';
import type { Order, Resumption } from '../../model/order.js';
import type { Plan } from '../../model/plan.js';
import { describeProblem, type Failure, type Problem } from '../../model/problem.js';
import type { OperationProgress, Phase } from '../../model/protocol.js';
import type { StackRecord } from '../../model/record.js';
import type { Settings } from '../../model/work.js';
import { Estate } from '../estate.js';
import { index } from '../ui/search.js';
import { Waiter, wakeAt } from '../waiting.js';

export type OperationInput = {
  requestId: string;
  /** Part of every attempt key. */
  operationId: string;
  /** The run of the stack that has started it. */
  startedBy: string;
  record: StackRecord;
  settings: Settings;
  order: Order;
  resumed?: Resumption;
};

/** Format 1 numbered an operation's jobs by their blocks, and had fewer than this. */
const FIRST_RESUMED_JOB = 1000;

/** The state of one apply or destroy. */
export class Operation {
  readonly estate: Estate;
  readonly waiter: Waiter;
  readonly startedAt: number;
  readonly deadlineAt?: number;
  readonly warnings: string[] = [];
  readonly attention: string[] = [];
  readonly spared: Record<string, string> = {};
  /** The blocks that have work to do, and have not begun it. */
  readonly pending = new Map<string, number>();
  /** By address, the members that were not made although nothing failed, and the blocks passed over for that. */
  readonly missing = new Map<string, Key[]>();
  readonly passedOver: string[] = [];
  readonly transfers: AccountEntry[] = [];
  private currentPhase: Phase = 'planning';
  plan?: Plan;
  failure?: Failure;
  /** It has begun a deletion of its own accord, which cannot be undone. */
  hasDeleted: boolean;
  isClosed = false;
  /** How many jobs it has handed out. Each has attempt keys of its own. */
  jobs: number;
  /** The IDs that it is about to import, for other stacks' imports to see. */
  importing: string[] = [];

  constructor(
    readonly input: OperationInput,
    private readonly isCancelled: () => boolean,
  ) {
    const { record, settings, order, resumed } = input;
    const { blocks, ...header } = record;
    this.estate = new Estate(header, blocks, settings, resumed?.logs);
    this.startedAt = resumed?.startedAt ?? Date.now();
    this.failure = resumed?.failure;
    this.hasDeleted = resumed?.hasDeleted ?? false;
    this.jobs = resumed ? FIRST_RESUMED_JOB : 0;
    this.waiter = new Waiter(settings.profile, this.shouldStop);
    if ('deadlineMs' in order) {
      this.deadlineAt = this.startedAt + order.deadlineMs;
      wakeAt(this.deadlineAt, 'deadline');
    }
  }

  get phase(): Phase {
    return this.currentPhase;
  }

  enter(phase: Phase): void {
    this.currentPhase = phase;
    this.index(phase);
  }

  index(status: Phase | Outcome): void {
    const { settings, record, order } = this.input;
    index(settings, { name: record.name, region: 'region' in order ? order.region : record.target?.region, status });
  }

  readonly shouldStop = (): boolean => this.failure !== undefined || this.isCancelled() || this.isPastDeadline;

  /** Blocks keep the deadline themselves, so that each can say what it was waiting for. */
  readonly shouldStopBlocks = (): boolean => this.failure !== undefined || this.isCancelled();

  private get isPastDeadline(): boolean {
    return Date.now() >= (this.deadlineAt ?? Infinity);
  }

  /** The first failure is the cause. Blocks that are stopped because of it report only that they were cancelled. */
  fail(failure: Failure | undefined): void {
    this.failure ??= failure?.kind === 'cancelled' && this.isCancelled() ? this.interruption : failure;
  }

  failOn(problem: Pick<Problem, 'code' | 'message'>): void {
    this.fail({ kind: 'failed', code: problem.code, message: describeProblem(problem) });
  }

  /** Why it has stopped with work left, when nothing failed. */
  get interruption(): Failure {
    if (this.isCancelled() || !this.isPastDeadline) return { kind: 'cancelled', message: 'it was cancelled' };
    const { wait } = this.waiter;
    return {
      kind: 'timed-out',
      code: wait?.code,
      message: `the deadline passed${wait ? `: ${describeProblem(wait)}` : ''}`,
    };
  }

  get progress(): OperationProgress {
    const { estate, pending, phase } = this;
    const addresses = new Set([...estate.progress.keys(), ...estate.errands.keys(), ...pending.keys()]);
    const blocks = estate.addresses
      .filter((address) => addresses.has(address))
      .map((address) => {
        const waiting = {
          address,
          state: 'pending' as const,
          wanted: pending.get(address) ?? 0,
          begun: 0,
          finished: 0,
        };
        return estate.errands.has(address)
          ? (estate.reports.get(address)?.progress ?? waiting)
          : (estate.progress.get(address) ?? waiting);
      });
    const deadlineAt = phase === 'undoing' ? undefined : this.deadlineAt;
    return { phase, deadlineAt, wait: this.waiter.wait, blocks, active: [...estate.errands.keys()] };
  }

  get ledger(): OperationLedger {
    const { estate, warnings, attention, spared, failure, isClosed } = this;
    return {
      ticket: this.input.operationId,
      record: estate.record,
      logs: estate.logs,
      errands: [...estate.errands.values()],
      skipped: [...this.passedOver, ...this.pending.keys()],
      warnings,
      attention,
      spared,
      transfers: this.transfers,
      failure,
      isClosed,
    };
  }
}
