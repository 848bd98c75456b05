// What cannot be deleted holds back what it uses.
import { identifiersOf, type Member, textHeldBy } from '../model/record.js';
import type { Book } from './book.js';
import type { Estate } from './estate.js';

/** The IDs of those members that nothing stuck still uses. The others are marked stuck in their turn. */
export function releasable(estate: Estate, address: string, doomed: Member[], users: string[]): string[] {
  if (doomed.length === 0) return [];
  const { aliases } = estate.traits(address);
  const all = [...estate.book(address).members.values()];
  const held = new Map<string, string>();
  for (const user of users.filter((other) => estate.ledger(other).log.stuck.each.length > 0)) {
    const survivors = survivorsIn(estate.book(user));
    const texts = new Set(survivors.flatMap((member) => textHeldBy(member)));
    const named = all.filter((member) => identifiersOf(member, aliases).some((id) => texts.has(id)));
    // A tie that no ID shows, such as depends_on, holds the whole block.
    for (const { id, stray } of survivors.length > 0 && named.length === 0 ? all : named)
      if (!stray) held.set(id, `${user} still uses it`);
  }
  for (const [id, host] of onStuckHosts(estate, address, doomed)) held.set(id, `${host} stays, and still uses it`);
  const blocked = doomed.filter(({ id }) => held.has(id));
  if (blocked.length > 0 && !estate.errands.has(address)) {
    estate.write(address, (book) => {
      for (const { id } of blocked) book.stuck.set(id, { id, reason: held.get(id) ?? '' });
    });
  }
  return doomed.filter(({ id }) => !held.has(id)).map(({ id }) => id);
}

/** What was to go along with its host stays with a host that could not be deleted: a disk is not taken from under it. */
function onStuckHosts(estate: Estate, address: string, doomed: Member[]): [id: string, host: string][] {
  const { endsWith } = estate.traits(address);
  if (endsWith === undefined) return [];
  const hosts = new Map(
    estate.addresses
      .filter((other) => estate.ledger(other).log.stuck.each.length > 0)
      .flatMap((other) =>
        survivorsIn(estate.book(other)).flatMap((host) =>
          identifiersOf(host, estate.traits(other).aliases).map((id) => [id, other]),
        ),
      ),
  );
  return doomed.flatMap(({ id, args, stray }): [string, string][] => {
    const host = hosts.get(String(args[endsWith]));
    return host === undefined || stray ? [] : [[id, host]];
  });
}

function survivorsIn(book: Book): Member[] {
  return [...book.stuck.values()].flatMap(({ id, doubted }) => (doubted ? [] : (book.members.get(id) ?? [])));
}
