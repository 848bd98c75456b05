import type { DestroyOrder } from '../../model/order.js';
import { Refusal } from '../../model/protocol.js';
import { membersOf } from '../../model/record.js';
import { protectionOf } from '../../model/stack-state.js';
import { ask } from '../calls.js';
import { recallMissing } from '../late-calls.js';
import { mayTryAgain } from '../planning.js';
import { tearDown } from '../teardown.js';
import type { Operation } from './state.js';

export async function destroy(operation: Operation, { keepProtected, reason }: DestroyOrder): Promise<void> {
  const { estate, waiter, spared } = operation;
  const { profile, header } = estate;
  await recallMissing(estate, operation.shouldStop);
  // The apply that ran while this waited its turn may have protected something.
  const protection = keepProtected ? undefined : protectionOf(estate.record);
  if (protection) return operation.failOn({ code: Refusal.protected, message: protection });
  const { target } = header;
  if (target && estate.addresses.length > 0) {
    const request = { record: estate.record, target, profile, keepProtected };
    const answer = await waiter.persist(
      () => ask(profile, 'check what is ours to delete', (a) => a.planDestroy(request)),
      mayTryAgain,
    );
    if (!answer) return operation.fail(operation.interruption);
    if (!answer.ok) return operation.failOn(answer.problem);
    Object.assign(spared, answer.value);
  }

  const leftIn = (address: string): number =>
    membersOf(estate.ledger(address).block).filter(({ id, stray }) => !stray && !(id in spared)).length;
  const survivors = (): string[] => estate.addresses.filter((address) => leftIn(address) > 0);
  for (const address of survivors()) operation.pending.set(address, leftIn(address));

  operation.enter('removing');
  const { shouldStop } = operation;
  operation.fail(
    await tearDown(estate, { remove: ({ id }) => !(id in spared), reason, shouldStop, isOwnershipChecked: true }),
  );
  operation.pending.clear();

  if (survivors().length === 0) {
    const isOver = Object.keys(spared).length === 0;
    estate.header = { ...header, ttl: undefined, ...(isOver && { outputs: undefined, destroyed: true }) };
    for (const address of isOver ? estate.addresses : []) {
      estate.write(address, ({ missing }) => {
        for (const entry of missing) entry.member = { ...entry.member, stray: 'its stack has been destroyed' };
      });
    }
  } else {
    const message = `not everything could be deleted: ${survivors().join(', ')}`;
    operation.fail(shouldStop() ? operation.interruption : { kind: 'failed', code: 'CannotDelete', message });
  }
}
