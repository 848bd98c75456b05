// What a sweep's reads say of changes and deletions that went unanswered, and of members that were taken for gone.
// Those that return text return what a person has to know of.

import { uniq } from 'es-toolkit';
import { memberAddress } from '../model/keys.js';
import { groupBy, indexById } from '../model/lists.js';
import { overlay } from '../model/paths.js';
import type { Profile } from '../model/profile.js';
import type { Member } from '../model/record.js';
import { membersOf } from '../model/record.js';
import type { LateEffect, Presence, Watched } from '../model/work.js';
import type { WorkingBlock } from './working-block.js';
import type { WorkingRecord } from './working-record.js';

type Presences = ReadonlyMap<string, Presence>;

/** Where IDs are made of arguments, another block may since have made what a late call is aimed at. */
export function followSuccessors(record: WorkingRecord): void {
  const watched = record.addresses.filter((address) => record.ledger(address).block.unanswered);
  if (watched.length === 0) return;
  const holders = new Map(
    record.addresses.flatMap((address) => membersOf(record.ledger(address).block).map(({ id }) => [id, address])),
  );
  for (const address of watched) {
    record.write(address, ({ unanswered }) => {
      for (const call of unanswered) {
        const holder = holders.get(call.id) ?? address;
        if (holder !== address && unanswered.delete(call)) record.write(holder, (block) => block.unanswered.add(call));
      }
    });
  }
}

/** @param oldest What has been missing since then is searched for no more. */
export function noteMissing(block: WorkingBlock, address: string, seen: Presences, oldest: number): string[] {
  return [...block.missing].flatMap((entry) => {
    const { member, since } = entry;
    const state = seen.get(member.id)?.state;
    if (state !== 'absent' || since <= oldest) block.missing.delete(entry);
    if (state !== 'present' || block.members.has(member.id)) return [];
    // Of two members with one key the last counts, so it takes its place back: it has the data.
    block.members.set(member.id, member);
    const subject = `${memberAddress(address, member.key)} (${member.id})`;
    return member.stray
      ? []
      : [`${subject} was taken for deleted, and shows again. Apply to delete what took its place`];
  });
}

/** Strays are left out, as they are deleted in any case. */
export function mayBeDeleted({ unanswered, members }: WorkingBlock): Member[] {
  const ids = uniq([...unanswered].flatMap(({ id, change }) => (change ? [] : [id])));
  return ids.flatMap((id) => members.get(id) ?? []).filter(({ stray }) => !stray);
}

export function noteLateDeletions(
  block: WorkingBlock,
  address: string,
  seen: Presences,
  askedAt: number,
  profile: Profile,
): string[] {
  const reason = 'a deletion that had been given up on went through';
  return [...block.unanswered].flatMap((call) => {
    if (call.change) return [];
    const [member, state] = [block.members.get(call.id), seen.get(call.id)?.state];
    call.absentSince = state === 'absent' ? (call.absentSince ?? askedAt) : undefined;
    if (member && (state === 'gone' || askedAt >= absenceProvenAt(member, call.absentSince ?? Infinity, profile))) {
      block.strike(call.id, reason);
      return [`${memberAddress(address, member.key)} (${call.id}) is gone, as ${reason}. Apply or destroy again`];
    }
    if (state !== 'absent' && state !== 'going' && call.sentAt <= askedAt - profile.sweepMs)
      block.unanswered.delete(call);
    return [];
  });
}

/** An absence is proof once it has lasted the whole window, and the member is too old for lag to explain it. */
export function absenceProvenAt({ madeAt }: Member, absentSince: number, profile: Profile): number {
  return Math.max(absentSince + profile.lookupWindowMs, madeAt + profile.consistencyMs);
}

/** The members to read for late changes, and the late changes whose undoing an earlier sweep did not get through. */
export function lateChangesIn({ members, unanswered }: WorkingBlock): {
  watched: Watched[];
  interrupted: LateEffect[];
} {
  const [watched, interrupted]: [Watched[], LateEffect[]] = [[], []];
  for (const calls of groupBy(unanswered, ({ id }) => id)) {
    const [{ id, undoing }] = calls;
    const [member, changes] = [members.get(id), calls.flatMap(({ change }) => change ?? [])];
    if (!member || member.stray || changes.length === 0) continue;
    if (!member.unfinished) watched.push({ member, changes });
    // Whatever else is unfinished is the next apply's to see through.
    else if (undoing) {
      const { toward, paths, observed } = member.unfinished;
      const [from, to] = [member.args, overlay(member.args, toward, paths)];
      interrupted.push({ id, from, to, paths, observed, undoFrom: undoing.from, landed: [] });
    }
  }
  return { watched, interrupted };
}

/** Logs each effect as an update, and returns the indexes of those for an undo. */
export function noteLateEffects(block: WorkingBlock, found: LateEffect[]): number[] {
  const effects = indexById(found);
  for (const call of block.unanswered) {
    const effect = effects.get(call.id);
    call.undoing = effect && { from: effect.undoFrom };
  }
  return found.map(({ landed: _landed, ...effect }) => {
    const key = block.members.get(effect.id)?.key ?? null;
    return block.updates.push({ ...effect, key, wave: -1, lasting: false, result: 'unfinished' }) - 1;
  });
}

/** After the undo, stops watching the calls that have landed, and those that were sent by `oldest`. */
export function settleLateChanges(block: WorkingBlock, found: LateEffect[], oldest: number): void {
  const landed = new Set(found.flatMap(({ id, landed: steps }) => steps.map((step) => `${id} ${step}`)));
  for (const call of block.unanswered) {
    if (!call.change) continue;
    if (landed.delete(`${call.id} ${call.change.step}`) || call.sentAt <= oldest) block.unanswered.delete(call);
    call.undoing = undefined;
  }
}

export function notPutBack({ updates }: WorkingBlock, address: string, undone: number[]): string[] {
  return undone
    .flatMap((at) => updates[at] ?? [])
    .filter(({ result }) => result !== 'restored')
    .map(
      ({ key, id, obstacle }) =>
        `${memberAddress(address, key)} (${id}) was changed by a call that landed late, and could not be put back: ${obstacle}`,
    );
}
