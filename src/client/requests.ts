// The two ways to ask for work: a short workflow that only reads, and an update of a stack.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { WithStartWorkflowOperation } from '@temporalio/client';
import {
  Message,
  type OperationProgress,
  Refusal,
  type RequestHeader,
  type Wait,
  WorkflowType,
  workflowIds,
} from '../model/protocol.js';
import { CONNECT_MS } from './connect.js';
import { RefusedError, refusalIn, UnreachableError } from './errors.js';
import type { Link } from './link.js';
import { stackStart } from './starts.js';

export interface ReadOptions {
  /** Called while it waits, as a plan does for a member that EC2 does not show. */
  onWait?(wait: Wait): void;
  signal?: AbortSignal;
}

/**
 * A request is void if no worker has taken it up in this time. A worker that took it up just before has Temporal's ten
 * seconds for a workflow task to answer. The client waits for that too, so that what it reports as not sent never runs.
 */
const ACCEPT_MS = 15_000;
const ACCEPT_MARGIN_MS = 12_000;

/** `subject` is a stack's name or a region. A read that is given up on is cancelled. */
export async function runRead<Result>(
  link: Link,
  purpose: 'plan' | 'survey' | 'audit' | 'export',
  [subject, ...rest]: [string, ...unknown[]],
  { onWait, signal }: ReadOptions,
): Promise<Result> {
  await link.ping(subject);
  const workflowId = workflowIds.read(subject, purpose, randomUUID());
  const options = {
    workflowId,
    taskQueue: link.taskQueue,
    args: [subject, ...rest],
    staticSummary: `${purpose} \`${subject}\``,
  };
  const handle = await link.within(CONNECT_MS, () => link.client.workflow.start(WorkflowType[purpose], options));

  const done = new AbortController();
  const watch = async (): Promise<never> => {
    for (;;) {
      await sleep(1000, undefined, { signal: signal ? AbortSignal.any([signal, done.signal]) : done.signal });
      const { wait } = await link.query<OperationProgress>(workflowId, Message.progress);
      if (wait) onWait?.(wait);
    }
  };
  try {
    return await Promise.race([link.resultOf(handle, done.signal), watch()]);
  } catch (error) {
    const refusal = refusalIn(error);
    if (!refusal) await link.within(CONNECT_MS, () => handle.cancel()).catch(() => undefined);
    throw refusal ?? error;
  } finally {
    done.abort();
  }
}

export async function sendRequest<Request extends RequestHeader, Result>(
  link: Link,
  name: string,
  update: string,
  requestId: string = randomUUID(),
  body: Omit<Request, keyof RequestHeader>,
): Promise<Result> {
  const acceptBy = (await link.ping(name)) + ACCEPT_MS;
  const startWorkflowOperation = new WithStartWorkflowOperation(WorkflowType.stack, stackStart(name, link.taskQueue));
  try {
    return await link.within(ACCEPT_MS + ACCEPT_MARGIN_MS, () =>
      link.client.workflow.executeUpdateWithStart<() => Promise<unknown>, Result, [unknown]>(update, {
        args: [{ ...body, requestId, acceptBy }],
        startWorkflowOperation,
      }),
    );
  } catch (error) {
    throw error instanceof RefusedError && error.type === Refusal.expired
      ? UnreachableError.worker(link.taskQueue, error)
      : error;
  }
}
