// A stack's workflow cannot look after itself once it has been terminated, or when it is of an older format. So every
// worker keeps an eye on those of its task queue. All that it does can be done by several at once.

import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { Runtime, type Worker } from '@temporalio/worker';
import { unlessNotFound } from './client/errors.js';
import { migrationStart, stackStart, wasEndedFromOutside } from './client/starts.js';
import { endIfResetCopy } from './migration/reset-copies.js';
import type { Profile } from './model/profile.js';
import { FORMAT_MEMO, stackRunsQuery, WorkflowType, workflowIds } from './model/protocol.js';

const STARTUP_POLL_MS = 100;
const SHORTEST_PAUSE_MS = 1000;
const CALL_MS = 30_000;

/** A migration that failed, for want of a key say, is tried again after this many rounds. */
const RETRY_ROUNDS = 4;

const STACK_PREFIX = workflowIds.stack('');

type Run = { workflowId: string; runId: string; isOpen: boolean; isStack: boolean };

/** Runs for as long as the worker does, and never keeps the process alive. It never rejects. */
export async function supervise(worker: Worker, profile: Profile): Promise<void> {
  const { client, options } = worker;
  const pause = (ms: number): Promise<void> => sleep(ms, undefined, { ref: false });
  while (worker.getState() === 'INITIALIZED') await pause(STARTUP_POLL_MS);
  const supervisor = client && new Supervisor(client, options.taskQueue);
  const isRunning = (): boolean => worker.getState() === 'RUNNING';
  while (supervisor && isRunning()) {
    await supervisor.round(isRunning).catch((error: unknown) => {
      if (isRunning()) Runtime.instance().logger.warn('The stacks could not be checked', { error });
    });
    await pause(Math.max(SHORTEST_PAUSE_MS, profile.sweepEveryMs));
  }
}

class Supervisor {
  private rounds = 0;
  /** By run ID, the round in which each is next due. Closed runs stay listed until they expire. */
  private due = new Map<string, number>();

  constructor(
    private readonly client: Client,
    private readonly taskQueue: string,
  ) {}

  async round(isRunning: () => boolean): Promise<void> {
    const due = new Map<string, number>();
    const failures: unknown[] = [];
    this.rounds++;
    for (const run of await this.within(() => this.suspects())) {
      if (!isRunning()) return;
      const round = this.due.get(run.runId) ?? 0;
      due.set(run.runId, round);
      if (round > this.rounds) continue;
      try {
        const isSettled = await this.within(() => this.lookAfter(run));
        due.set(run.runId, isSettled ? Infinity : this.rounds + RETRY_ROUNDS);
      } catch (error) {
        failures.push(error);
      }
    }
    this.due = due;
    if (failures.length > 0) throw failures[0];
  }

  /** The listing is read raw, as the names of a memo's fields need no key. */
  private async suspects(): Promise<Run[]> {
    const { workflowService, options } = this.client;
    const inner = `WorkflowType IN ('${WorkflowType.operation}', '${WorkflowType.resource}') AND ExecutionStatus = 'Running'`;
    const query = `(${stackRunsQuery(this.taskQueue)}) OR (${inner} AND TaskQueue = ${JSON.stringify(this.taskQueue)})`;
    const found: Run[] = [];
    let nextPageToken: Uint8Array | undefined;
    do {
      const page = await workflowService.listWorkflowExecutions({ namespace: options.namespace, query, nextPageToken });
      for (const { execution, type, closeTime, memo } of page.executions) {
        const [workflowId, runId, isOpen] = [execution?.workflowId ?? '', execution?.runId ?? '', !closeTime];
        if (workflowId.startsWith(STACK_PREFIX) && !(isOpen && memo?.fields?.[FORMAT_MEMO]))
          found.push({ workflowId, runId, isOpen, isStack: type?.name === WorkflowType.stack });
      }
      nextPageToken = page.nextPageToken;
    } while (nextPageToken?.length);
    return found;
  }

  /** Returns whether the run needs no further look. */
  private async lookAfter({ workflowId, runId, isOpen, isStack }: Run): Promise<boolean> {
    if (!isStack) return endIfResetCopy(this.client, workflowId, runId);
    const name = workflowId.slice(STACK_PREFIX.length);
    if (isOpen) await this.client.workflow.start(WorkflowType.migration, migrationStart(name, this.taskQueue));
    else await this.restart(name);
    return !isOpen;
  }

  private async restart(name: string): Promise<void> {
    const { workflow } = this.client;
    const latest = await workflow.getHandle(workflowIds.stack(name)).describe().catch(unlessNotFound);
    if (!latest || !wasEndedFromOutside(latest) || latest.taskQueue !== this.taskQueue) return;
    await workflow.start(WorkflowType.stack, stackStart(name, this.taskQueue));
    Runtime.instance().logger.warn('A stack had been terminated or reset, and was started again', { stack: name });
  }

  private within<T>(call: () => Promise<T>): Promise<T> {
    return this.client.withDeadline(Date.now() + CALL_MS, call);
  }
}
