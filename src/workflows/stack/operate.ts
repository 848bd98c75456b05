// Runs an operation for the stack, and gets its record back however it ends.
import { ApplicationFailure } from '@temporalio/workflow';
import { isObject } from '../../model/json.js';
import { type StackState, WorkflowType, workflowIds } from '../../model/protocol.js';
import { attemptPrefix } from '../../model/tags.js';
import type { Settings } from '../../model/work.js';
import { closeAccount } from '../account.js';
import { patiently } from '../calls.js';
import { seeThrough, startWhenVacant } from '../children.js';
import { Estate } from '../estate.js';
import type { holdfastOperation, OperationResult } from '../operation/index.js';
import type { OperationInput } from '../operation/state.js';

type Running = NonNullable<StackState['running']>;

export async function operate(
  input: OperationInput,
  running: Running,
  shouldStop: () => boolean,
): Promise<OperationResult> {
  const { record, settings, order } = input;
  const workflowId = workflowIds.operation(record.name);
  const child = await startWhenVacant<typeof holdfastOperation>(WorkflowType.operation, {
    workflowId,
    args: [input],
    summary: `${order.operation} ${record.name}`,
    awaitVacancy: () =>
      patiently(settings.profile, 'find out what the last operation did').salvageOperation(workflowId),
  });
  running.runId = child.firstExecutionRunId;

  const ending = await seeThrough(child, shouldStop);
  if ('result' in ending) return ending.result;
  const { cause } = ending.failure;
  const [details] = (cause instanceof ApplicationFailure && cause.details) || [];
  return isOperationResult(details) ? details : salvage(record, running, settings);
}

function isOperationResult(value: unknown): value is OperationResult {
  return isObject(value) && isObject(value.account) && isObject(value.record);
}

/** Pieces together what an operation did, after it or the stack was terminated. It waits for whatever still runs. */
export async function salvage(
  before: StackState['record'],
  running: Running,
  settings: Settings,
): Promise<OperationResult> {
  const { operationId, acceptedAt: startedAt } = running;
  const found = await patiently(settings.profile, 'find out what the last operation did').salvageOperation(
    workflowIds.operation(before.name),
  );
  const ledger = found?.operationId === operationId ? found : undefined;
  if (ledger?.isClosed) return { record: ledger.record, account: closeAccount({ ...running, startedAt }, ledger) };

  const { blocks, ...header } = ledger?.record ?? before;
  const estate = new Estate(header, blocks, settings, ledger?.logs);
  await Promise.all((ledger?.errands ?? []).map((errand) => estate.salvage(errand)));
  if (!ledger && header.target) {
    for (const address of running.addresses.filter((candidate) => !estate.traits(candidate).surveyed)) {
      estate.suspect(address, attemptPrefix(header.stackId, operationId));
    }
  }
  const { record, logs } = estate;
  const failure = { kind: 'failed', code: 'WorkflowTerminated', message: 'its workflow was terminated' } as const;
  const attention = [`The ${running.operation} was terminated, so it undid nothing. ${remedyAfter(running)}`];
  const salvaged = {
    operationId,
    isClosed: true,
    errands: [],
    skipped: [],
    warnings: [],
    spared: {},
    ...ledger,
    record,
    logs,
    failure,
    attention,
  };
  return { record, account: closeAccount({ ...running, startedAt }, salvaged) };
}

function remedyAfter({ operation }: Running): string {
  return operation === 'apply' || operation === 'destroy'
    ? 'What it made is recorded: apply or destroy again'
    : `It may have got partway: ${operation} again, before any apply or destroy`;
}
