import { Refusal } from '../../model/protocol.js';
import { membersOf } from '../../model/record.js';
import { protectedAddresses, protectionOf } from '../../model/stack-state.js';
import { ask } from '../calls.js';
import { mayPassAtOutset } from '../planning.js';
import { tearDown } from '../teardown.js';
import type { DestroyOrder, Operation } from './state.js';

export async function destroy(operation: Operation, { keepProtected, reason }: DestroyOrder): Promise<void> {
  const { estate, waiter } = operation;
  const { profile, header } = estate;
  // The apply that ran while this waited its turn may have protected something.
  const protection = keepProtected ? undefined : protectionOf(estate.record);
  if (protection) return operation.failOn({ code: Refusal.protected, message: protection });
  if (header.target && estate.addresses.length > 0) {
    const site = { target: header.target, profile };
    const answer = await waiter.persist(
      () => ask(profile, 'check the account', (a) => a.checkAccount(site)),
      mayPassAtOutset,
    );
    if (!answer) return operation.fail(operation.interruption);
    if (!answer.ok) return operation.failOn(answer.problem);
  }

  const spared = keepProtected ? protectedBlocks(operation) : new Map<string, string>();
  for (const [address, why] of spared) operation.spared[address] = why;
  const survivors = (): string[] =>
    estate.addresses.filter(
      (address) => !spared.has(address) && membersOf(estate.ledger(address).block).some(({ stray }) => !stray),
    );
  for (const address of survivors()) operation.pending.set(address, estate.ledger(address).block.members.each.length);

  operation.enter('removing');
  operation.fail(
    await tearDown(estate, {
      remove: (_member, _book, address) => !spared.has(address),
      reason,
      shouldStop: operation.shouldStop,
    }),
  );
  operation.pending.clear();

  if (survivors().length === 0) {
    estate.header = { ...header, ttl: undefined, ...(spared.size === 0 && { outputs: undefined, destroyed: true }) };
  } else {
    const message = `not everything could be deleted: ${survivors().join(', ')}`;
    operation.fail(operation.shouldStop() ? operation.interruption : { kind: 'failed', code: 'CannotDelete', message });
  }
}

/** The blocks with `prevent_destroy`, and all that they use, each with the reason for sparing it. */
function protectedBlocks({ estate }: Operation): Map<string, string> {
  const spared = new Map(protectedAddresses(estate.record).map((address) => [address, 'it has prevent_destroy']));
  for (const [address] of spared) {
    for (const used of estate.ledger(address).block.dependsOn)
      if (!spared.has(used)) spared.set(used, `${address} uses it, and stays`);
  }
  return spared;
}
