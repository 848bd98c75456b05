// The part of a sweep that looks after members: it puts back what an unanswered change did when it landed late, and
// brings the record in line with a late deletion, and with a member that was wrongly taken for gone.
import { memberAddress } from '../model/keys.js';
import { groupBy, indexById, inParallel } from '../model/lists.js';
import { pack, unpack } from '../model/pack.js';
import { overlay } from '../model/paths.js';
import { type Member, membersOf } from '../model/record.js';
import type { Presence } from '../model/work.js';
import { ask } from './calls.js';
import type { Estate } from './estate.js';
import { subjectOf } from './resource/remove.js';
import { Waiter } from './waiting.js';

const LANES = 8;

/** One look at one block. It gives what a person has to know of. */
type Look = (estate: Estate, address: string, waiter: Waiter) => Promise<string[]>;

/** Looks once for each unanswered call and missing member. Returns what it found and could not put right. */
export function lookForLateCalls(estate: Estate, shouldStop: () => boolean): Promise<string[]> {
  followSuccessors(estate);
  return lookAtBlocks(estate, shouldStop, [lookForMissing, lookForDeletions, lookForChanges]);
}

/** For an operation that is about to delete everything, and so has no use for repairs. */
export async function recallMissing(estate: Estate, shouldStop: () => boolean): Promise<void> {
  await lookAtBlocks(estate, shouldStop, [lookForMissing]);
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
      book.members.set(member.id, estate.header.destroyed ? { ...member, stray: 'its stack was destroyed' } : member);
      if (estate.header.destroyed) continue;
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

async function lookForChanges(estate: Estate, address: string, waiter: Waiter): Promise<string[]> {
  if (!estate.ledger(address).block.unanswered) return [];
  const oldest = Date.now() - estate.profile.sweepMs;
  const { members, unanswered } = estate.book(address);
  // One that is unfinished is the next apply's to see through.
  const watched = groupBy(unanswered, ({ id }) => id).flatMap((calls) => {
    const [member, changes] = [members.get(calls[0].id), calls.flatMap(({ change }) => change ?? [])];
    return member && !member.stray && !member.unfinished && changes.length > 0 ? [{ member, changes }] : [];
  });
  const answer =
    watched.length === 0
      ? { ok: true as const, value: pack([]) }
      : await waiter.unlessOver(
          ask(estate.profile, `look for late changes to ${address}`, (a) =>
            a.findLateEffects(estate.site(address), pack(watched)),
          ),
        );
  if (!answer?.ok) return [];

  const effects = indexById(unpack(answer.value));
  const undo: number[] = [];
  estate.write(address, (book) => {
    for (const { landed: _landed, to, ...effect } of effects.values()) {
      const { key = null, args: from = {} } = members.get(effect.id) ?? {};
      const note = { ...effect, key, from, to: overlay(from, to, effect.paths), wave: -1, lasting: false };
      undo.push(book.updates.push({ ...note, result: 'unfinished' }) - 1);
    }
  });
  if (undo.length > 0) await estate.dispatch(address, { to: 'unwind', remove: [], undo, reason: '' }, waiter.isOver);
  // A repair that was cut short is looked for afresh, unless it has left its member unfinished.
  if (waiter.isOver()) return [];

  const attention: string[] = [];
  estate.write(address, (book) => {
    for (const call of book.unanswered) {
      if (!call.change) continue;
      const effect = effects.get(call.id);
      const landed = effect?.landed.indexOf(call.change.step) ?? -1;
      if (landed >= 0) effect?.landed.splice(landed, 1);
      if (landed >= 0 || call.sentAt <= oldest) book.unanswered.delete(call);
    }
    for (const { key, id, result, obstacle } of undo.flatMap((at) => book.updates[at] ?? [])) {
      if (result === 'restored') continue;
      const subject = `${memberAddress(address, key)} (${id})`;
      attention.push(`${subject} was changed by a call that landed late, and could not be put back: ${obstacle}`);
    }
  });
  return attention;
}
