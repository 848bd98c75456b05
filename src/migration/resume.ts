// Workflow code, for an apply that was under way when its stack was migrated.
import { inParallel } from '../model/lists.js';
import type { Resumption } from '../model/order.js';
import { unpack } from '../model/pack.js';
import { type Intent, isBlanket, isUnresolved } from '../model/record.js';
import { attemptPrefix } from '../model/tags.js';
import { ask } from '../workflows/calls.js';
import type { Operation } from '../workflows/operation/state.js';
import { pollDelay, Waiter } from '../workflows/waiting.js';

const LANES = 16;

/**
 * Looks for what its unanswered creates made, over the whole window if need be, so that those are kept and not made
 * again. What does not show stays open for the sweeps.
 */
export async function adoptUnanswered({ estate }: Operation, { operationId, carried }: Resumption): Promise<void> {
  const { profile, header } = estate;
  const waiter = new Waiter(profile, () => false);
  const isOpen = (intent: Intent): boolean =>
    intent.attempt.startsWith(attemptPrefix(header.stackId, operationId)) && isUnresolved(intent) && !isBlanket(intent);
  const open = (): { address: string; intent: Intent }[] =>
    estate.addresses.flatMap((address) =>
      estate
        .ledger(address)
        .block.intents.filter(isOpen)
        .map((intent) => ({ address, intent })),
    );

  const look = async ({ address, intent }: { address: string; intent: Intent }): Promise<void> => {
    const answer = await ask(profile, `look for ${address}`, (a) => a.findCreated(estate.site(address), intent));
    const observed = new Map(unpack(carried[address] ?? { shared: {}, each: [] }).map((it) => [it.key, it.observed]));
    estate.write(address, (book) => {
      const own = book.intents.find(({ attempt }) => attempt === intent.attempt);
      const found = answer.ok ? answer.value.filter(({ id, gone }) => !gone && !book.members.has(id)) : [];
      if (!own) return;
      book.adopt(own, found, observed, Date.now());
      book.account(own, found, estate.traits(address).repeatGuard);
    });
  };
  for (const since = Date.now(); ; ) {
    await inParallel(open(), LANES, look);
    const leftMs = since + profile.lookupWindowMs - Date.now();
    if (open().length === 0 || leftMs <= 0) return;
    await waiter.pause(Math.min(leftMs, 2 * pollDelay(profile, since)), { code: 'WorkerLost', message: '' });
  }
}
