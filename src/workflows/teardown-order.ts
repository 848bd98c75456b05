import { stringsIn } from '../model/json.js';
import { typeOfAddress } from '../model/keys.js';
import { identifiersOf, type Member } from '../model/record.js';
import type { Estate } from './estate.js';

/** For each block, the blocks that use it. */
export function usersOf(estate: Estate): Map<string, string[]> {
  const users = new Map(estate.addresses.map((address): [string, string[]] => [address, []]));
  for (const address of estate.addresses) {
    for (const used of estate.ledger(address).block.dependsOn) users.get(used)?.push(address);
  }
  return users;
}

/** For each block, the blocks to deal with before it: its users, and what EC2 requires though no reference shows it. */
export function teardownOrder(estate: Estate, doomed: ReadonlyMap<string, Member[]>): Map<string, string[]> {
  const first = usersOf(estate);
  const going = [...doomed].filter(([, members]) => members.length > 0);
  const require = (earlier: string, later: string): void => {
    if (earlier !== later && !waitsFor(first, earlier, later)) first.get(later)?.push(earlier);
  };

  for (const [address, members] of going) {
    const { goesBefore, endsWith } = estate.traits(address);
    for (const [other] of going) if (goesBefore.includes(typeOfAddress(other))) require(address, other);
    if (endsWith === undefined) continue;

    // Where every member would go along with its host anyway, waiting for it to go on its own only wastes time.
    const hostIds = members.flatMap(({ args }) => stringsIn(args[endsWith]));
    const hosts = going.flatMap(([other, candidates]) => {
      const ids = candidates.flatMap((member) => identifiersOf(member, estate.traits(other).aliases));
      return other !== address && ids.some((id) => hostIds.includes(id)) ? [{ other, ids }] : [];
    });
    if (!hostIds.every((id) => hosts.some(({ ids }) => ids.includes(id)))) continue;
    for (const { other } of hosts) {
      // The host stops waiting for all that waits for this, such as a disk that took its zone from the host.
      first.set(other, first.get(other)?.filter((user) => !waitsFor(first, user, address)) ?? []);
      require(other, address);
    }
  }
  return first;
}

function waitsFor(first: ReadonlyMap<string, string[]>, from: string, target: string): boolean {
  const reached = new Set([from]);
  for (const address of reached) for (const earlier of first.get(address) ?? []) reached.add(earlier);
  return reached.has(target);
}
