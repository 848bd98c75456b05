// A stack's workflow cannot look after itself once it has been terminated, or when it is of an older format. So every
// worker keeps an eye on those of its task queue. All that it does can be done by several at once.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { Runtime, type Worker } from '@temporalio/worker';
import { unlessNotFound } from './client/errors.js';
import { migrationStart, stackStart, wasEndedFromOutside } from './client/starts.js';
import type { Profile } from './model/profile.js';
import { FORMAT_MEMO, stackRunsQuery, WorkflowType, workflowIds } from './model/protocol.js';

const STARTUP_POLL_MS = 100;
const SHORTEST_PAUSE_MS = 1000;
const CALL_MS = 30_000;

/** A migration that failed, for want of a key say, is tried again after this many rounds. */
const MIGRATION_ROUNDS = 4;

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
    const { client, taskQueue } = this;
    const due = new Map<string, number>();
    const failures: unknown[] = [];
    this.rounds++;
    for (const { name, runId, isOpen } of await this.within(() => this.suspects())) {
      if (!isRunning()) return;
      due.set(runId, this.due.get(runId) ?? 0);
      if ((due.get(runId) ?? 0) > this.rounds) continue;
      try {
        if (isOpen)
          await this.within(() => client.workflow.start(WorkflowType.migration, migrationStart(name, taskQueue)));
        else await this.within(() => this.restart(name));
        due.set(runId, isOpen ? this.rounds + MIGRATION_ROUNDS : Infinity);
      } catch (error) {
        failures.push(error);
      }
    }
    this.due = due;
    if (failures.length > 0) throw failures[0];
  }

  /** The listing is read raw, as the names of a memo's fields need no key. */
  private async suspects(): Promise<{ name: string; runId: string; isOpen: boolean }[]> {
    const { workflowService, options } = this.client;
    const request = { namespace: options.namespace, query: stackRunsQuery(this.taskQueue) };
    const prefix = workflowIds.stack('');
    const found = [];
    let nextPageToken: Uint8Array | undefined;
    do {
      const page = await workflowService.listWorkflowExecutions({ ...request, nextPageToken });
      for (const { execution, closeTime, memo } of page.executions) {
        const [workflowId, runId, isOpen] = [execution?.workflowId ?? '', execution?.runId ?? '', !closeTime];
        if (workflowId.startsWith(prefix) && !(isOpen && memo?.fields?.[FORMAT_MEMO]))
          found.push({ name: workflowId.slice(prefix.length), runId, isOpen });
      }
      nextPageToken = page.nextPageToken;
    } while (nextPageToken?.length);
    return found;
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
