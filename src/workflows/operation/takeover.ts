// Recovery and import. They change the record and Holdfast's own tags, and never a resource.

import type { TakeoverOrder } from '../../model/order.js';
import { unpack } from '../../model/pack.js';
import { Refusal } from '../../model/protocol.js';
import { takeoverOf } from '../../model/takeover.js';
import { plural } from '../../model/words.js';
import type { SurveyResult } from '../../model/work.js';
import { ask } from '../calls.js';
import { mayTryAgain } from '../planning.js';
import { acquire, undoImport } from './import.js';
import type { Operation } from './state.js';
import { claimAll, noteTransfers } from './tagging.js';

export async function takeOver(operation: Operation, order: TakeoverOrder): Promise<void> {
  const { estate, input } = operation;
  const isImport = order.operation === 'import';
  const surveyed = await survey(operation, order);
  if (!surveyed) {
    // Before it was resumed, it may have tagged something.
    if (isImport && input.resumed && estate.header.target) await undoImport(operation, []);
    return;
  }
  const { taken, left, warnings } = surveyed.survey;
  if (isImport && !(await acquire(operation, surveyed.survey))) return;

  const { blocks, ...header } = surveyed.record;
  estate.header = isImport ? header : { ...header, claim: input.operationId };
  for (const [address, { members, dependsOn, timeouts, preventDestroy }] of Object.entries(blocks)) {
    estate.configure(address, { dependsOn, timeouts, preventDestroy });
    estate.write(address, (book) => {
      for (const member of unpack(members)) book.members.set(member.id, member);
    });
  }
  operation.warnings.push(
    ...warnings,
    ...left.map(({ address, id, reason }) => `${address} (${id}) was left alone: ${reason}`),
  );
  noteTransfers(operation, taken, isImport ? 'imported' : 'recovered');
  if (isImport) return;
  operation.enter('tagging');
  await claimAll(operation);
}

/** Undefined where the operation has failed instead. */
async function survey(operation: Operation, order: TakeoverOrder): Promise<SurveyResult | undefined> {
  const { estate, waiter } = operation;
  const { profile } = estate;
  const { submission, approval, deadlineMs } = order;
  const request = { submission, record: estate.record, profile, deadlineMs, takeover: takeoverOf(order) };
  const answer = await waiter.persist(
    () => ask(profile, 'read what EC2 holds', (a) => a.planTakeover(request)),
    mayTryAgain,
  );
  if (!answer) operation.fail(operation.interruption);
  else if (!answer.ok) operation.failOn(answer.problem);
  else if (order.operation === 'recover' && answer.value.survey.stackId === undefined) {
    const lives = answer.value.survey.lives.map(
      ({ stackId, resources }) => `${stackId} (${plural(resources, 'resource')})`,
    );
    operation.failOn({ code: 'SeveralLives', message: `pick one by its stack ID: ${lives.join(', ')}` });
  } else if (approval && approval.digest !== answer.value.survey.digest) {
    operation.failOn({ code: Refusal.stale, message: 'EC2 has changed since this was approved; look again' });
  } else return answer.value;
  return undefined;
}
