// What an apply writes to the record besides its members: before it begins, and once it has ended one way or the other.
import { unique } from '../../model/lists.js';
import { unpack } from '../../model/pack.js';
import type { Schedule } from '../../model/plan.js';
import { membersOf, type StackRecord, ttlAfter, ttlUntilAtLeast } from '../../model/record.js';
import type { Estate } from '../estate.js';

/** Brings the record in line with what the plan read. It has to hold even if the apply never gets to its end. */
export function prepareRecord(estate: Estate, schedule: Schedule, ttlMs: number | undefined): void {
  const { plan, refreshed, gone, blocks } = schedule;
  const unseen = new Set(schedule.unseen);
  // Until the apply ends, a disk may rest on the old lookups or on the new.
  const lookups = schedule.lookups && { ...estate.header.lookups, ...schedule.lookups };
  estate.header = { ...estate.header, target: plan.target, ttl: ttlAfter(estate.record, ttlMs), lookups };
  for (const address of estate.addresses) {
    estate.write(address, (book) => {
      for (const member of unpack(refreshed[address] ?? { shared: {}, each: [] })) book.members.set(member.id, member);
      for (const member of gone.flatMap((id) => book.members.get(id) ?? [])) {
        book.strike(member.id, 'it had been deleted outside Holdfast');
        // Where IDs are made of arguments, whatever shows again under this one is its successor.
        if (unseen.has(member.id) && !estate.traits(address).surveyed) book.missing.add({ member, since: Date.now() });
      }
    });
  }
  for (const { address, dependsOn, timeouts, preventDestroy } of blocks) {
    const was = estate.ledger(address).block;
    estate.configure(address, {
      timeouts,
      // Until the old members are gone, what they used has to outlive them too.
      dependsOn: unique([...dependsOn, ...was.dependsOn]),
      // A protection holds from before anything is made, as the ttl does. It is lifted only by an apply that succeeds.
      preventDestroy: preventDestroy || was.preventDestroy,
    });
  }
}

/** For an apply whose work is kept. After a success the stack has at least its whole ttl. */
export function completeRecord(
  estate: Estate,
  { blocks, outputs, lookups }: Schedule,
  ttl: StackRecord['ttl'],
  hasSucceeded: boolean,
): void {
  const renewed = ttlUntilAtLeast(ttl, hasSucceeded && ttl ? Date.now() + ttl.ms : 0);
  estate.header = { ...estate.header, outputs, lookups, ttl: renewed };
  if (!hasSucceeded) return;
  for (const { address, dependsOn, preventDestroy } of blocks) estate.configure(address, { dependsOn, preventDestroy });
}

/** For an apply that was rolled back. Nothing of its file stays, but for what EC2 still holds of it. */
export function restoreRecord(estate: Estate, before: StackRecord): void {
  estate.header = { ...estate.header, ttl: before.ttl, outputs: before.outputs, lookups: before.lookups };
  for (const address of estate.addresses) {
    const was = before.blocks[address];
    if (!was) {
      estate.configure(address, { preventDestroy: false });
      continue;
    }
    const { dependsOn, timeouts, preventDestroy } = was;
    estate.configure(address, { dependsOn, timeouts, preventDestroy });
    estate.write(address, (book) => {
      const changed = new Set(
        book.updates.flatMap(({ id, result, paths }) => (result !== 'restored' && paths.length > 0 ? [id] : [])),
      );
      for (const { id, key, args, option, unfinished } of membersOf(was))
        book.amend(id, changed.has(id) || unfinished ? { key } : { key, args, option });
    });
  }
}
