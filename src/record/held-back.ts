// What cannot be deleted holds back what it uses.
import { identifiersOf, type Member, textHeldBy } from '../model/record.js';
import type { WorkingBlock } from './working-block.js';
import type { WorkingRecord } from './working-record.js';

/** The IDs of those members that nothing stuck still uses. The others are marked stuck in their turn. */
export function releasable(record: WorkingRecord, address: string, doomed: Member[], users: string[]): string[] {
  if (doomed.length === 0) return [];
  const { aliases } = record.traits(address);
  const all = [...record.read(address).members.values()];
  const held = new Map<string, string>();
  for (const user of users.filter((other) => record.ledger(other).log.stuck.each.length > 0)) {
    const survivors = survivorsIn(record.read(user));
    const texts = new Set(survivors.flatMap((member) => textHeldBy(member)));
    const named = all.filter((member) => identifiersOf(member, aliases).some((id) => texts.has(id)));
    // A tie that no ID shows, such as depends_on, holds the whole block.
    for (const { id, stray } of survivors.length > 0 && named.length === 0 ? all : named)
      if (!stray) held.set(id, `${user} still uses it`);
  }
  for (const [id, host] of onStuckHosts(record, address, doomed)) held.set(id, `${host} stays, and still uses it`);
  const blocked = doomed.filter(({ id }) => held.has(id));
  if (blocked.length > 0) {
    record.write(address, (block) => {
      for (const { id } of blocked) block.stuck.set(id, { id, reason: held.get(id) ?? '' });
    });
  }
  return doomed.filter(({ id }) => !held.has(id)).map(({ id }) => id);
}

/** What was to go along with its host stays with a host that could not be deleted, and is not taken from under it. */
function onStuckHosts(record: WorkingRecord, address: string, doomed: Member[]): [id: string, host: string][] {
  const { endsWith } = record.traits(address);
  if (endsWith === undefined) return [];
  const hosts = new Map(
    record.addresses
      .filter((other) => record.ledger(other).log.stuck.each.length > 0)
      .flatMap((other) =>
        survivorsIn(record.read(other)).flatMap((host) =>
          identifiersOf(host, record.traits(other).aliases).map((id) => [id, other]),
        ),
      ),
  );
  return doomed.flatMap(({ id, args, stray }): [string, string][] => {
    const host = hosts.get(String(args[endsWith]));
    return host === undefined || stray ? [] : [[id, host]];
  });
}

function survivorsIn(block: WorkingBlock): Member[] {
  return [...block.stuck.values()].flatMap(({ id, doubted }) => (doubted ? [] : (block.members.get(id) ?? [])));
}
