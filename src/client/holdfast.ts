import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Client, WithStartWorkflowOperation } from '@temporalio/client';
import { isObject, type Json } from '../model/json.js';
import { inParallel } from '../model/lists.js';
import type { Approval, Plan } from '../model/plan.js';
import {
  type ApplyRequest,
  DEFAULT_TASK_QUEUE,
  type DestroyRequest,
  Message,
  type OperationProgress,
  type Receipt,
  Refusal,
  type RequestHeader,
  type RequestState,
  type StackState,
  type StackSummary,
  type Wait,
  WorkflowType,
  workflowIds,
} from '../model/protocol.js';
import type { LoadedStack } from '../stack/load.js';
import { CONNECT_MS, connectToTemporal, type TemporalOptions } from './connect.js';
import { RefusedError, refusalIn, UnreachableError } from './errors.js';
import { Link } from './link.js';
import { OperationHandle } from './operation-handle.js';
import { type StackStatus, statusOf } from './status.js';

export interface ConnectOptions extends TemporalOptions {
  taskQueue?: string;
}

export interface PlanOptions {
  /** Called while the plan waits, as it does for a member that EC2 does not show. */
  onWait?(wait: Wait): void;
  signal?: AbortSignal;
}

export interface ApplyOptions {
  /** A plan that was approved. The apply is refused if it would do anything else. */
  approval?: Approval;
  /** Submitting again under the same ID gives the same operation. */
  requestId?: string;
}

export interface DestroyOptions {
  requestId?: string;
  /** Leaves the blocks with `prevent_destroy`, and what they use, instead of refusing. */
  keepProtected?: boolean;
}

/** A request is void if no worker has taken it up in this time. The client waits a little longer, so that it knows. */
const ACCEPT_MS = 15_000;
const ACCEPT_MARGIN_MS = 3000;

/**
 * The typed client. Its methods throw `UnreachableError` where Temporal or a worker does not answer, and
 * `RefusedError` where a request is turned down. An operation that fails is not an error: its account says so.
 */
export class Holdfast {
  private readonly link: Link;

  constructor(client: Client, { taskQueue = DEFAULT_TASK_QUEUE }: Pick<ConnectOptions, 'taskQueue'> = {}) {
    this.link = new Link(client, taskQueue);
  }

  static async connect(options: ConnectOptions = {}): Promise<Holdfast> {
    return new Holdfast(await connectToTemporal(options), options);
  }

  close(): Promise<void> {
    return this.link.client.connection.close();
  }

  /** Reads EC2 and says what an apply would do. It changes nothing. */
  async plan({ name, submission }: LoadedStack, { onWait, signal }: PlanOptions = {}): Promise<Plan> {
    const { link } = this;
    await link.reachOwnStack(name);
    await link.ping(name);
    const workflowId = workflowIds.read(name, 'plan', randomUUID());
    const options = {
      workflowId,
      taskQueue: link.taskQueue,
      args: [name, submission],
      staticSummary: `plan \`${name}\``,
    };
    const handle = await link.within(CONNECT_MS, () => link.client.workflow.start(WorkflowType.plan, options));

    const done = new AbortController();
    const watch = async (): Promise<never> => {
      for (;;) {
        await sleep(1000, undefined, { signal: signal ? AbortSignal.any([signal, done.signal]) : done.signal });
        const { wait } = await link.query<OperationProgress>(workflowId, Message.progress);
        if (wait) onWait?.(wait);
      }
    };
    try {
      return await Promise.race([link.client.withAbortSignal(done.signal, () => handle.result()), watch()]);
    } catch (error) {
      const refusal = refusalIn(error);
      if (!refusal) await link.within(CONNECT_MS, () => handle.cancel()).catch(() => undefined);
      throw refusal ?? error;
    } finally {
      done.abort();
    }
  }

  /** Returns as soon as the stack has accepted it. */
  async apply(
    { name, submission }: LoadedStack,
    { approval: plan, requestId }: ApplyOptions = {},
  ): Promise<OperationHandle> {
    await this.link.reachOwnStack(name);
    const approval = plan && { revision: plan.revision, lookups: plan.lookups, digest: plan.digest };
    return this.submit<ApplyRequest>(name, Message.apply, requestId, { submission, approval });
  }

  /** Cancels a running apply first. */
  async destroy(name: string, { requestId, keepProtected }: DestroyOptions = {}): Promise<OperationHandle> {
    if (!(await this.link.reachOwnStack(name))) throw RefusedError.noStack(name);
    return this.submit<DestroyRequest>(name, Message.destroy, requestId, { keepProtected });
  }

  /** The operation of that request. Without one, that which is running or, if none is, the last. */
  async operation(name: string, requestId?: string): Promise<OperationHandle> {
    const request = await this.link.askStack<RequestState | null>(name, Message.request, requestId ? [requestId] : []);
    if (!request && requestId) throw new RefusedError(Refusal.noStack, `${name} knows of no request ${requestId}`);
    if (!request) throw RefusedError.noStack(name);
    return new OperationHandle(this.link, name, request.requestId);
  }

  /** Cancels what the stack is running, if anything. The cancel stands even if no worker is there to answer. */
  async cancel(name: string): Promise<OperationHandle | undefined> {
    const summary = summaryIn((await this.link.reachStack(name))?.memo);
    await this.link.cancel(name);
    const latest = await this.operation(name);
    const wasRunning = summary?.status === 'applying' || summary?.status === 'destroying';
    return wasRunning || (await latest.progress()) ? latest : undefined;
  }

  async status(name: string): Promise<StackStatus> {
    const state = await this.link.askStack<StackState>(name, Message.state);
    if (state.record.revision === 0) throw RefusedError.noStack(name);
    return statusOf(state);
  }

  async outputs(name: string): Promise<Record<string, Json>> {
    return (await this.status(name)).outputs;
  }

  /** Every stack that has, or may have, something in EC2. This needs no worker. */
  list(): Promise<StackSummary[]> {
    const { workflow } = this.link.client;
    const query = `WorkflowType = '${WorkflowType.stack}' AND ExecutionStatus IN ('Running', 'Terminated')`;
    return this.link.within(30_000, async () => {
      const ids = new Set<string>();
      for await (const { workflowId } of workflow.list({ query })) ids.add(workflowId);
      const summaries: StackSummary[] = [];
      // The listing lags, and includes runs that have been succeeded, so each is read as it is now.
      await inParallel([...ids], 16, async (id) => {
        const summary = summaryIn((await workflow.getHandle(id).describe()).memo);
        if (summary && summary.status !== 'destroyed') summaries.push(summary);
      });
      return summaries.sort((a, b) => a.name.localeCompare(b.name));
    });
  }

  private async submit<Request extends RequestHeader>(
    name: string,
    update: string,
    requestId: string = randomUUID(),
    body: Omit<Request, keyof RequestHeader>,
  ): Promise<OperationHandle> {
    const { link } = this;
    const acceptBy = (await link.ping(name)) + ACCEPT_MS;
    const startWorkflowOperation = new WithStartWorkflowOperation(WorkflowType.stack, {
      workflowId: workflowIds.stack(name),
      taskQueue: link.taskQueue,
      workflowIdConflictPolicy: 'USE_EXISTING',
      staticSummary: `stack \`${name}\``,
    });
    try {
      const receipt = await link.within(ACCEPT_MS + ACCEPT_MARGIN_MS, () =>
        link.client.workflow.executeUpdateWithStart<() => Promise<unknown>, Receipt, [unknown]>(update, {
          args: [{ ...body, requestId, acceptBy }],
          startWorkflowOperation,
        }),
      );
      return new OperationHandle(link, name, receipt.requestId);
    } catch (error) {
      throw error instanceof RefusedError && error.type === Refusal.expired
        ? UnreachableError.worker(link.taskQueue, error)
        : error;
    }
  }
}

export function summaryIn(memo: Record<string, unknown> | undefined): StackSummary | undefined {
  const isSummary = (value: unknown): value is StackSummary => isObject(value) && typeof value.status === 'string';
  return isSummary(memo?.holdfast) ? memo.holdfast : undefined;
}
