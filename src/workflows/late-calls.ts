// The part of a sweep that looks after members: it puts back what an unanswered change did when it landed late, and
// brings the record in line with a late deletion, and with a member that was wrongly taken for gone.

import { memberAddress } from '../model/keys.js';
import { indexById, inParallel } from '../model/lists.js';
import { pack, unpack } from '../model/pack.js';
import { type Member, membersOf } from '../model/record.js';
import { OwnerTag } from '../model/tags.js';
import type { Presence } from '../model/work.js';
import { ask } from './calls.js';
import type { Estate } from './estate.js';
import { undoLateChanges } from './late-changes.js';
import { subjectOf } from './resource/remove.js';
import { Waiter } from './waiting.js';

const LANES = 8;

/** One look at one block. It gives what a person has to know of. */
type Look = (estate: Estate, address: string, waiter: Waiter) => Promise<string[]>;

/** Looks once for each unanswered call and missing member. Returns what it found and could not put right. */
export function lookForLateCalls(estate: Estate, shouldStop: () => boolean): Promise<string[]> {
  followSuccessors(estate);
  return lookAtBlocks(estate, shouldStop, [lookForMissing, lookForDeletions, undoLateChanges]);
}

/** For an operation that is about to delete everything, and so has no use for repairs. */
export async function recallMissing(estate: Estate, shouldStop: () => boolean): Promise<void> {
  await lookAtBlocks(estate, shouldStop, [lookForMissing]);
}

/** Takes off whatever tags of an undone import have landed since. */
export async function removeLateTags(estate: Estate): Promise<void> {
  const { undoneImports, stackId, claim } = estate.header;
  if (!undoneImports) return;
  const oldest = Date.now() - estate.profile.sweepMs;
  const values = undoneImports.map(({ attempt }) => attempt);
  const answer = await ask(estate.profile, 'look for late tags of an import', (a) =>
    a.removeOwnerTags(estate.site(''), { tag: OwnerTag.attempt, values, known: [], holder: { stackId, claim } }),
  );
  const left = undoneImports.filter(({ at }) => at > oldest || !answer.ok || answer.value > 0);
  estate.header = { ...estate.header, undoneImports: left.length > 0 ? left : undefined };
}

async function lookAtBlocks(estate: Estate, shouldStop: () => boolean, looks: Look[]): Promise<string[]> {
  const waiter = new Waiter(estate.profile, shouldStop);
  const attention: string[] = [];
  await inParallel(estate.addresses, LANES, async (address) => {
    for (const look of looks) if (!shouldStop()) attention.push(...(await look(estate, address, waiter)));
  });
  return attention;
}

/** Where IDs are made of arguments, another block may since have made what a late call is aimed at. */
function followSuccessors(estate: Estate): void {
  const watched = estate.addresses.filter((address) => estate.ledger(address).block.unanswered);
  if (watched.length === 0) return;
  const holders = new Map(
    estate.addresses.flatMap((address) => membersOf(estate.ledger(address).block).map(({ id }) => [id, address])),
  );
  for (const address of watched) {
    estate.write(address, ({ unanswered }) => {
      for (const call of unanswered) {
        const holder = holders.get(call.id) ?? address;
        if (holder !== address && unanswered.delete(call)) estate.write(holder, (book) => book.unanswered.add(call));
      }
    });
  }
}

/** Undefined where there was no answer. */
async function presenceOf(
  estate: Estate,
  address: string,
  members: Member[],
  waiter: Waiter,
): Promise<Map<string, Presence> | undefined> {
  if (members.length === 0) return new Map();
  const answer = await waiter.unlessOver(
    ask(estate.profile, `look again for ${address}`, (a) =>
      a.readPresence(estate.site(address), pack(members.map(subjectOf))),
    ),
  );
  return answer?.ok ? indexById(unpack(answer.value)) : undefined;
}

async function lookForMissing(estate: Estate, address: string, waiter: Waiter): Promise<string[]> {
  const { missing } = estate.ledger(address).block;
  if (!missing) return [];
  const oldest = Date.now() - estate.profile.sweepMs;
  const sought = unpack(missing).map(({ member }) => member);
  const seen = await presenceOf(estate, address, sought, waiter);
  if (!seen) return [];
  const attention: string[] = [];
  estate.write(address, (book) => {
    for (const entry of book.missing) {
      const { member, since } = entry;
      const state = seen.get(member.id)?.state;
      if (state !== 'absent' || since <= oldest) book.missing.delete(entry);
      if (state !== 'present' || book.members.has(member.id)) continue;
      // Of two members with one key the last counts, so it takes its place back: it has the data.
      book.members.set(member.id, member);
      if (member.stray) continue;
      const subject = `${memberAddress(address, member.key)} (${member.id})`;
      attention.push(`${subject} was taken for deleted, and EC2 shows it again. Apply to delete what took its place`);
    }
  });
  return attention;
}

async function lookForDeletions(estate: Estate, address: string, waiter: Waiter): Promise<string[]> {
  const { unanswered, members } = estate.ledger(address).block;
  const ids = new Set(unanswered && unpack(unanswered).flatMap(({ id, change }) => (change ? [] : [id])));
  if (ids.size === 0) return [];
  const { sweepMs, lookupWindowMs, consistencyMs } = estate.profile;
  const askedAt = Date.now();
  // Strays are deleted in any case.
  const doomed = unpack(members).filter(({ id, stray }) => ids.has(id) && !stray);
  const seen = await presenceOf(estate, address, doomed, waiter);
  if (!seen) return [];
  const attention: string[] = [];
  estate.write(address, (book) => {
    for (const call of [...book.unanswered].filter(({ change }) => !change)) {
      const [member, state] = [book.members.get(call.id), seen.get(call.id)?.state];
      call.absentSince = state === 'absent' ? (call.absentSince ?? askedAt) : undefined;
      const provenAt = Math.max((call.absentSince ?? Infinity) + lookupWindowMs, (member?.madeAt ?? 0) + consistencyMs);
      if (member && (state === 'gone' || askedAt >= provenAt)) {
        book.strike(call.id, 'a deletion that had been given up on went through');
        const subject = `${memberAddress(address, member.key)} (${call.id})`;
        attention.push(
          `${subject} is gone, as a deletion that had been given up on went through. Apply or destroy again`,
        );
      } else if (state !== 'absent' && state !== 'going' && call.sentAt <= askedAt - sweepMs) {
        book.unanswered.delete(call);
      }
    }
    book.dropMootCalls(estate.traits(address).surveyed);
  });
  return attention;
}
