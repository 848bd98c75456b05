import type { OperationHandle } from '../client/operation-handle.js';
import type { Account } from '../model/account.js';
import { DEFAULT_ADDRESS } from '../model/protocol.js';
import { Exit, exitFor } from './exit.js';
import type { OperationOptions, ReportOptions } from './options.js';
import { renderAccount } from './render/account.js';
import { renderPlan } from './render/plan.js';
import { progressView } from './render/progress.js';
import { catchInterrupts, whenAborted } from './signals.js';
import { note, report } from './terminal.js';

interface Reporting extends ReportOptions {
  /** Prints the account, for a command that has more to say. */
  reportAccount?(account: Account): void;
}

interface Following extends Reporting {
  showPlan?: boolean;
  cancelOn?: AbortSignal;
  detachOn: AbortSignal;
}

/** Shows an operation until it ends, prints its account, and returns the exit code. */
export async function follow(
  operation: OperationHandle,
  { json, reportAccount, showPlan, cancelOn, detachOn }: Following,
): Promise<number> {
  const view = progressView();
  let cancelling: Promise<void> | undefined;
  const cancel = async (): Promise<void> => {
    view.say({ text: 'Cancelling. Another Ctrl-C detaches, and the clean-up goes on.', tone: 'yellow' });
    await operation
      .cancel()
      .catch((error: Error) => view.say({ text: `The cancel was not delivered. ${error.message}`, tone: 'red' }));
  };
  if (cancelOn) {
    void whenAborted(cancelOn).then(() => {
      cancelling = cancel();
    });
  }

  await Promise.race([whenAborted(detachOn), noteLink(operation)]);

  let absence: string | undefined;
  const result = operation.result({
    signal: detachOn,
    onPlan: showPlan ? (plan) => view.say(...renderPlan(plan), '') : undefined,
    onProgress: (progress) => {
      absence = undefined;
      if (!detachOn.aborted) view.show(progress);
    },
    onUnreachable: ({ message }) => {
      if (absence !== message) view.say({ text: `${message} The operation goes on from there.`, tone: 'yellow' });
      absence = message;
    },
  });
  const account = await Promise.race([whenAborted(detachOn), result]).finally(view.close);
  if (account) {
    if (reportAccount) reportAccount(account);
    else report(json, account, renderAccount);
    return exitFor(account.outcome);
  }
  await cancelling;
  note(`Detached. "holdfast watch ${operation.stack}" follows it again.`);
  return Exit.detached;
}

/** Submits an operation and follows it. A Ctrl-C that comes while it is being submitted cancels it as soon as it can. */
export async function submitAndFollow(
  submit: () => Promise<OperationHandle>,
  options: OperationOptions & Reporting,
  showPlan = false,
): Promise<number> {
  const { first, second } = catchInterrupts();
  const operation = await submit();
  const { stack, requestId, replayed } = operation;
  if (replayed)
    note({
      text: `${requestId} had been submitted before. This is a replay of that operation: nothing new is started.`,
      tone: 'yellow',
    });
  if (!options.detach || first.aborted)
    return follow(operation, { ...options, showPlan, cancelOn: first, detachOn: second });
  await noteLink(operation);
  report(options.json, { stack, requestId, ...(replayed && { replayed }) }, () => [
    `Submitted as ${requestId}. "holdfast watch ${stack}" follows it.`,
  ]);
  return Exit.done;
}

/** Temporal does not say where its web UI is. Only beside the default address is there a good guess. */
async function noteLink(operation: OperationHandle): Promise<void> {
  const { HOLDFAST_UI_URL, TEMPORAL_ADDRESS = DEFAULT_ADDRESS, TEMPORAL_PROFILE } = process.env;
  const base =
    HOLDFAST_UI_URL || (TEMPORAL_ADDRESS === DEFAULT_ADDRESS && !TEMPORAL_PROFILE && 'http://127.0.0.1:8233');
  // The operation has been accepted, and a worker that has gone since must not make that look like a failure.
  const url = base && (await operation.url(base).catch(() => undefined));
  if (url) note({ text: `In the web UI: ${url}`, tone: 'dim' });
}
