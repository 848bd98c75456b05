// The members that an apply takes in, gives another address or lets go of. None of that changes a resource.

import { unpack } from '../../model/pack.js';
import type { Schedule } from '../../model/plan.js';
import { isUnresolved } from '../../model/record.js';
import { OwnerTag } from '../../model/tags.js';
import { addMembers, moveMembers } from '../../record/operations.js';
import { acquire } from './import.js';
import type { Operation } from './state.js';
import { disownHosted, noteTransfers, untagAll } from './tagging.js';

/** What is imported stays in the stack even if the rest of the apply is rolled back. */
export async function takeIn(
  operation: Operation,
  { plan, moves = [], imports, rehosted = {} }: Schedule,
): Promise<void> {
  if (imports && !(await acquire(operation, { target: plan.target, taken: imports.taken }))) return;
  moveMembers(operation.record, moves);
  addMembers(operation.record, imports?.blocks ?? {});
  noteTransfers(operation, imports?.taken ?? [], 'imported');
  for (const [address, { members, hosted }] of Object.entries(rehosted)) {
    operation.record.configure(address, { members, hosted });
    noteTransfers(operation, [{ address, members: unpack(members) }], 'its provider serves it from now on');
  }
}

export function noteMoves(operation: Operation, { moves = [] }: Schedule): void {
  for (const { from, to, members } of moves) noteTransfers(operation, [{ address: to, members }], `moved from ${from}`);
}

/** Strikes the members that a parent's inline list takes over, and those that the stack is to leave running. */
export async function letGo(operation: Operation, { handedOver, forgotten = [], moves = [] }: Schedule): Promise<void> {
  const { record } = operation;
  if (operation.failure || handedOver.length + forgotten.length === 0) return;
  if (operation.shouldStop()) return operation.fail(operation.interruption);
  // A sweep for an intent of theirs would take what it finds for a stray. A move leaves those at the old address.
  const watched = forgotten.flatMap(({ address }) => [
    address,
    ...moves.flatMap(({ from, to }) => (to === address ? [from] : [])),
  ]);
  const unsettled = watched.find((address) => record.ledger(address).block.intents.some(isUnresolved));
  if (unsettled)
    return operation.failOn({
      code: 'Unresolved',
      message: `${unsettled} has a create that is still being looked for, which it would lose track of`,
    });
  // A rollback from here on would leave them in no record.
  operation.hasDeleted = true;
  const untagging = { tag: OwnerTag.stackId, values: [], known: forgotten, holder: record.holder };
  if (forgotten.length > 0 && !(await untagAll(operation, untagging, 'apply again')))
    return operation.failOn({ code: 'CannotUntag', message: 'what was to be left running is still in the record' });
  await disownHosted(operation, forgotten);
  for (const { address, members } of forgotten)
    record.write(address, (block) => block.forget(members.map(({ id }) => id)));
  for (const address of watched) record.write(address, ({ intents }) => intents.splice(0));
  noteTransfers(operation, forgotten, 'released');
  for (const address of record.addresses) {
    const { completes } = record.traits(address);
    const why = completes ? 'its resource no longer has it' : "its parent's inline list has taken over";
    record.write(address, (block) => {
      for (const id of handedOver) block.strike(id, `only from the record: ${why}`);
    });
  }
}
