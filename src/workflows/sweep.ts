import { inParallel } from '../model/lists.js';
import { membersOf, unfoundKeys } from '../model/record.js';
import { ask } from './calls.js';
import type { Estate } from './estate.js';
import { Waiter } from './waiting.js';

const LOOKUP_LANES = 8;

export function hasOpenIntents(estate: Estate): boolean {
  return estate.addresses.some((address) => estate.ledger(address).block.intents.length > 0);
}

/**
 * Looks once for each open intent. What it finds is recorded as a stray, and an intent that has been looked for long
 * enough is closed. It must not run beside a create, whose resource it could take for a late arrival.
 *
 * @returns The addresses at which it found something.
 */
export async function lookUpIntents(estate: Estate, shouldStop: () => boolean): Promise<string[]> {
  const { profile } = estate;
  const open = estate.addresses.flatMap((address) =>
    estate.ledger(address).block.intents.map((intent) => ({ address, intent })),
  );
  const waiter = new Waiter(profile, shouldStop);
  const finds = new Set<string>();

  await inParallel(open, LOOKUP_LANES, async ({ address, intent }) => {
    if (shouldStop()) return;
    const isLastLook = Date.now() >= intent.sentAt + profile.sweepMs;
    const answer = await waiter.unlessOver(
      ask(profile, `sweep ${address}`, (a) => a.find(estate.site(address), intent)),
    );
    // A block that is with a resource workflow is not ours to write. Its intents wait for the next look.
    if (!answer?.ok || estate.errands.has(address)) return;

    const recorded = new Set(answer.value.length > 0 ? recordedIds(estate) : []);
    estate.write(address, (book) => {
      const current = book.intents.find(({ attempt }) => attempt === intent.attempt);
      if (!current) return;
      const before = book.members.size;
      book.addStrays(current, answer.value, estate.traits(address).repeatGuard, (id) => recorded.has(id));
      if (book.members.size > before) finds.add(address);
      else if (isLastLook && book.intents.includes(current)) {
        book.close(current);
        const reason = 'no lookup found anything that its unanswered call made';
        const keys = unfoundKeys(current);
        if (keys.length > 0) book.neverMade.push({ keys, reason });
      }
    });
  });
  return [...finds];
}

function recordedIds(estate: Estate): string[] {
  return estate.addresses.flatMap((address) => membersOf(estate.ledger(address).block).map(({ id }) => id));
}
