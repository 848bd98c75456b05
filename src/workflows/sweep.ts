import { inParallel } from '../model/lists.js';
import { membersOf } from '../model/record.js';
import { ask } from './calls.js';
import type { Estate } from './estate.js';
import { Waiter } from './waiting.js';

const LOOKUP_LANES = 8;

export function hasOpenIntents(estate: Estate): boolean {
  return estate.addresses.some((address) => estate.ledger(address).block.intents.length > 0);
}

/**
 * Looks once for each open intent. What it finds is recorded as a stray, and an intent that has been looked for long
 * enough is closed. For what takes no tags it must not run beside a create, whose resource it could take for a late
 * arrival.
 *
 * @returns The addresses at which it found something.
 */
export async function lookUpIntents(
  estate: Estate,
  shouldStop: () => boolean,
  addresses = estate.addresses,
): Promise<string[]> {
  const { profile } = estate;
  const open = addresses.flatMap((address) =>
    estate.ledger(address).block.intents.map((intent) => ({ address, intent })),
  );
  const waiter = new Waiter(profile, shouldStop);
  const finds = new Set<string>();

  await inParallel(open, LOOKUP_LANES, async ({ address, intent }) => {
    if (shouldStop()) return;
    const oldest = Date.now() - profile.sweepMs;
    const answer = await waiter.unlessOver(
      ask(profile, `sweep ${address}`, (a) => a.sweepIntent(estate.site(address), intent)),
    );
    // A block that is with a resource workflow is not ours to write. Its intents wait for the next look.
    if (!answer?.ok || estate.errands.has(address)) return;

    const recorded = new Set(answer.value.length > 0 ? recordedIds(estate) : []);
    const arrivals = answer.value.filter(({ id }) => !recorded.has(id));
    estate.write(address, (book) => {
      if (book.noteLook(intent.attempt, { arrivals, oldest }, estate.traits(address).repeatGuard)) finds.add(address);
    });
  });
  return [...finds];
}

function recordedIds(estate: Estate): string[] {
  return estate.addresses.flatMap((address) => membersOf(estate.ledger(address).block).map(({ id }) => id));
}
