import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Client, Connection, TimeoutFailure, type WorkflowExecutionDescription } from '@temporalio/client';
import { Message, Refusal, WorkflowType, workflowIds } from '../model/protocol.js';
import type { KeyError } from '../secrets/keys.js';
import {
  causesOf,
  GrpcStatus,
  grpcStatusOf,
  RefusedError,
  refusalIn,
  UnreachableError,
  unlessNotFound,
} from './errors.js';
import { keyErrorIn } from './key-errors.js';
import { query } from './query.js';

/** Long enough for a live worker to take over from one that has just died. */
const WORKER_WAIT_MS = 5000;

/** The calls to Temporal that the client is made of. Each ends within seconds, with an error that says what is missing. */
export class Link {
  constructor(
    readonly client: Client,
    readonly taskQueue: string,
  ) {}

  async within<T>(ms: number, call: () => Promise<T>, taskQueue = this.taskQueue): Promise<T> {
    try {
      return await this.client.withDeadline(Date.now() + ms, call);
    } catch (error) {
      throw keyErrorIn(error) ?? refusalIn(error) ?? (await this.explain(error, taskQueue));
    }
  }

  /**
   * Makes a round trip through a worker, and returns the server's time. Both ways are encrypted wherever a key is set,
   * so a client and a worker that cannot read each other find out here, before anything secret is sent.
   */
  async ping(name: string): Promise<number> {
    const workflowId = workflowIds.read(name, 'ping', randomUUID());
    try {
      return await this.within(WORKER_WAIT_MS, () =>
        this.client.workflow.execute<(challenge: object) => Promise<number>>(WorkflowType.ping, {
          workflowId,
          taskQueue: this.taskQueue,
          args: [{}],
          staticSummary: 'check that a worker is there',
          workflowExecutionTimeout: WORKER_WAIT_MS,
          workflowTaskTimeout: WORKER_WAIT_MS / 2,
        }),
      );
    } catch (error) {
      const isSilence = error instanceof UnreachableError && error.missing === 'worker';
      throw (isSilence && (await this.keyErrorOf(workflowId))) || error;
    }
  }

  query<T>(workflowId: string, name: string, args: unknown[] = [], taskQueue?: string): Promise<T> {
    return this.within(
      WORKER_WAIT_MS,
      () => query<T>(this.client.workflow.getHandle(workflowId), name, args),
      taskQueue,
    );
  }

  /**
   * Describes a stack's workflow, if it has one. One that was terminated is started again first: the new run takes
   * over its record, and finds out how its operation ended.
   */
  async reachStack(name: string): Promise<WorkflowExecutionDescription | undefined> {
    const workflowId = workflowIds.stack(name);
    const described = await this.within(WORKER_WAIT_MS, () =>
      this.client.workflow.getHandle(workflowId).describe(),
    ).catch(unlessNotFound);
    if (described && described.status.name !== 'RUNNING' && described.status.name !== 'COMPLETED') {
      const options = stackStart(name, described.taskQueue);
      await this.within(WORKER_WAIT_MS, () => this.client.workflow.start(WorkflowType.stack, options));
    }
    return described;
  }

  /** An open stack takes a request whichever queue it names, and would run it with another account's credentials. */
  async reachOwnStack(name: string): Promise<WorkflowExecutionDescription | undefined> {
    const described = await this.reachStack(name);
    if (!described || described.status.name === 'COMPLETED' || described.taskQueue === this.taskQueue) return described;
    throw new RefusedError(
      Refusal.wrongQueue,
      `${name} is on the task queue "${described.taskQueue}", not on "${this.taskQueue}"`,
    );
  }

  /** Asks a stack, which answers nothing while a new run is still reading the record. */
  async askStack<T>(name: string, question: string, args: unknown[] = []): Promise<T> {
    for (;;) {
      const described = await this.reachStack(name);
      if (!described) throw RefusedError.noStack(name);
      const answer = await this.query<T | undefined>(described.workflowId, question, args, described.taskQueue);
      if (answer !== undefined) return answer;
      await sleep(50);
    }
  }

  /** Waits for a workflow to close, for as long as that takes. */
  resultOf<T>(handle: { result(): Promise<T> }, signal: AbortSignal): Promise<T> {
    // The SDK leaves a listener behind for each long poll, and Node would warn of the eleventh.
    setMaxListeners(0, signal);
    return this.client.withAbortSignal(signal, () => handle.result());
  }

  /** Without a request ID, whatever the stack is running. A stack that has closed is running nothing. */
  async cancel(name: string, requestId?: string): Promise<void> {
    const handle = this.client.workflow.getHandle(workflowIds.stack(name));
    const args = requestId === undefined ? [] : [requestId];
    await this.within(WORKER_WAIT_MS, () => handle.signal(Message.cancel, ...args)).catch(unlessNotFound);
  }

  /** A worker that cannot decrypt a workflow's input seems absent. It says why only in the history. */
  private async keyErrorOf(workflowId: string): Promise<KeyError | undefined> {
    const history = await this.client
      .withDeadline(Date.now() + 1000, () => this.client.workflow.getHandle(workflowId).fetchHistory())
      .catch(() => undefined);
    return keyErrorIn(
      history?.events?.map((event) => event.workflowTaskFailedEventAttributes?.failure?.message).join(),
    );
  }

  /** Silence can be the server's or the worker's. A call that needs no worker tells which. */
  private async explain(error: unknown, taskQueue: string): Promise<unknown> {
    const { deadlineExceeded, failedPrecondition, unavailable, cancelled } = GrpcStatus;
    const status = grpcStatusOf(error);
    const isSilence = [deadlineExceeded, failedPrecondition, unavailable, cancelled].some((code) => code === status);
    if (!isSilence && !causesOf(error).some((cause) => cause instanceof TimeoutFailure)) return error;
    const { connection, workflowService } = this.client;
    const isServerUp = await this.client
      .withDeadline(Date.now() + 1000, () => workflowService.getSystemInfo({}))
      .catch(() => undefined);
    const address = connection instanceof Connection ? connection.options.address : 'its address';
    return isServerUp ? UnreachableError.worker(taskQueue, error) : UnreachableError.temporal(address, error);
  }
}

export function stackStart(
  name: string,
  taskQueue: string,
): { workflowId: string; taskQueue: string; workflowIdConflictPolicy: 'USE_EXISTING'; staticSummary: string } {
  return {
    workflowId: workflowIds.stack(name),
    taskQueue,
    workflowIdConflictPolicy: 'USE_EXISTING',
    staticSummary: `stack \`${name}\``,
  };
}
