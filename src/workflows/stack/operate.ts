// Runs an operation for the stack, and gets its record back however it ends.
import { ApplicationFailure } from '@temporalio/workflow';
import { isObject } from '../../model/json.js';
import { type RunningRequest, WorkflowType, workflowIds } from '../../model/protocol.js';
import type { StackRecord } from '../../model/record.js';
import { attemptPrefix } from '../../model/tags.js';
import type { Settings } from '../../model/work.js';
import { closeAccount, terminatedAccount } from '../account.js';
import { patiently } from '../calls.js';
import { seeThrough, startWhenVacant, stoppingIf } from '../children.js';
import { Estate } from '../estate.js';
import type { holdfastOperation, OperationResult } from '../operation/index.js';
import type { OperationInput } from '../operation/state.js';

/** @param onStart Is told the ID of the operation's run. */
export async function operate(
  input: OperationInput,
  running: RunningRequest,
  shouldStop: () => boolean,
  onStart: (runId: string) => void,
): Promise<OperationResult> {
  const { record, settings, order } = input;
  const child = await startWhenVacant<typeof holdfastOperation>(WorkflowType.operation, {
    workflowId: workflowIds.operation(record.name),
    args: [input],
    summary: `${order.operation} ${record.name}`,
    profile: settings.profile,
  });
  onStart(child.firstExecutionRunId);

  const { result, failure } = await seeThrough(child, shouldStop);
  const [ending] = (failure?.cause instanceof ApplicationFailure && failure.cause.details) || [result];
  return isOperationResult(ending) ? ending : salvage(record, running, settings, shouldStop);
}

function isOperationResult(value: unknown): value is OperationResult {
  return isObject(value) && isObject(value.account) && isObject(value.record);
}

/** Pieces together what an operation did, after it or the stack was ended from outside. It waits for whatever still runs. */
export async function salvage(
  before: StackRecord,
  running: RunningRequest,
  settings: Settings,
  shouldStop: () => boolean,
): Promise<OperationResult> {
  const { operationId, acceptedAt: startedAt } = running;
  const workflowId = workflowIds.operation(before.name);
  const activities = patiently(settings.profile, 'find out what the last operation did');
  const ledger = await stoppingIf(shouldStop, workflowId, activities.readOperationLedger(workflowId, operationId));
  if (ledger?.isClosed) return { record: ledger.record, account: closeAccount({ ...running, startedAt }, ledger) };

  const { blocks, ...header } = ledger?.record ?? before;
  const estate = new Estate(header, blocks, settings, ledger?.logs);
  // A termination asks the operation's children to stop. A reset does not.
  await Promise.all((ledger?.errands ?? []).map((errand) => estate.salvage(errand, () => true)));
  if (!ledger && header.target) {
    for (const address of running.addresses.filter((candidate) => !estate.traits(candidate).surveyed))
      estate.write(address, (book) => book.suspect(attemptPrefix(header.stackId, operationId)));
  }
  const { record, logs } = estate;
  return { record, account: terminatedAccount(running, { ...ledger, record, logs }) };
}
