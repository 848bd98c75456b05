import { adoptUnanswered } from '../../migration/resume.js';
import { walkGraph } from '../../model/graph.js';
import { type Count, keysOf } from '../../model/keys.js';
import type { ApplyOrder } from '../../model/order.js';
import { type Orders, type Schedule, sizeOf } from '../../model/plan.js';
import { Refusal } from '../../model/protocol.js';
import { currentMembers, type Member, ttlAfter } from '../../model/record.js';
import type { Book } from '../book.js';
import { lookForLateCalls } from '../late-calls.js';
import { checkOwnership } from '../ownership.js';
import { makeSchedule } from '../planning.js';
import { sweep, sweepDuring, tearDown } from '../teardown.js';
import { convergeBlock } from './block.js';
import { compensate } from './compensate.js';
import { completeRecord, prepareRecord, restoreRecord } from './recording.js';
import type { Operation } from './state.js';

/** Does what can be undone first, and what cannot as late as it can. */
export async function apply(operation: Operation, order: ApplyOrder): Promise<void> {
  const { estate, input } = operation;
  if (input.resumed) await adoptUnanswered(operation, input.resumed);
  // The plan puts right whatever this cannot.
  await lookForLateCalls(estate, operation.shouldStop);
  const before = input.resumed?.before ?? estate.record;

  const schedule = await plan(operation, order);
  if (schedule) await carryOut(operation, order, schedule);
  else if (!input.resumed?.lookups) return;

  const isRolledBack = operation.failure !== undefined && (await compensate(operation, order));
  if (!operation.failure) await sweep(estate, () => false);
  if (isRolledBack) restoreRecord(estate, before);
  else if (schedule) completeRecord(estate, schedule, ttlAfter(before, order.ttlMs), operation.failure === undefined);
}

async function carryOut(operation: Operation, order: ApplyOrder, schedule: Schedule): Promise<void> {
  const { estate, pending } = operation;
  operation.plan = schedule.plan;
  operation.warnings.push(...schedule.plan.warnings);
  prepareRecord(estate, schedule, order.ttlMs);
  for (const phase of schedule.phases) {
    for (const [address, orders] of Object.entries('converge' in phase ? phase.converge : {}))
      if (!orders.lasting) pending.set(address, (pending.get(address) ?? 0) + sizeOf(orders));
  }
  operation.enter('applying');

  operation.fail(await sweep(estate, operation.shouldStop));
  for (const phase of schedule.phases) {
    if ('converge' in phase) await converge(operation, schedule, phase.converge);
    else await remove(operation, phase.reason, (book) => new Set(phase.remove.filter((id) => book.members.has(id))));
  }
  handOver(operation, schedule);
  const counts = new Map(schedule.blocks.map(({ address, count }) => [address, count]));
  await remove(operation, 'the stack no longer has it', (book, address) => surplus(book, counts.get(address)));
}

async function plan(operation: Operation, order: ApplyOrder): Promise<Schedule | undefined> {
  const { submission, deadlineMs } = order;
  const { settings, resumed } = operation.input;
  // What is left of a plan has another digest than the whole.
  const approval = resumed?.lookups ? undefined : order.approval;
  const answer = await makeSchedule(operation.waiter, {
    submission,
    record: operation.estate.record,
    profile: settings.profile,
    deadlineMs,
    lookups: resumed?.lookups ?? approval?.lookups,
  });
  if (!answer) operation.fail(operation.interruption);
  else if (!answer.ok) operation.failOn(answer.problem);
  else if (approval && approval.digest !== answer.value.plan.digest) {
    operation.failOn({
      code: Refusal.stale,
      message: 'the stack or EC2 has changed since the plan was approved; plan again',
    });
  } else return answer.value;
  return undefined;
}

/** Runs the blocks that have orders, each as soon as those that it depends on are done. */
async function converge(operation: Operation, { blocks }: Schedule, phase: Record<string, Orders>): Promise<void> {
  const byAddress = new Map(blocks.map((block) => [block.address, block]));
  let isCutShort = false;

  const walking = walkGraph(new Map(blocks.map(({ address, dependsOn }) => [address, dependsOn])), async (address) => {
    const [block, orders] = [byAddress.get(address), phase[address]];
    if (!block || !orders) return;
    if (operation.shouldStop()) isCutShort = true;
    else await convergeBlock(operation, block, orders);
  });
  await sweepDuring(operation.estate, walking, operation.shouldStop);
  if (isCutShort) operation.fail(operation.interruption);
}

/** Deletes members that earlier operations made. From here on there is no going back. */
async function remove(
  operation: Operation,
  reason: string,
  choose: (book: Book, address: string) => Set<string>,
): Promise<void> {
  const { estate } = operation;
  if (operation.failure) return;
  const chosen = new Map(estate.addresses.map((address) => [address, choose(estate.book(address), address)]));
  const left = (): { address: string; book: Book; id: string }[] =>
    estate.addresses.flatMap((address) => {
      const book = estate.book(address);
      return [...book.members.values()]
        .filter(({ id, stray }) => !stray && chosen.get(address)?.has(id))
        .map(({ id }) => ({ address, book, id }));
    });
  if (left().length === 0) return;
  // Before the commit, so that a cancel during this read can still roll back.
  operation.fail(await checkOwnership(estate, operation.shouldStop));
  if (!operation.shouldStop()) {
    operation.hasDeleted = true;
    const isChosen = ({ id }: Member, _book: Book, address: string): boolean => chosen.get(address)?.has(id) ?? false;
    operation.fail(
      await tearDown(estate, { remove: isChosen, reason, shouldStop: operation.shouldStop, isOwnershipChecked: true }),
    );
  }
  const [survivor] = left();
  if (!survivor) return;
  const { address, book, id } = survivor;
  const message = `${id} could not be deleted: ${book.stuck.get(id)?.reason}`;
  operation.fail(
    operation.shouldStop() ? operation.interruption : { kind: 'failed', address, code: 'CannotDelete', message },
  );
}

function handOver(operation: Operation, { handedOver }: Schedule): void {
  if (operation.failure || handedOver.length === 0) return;
  // A rollback from here on would leave them in EC2 and in no record.
  operation.hasDeleted = true;
  for (const address of operation.estate.addresses) {
    operation.estate.write(address, (book) => {
      for (const id of handedOver) book.strike(id, "only from the record: its parent's inline list has taken over");
    });
  }
}

/** The members that have been replaced, or that the stack has no place for. */
function surplus(book: Book, count: Count | undefined): Set<string> {
  const wanted = new Set(count === undefined ? [] : keysOf(count));
  const isWanted = ({ key }: Member): boolean => wanted.has(key);
  const kept = new Set(
    currentMembers([...book.members.values()])
      .filter(isWanted)
      .map(({ id }) => id),
  );
  return new Set([...book.members.keys()].filter((id) => !kept.has(id)));
}
