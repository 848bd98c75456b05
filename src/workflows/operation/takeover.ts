import type { TakeoverOrder } from '../../model/order.js';
import { Refusal } from '../../model/protocol.js';
import { takeoverOf } from '../../model/takeover.js';
import { plural } from '../../model/words.js';
import type { SurveyResult } from '../../model/work.js';
import { takeOverRecord } from '../../record/operations.js';
import { mayTryAgain } from '../planning.js';
import { acquire, undoImport } from './import.js';
import type { Operation } from './state.js';
import { claimAll, noteTransfers } from './tagging.js';

/** A recovery or an import. It changes the record and Holdfast's own tags, and never a resource. */
export async function takeOver(operation: Operation, order: TakeoverOrder): Promise<void> {
  const { record, input } = operation;
  const isImport = order.operation === 'import';
  const surveyed = await survey(operation, order);
  if (!surveyed) {
    // Before it was resumed, it may have tagged something.
    if (isImport && input.resumed && record.header.target) await undoImport(operation, []);
    return;
  }
  const { taken, left, warnings } = surveyed.survey;
  if (isImport && !(await acquire(operation, surveyed.survey))) return;

  takeOverRecord(record, isImport ? surveyed.record : { ...surveyed.record, claim: input.operationId });
  operation.warnings.push(
    ...warnings,
    ...left.map(({ address, id, reason }) => `${address} (${id}) was left alone: ${reason}`),
  );
  noteTransfers(operation, taken, isImport ? 'imported' : 'recovered');
  if (!isImport) await claimAll(operation);
}

/** Undefined where the operation has failed instead. */
async function survey(operation: Operation, order: TakeoverOrder): Promise<SurveyResult | undefined> {
  const { record, profile, waiter } = operation;
  const { submission, approval, deadlineMs } = order;
  const request = { submission, record: record.snapshot, profile, deadlineMs, takeover: takeoverOf(order) };
  const result = operation.require(
    await waiter.persist('read what there is', (a) => a.planTakeover(request), mayTryAgain),
  );
  if (!result) return undefined;
  const { stackId, lives, digest } = result.survey;
  if (order.operation === 'recover' && stackId === undefined) {
    const choices = lives.map((life) => `${life.stackId} (${plural(life.resources, 'resource')})`);
    operation.failOn({ code: 'SeveralLives', message: `pick one by its stack ID: ${choices.join(', ')}` });
  } else if (approval && approval.digest !== digest) {
    operation.failOn({
      code: Refusal.stale,
      message: 'the resources have changed since this was approved; look again',
    });
  } else return result;
  return undefined;
}
