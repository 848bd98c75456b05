// Puts back what unanswered changes have done to the members of a block by landing late.
import { memberAddress } from '../model/keys.js';
import { groupBy, indexById } from '../model/lists.js';
import { pack, unpack } from '../model/pack.js';
import { overlay } from '../model/paths.js';
import type { LateEffect, Watched } from '../model/work.js';
import { ask } from './calls.js';
import type { Estate } from './estate.js';
import type { Waiter } from './waiting.js';

/** Returns what it could not put back. */
export async function undoLateChanges(estate: Estate, address: string, waiter: Waiter): Promise<string[]> {
  if (!estate.ledger(address).block.unanswered) return [];
  const oldest = Date.now() - estate.profile.sweepMs;
  const found = await findEffects(estate, address, waiter);
  if (!found) return [];

  const effects = indexById(found);
  const undo: number[] = [];
  estate.write(address, (book) => {
    for (const { landed: _landed, ...effect } of found) {
      const note = { ...effect, key: book.members.get(effect.id)?.key ?? null, wave: -1, lasting: false };
      undo.push(book.updates.push({ ...note, result: 'unfinished' }) - 1);
    }
    for (const call of book.unanswered) {
      const effect = effects.get(call.id);
      call.undoing = effect && { from: effect.undoFrom };
    }
  });
  if (undo.length > 0) await estate.dispatch(address, { to: 'unwind', remove: [], undo, reason: '' }, waiter.isOver);
  // The next look takes up what was cut short.
  if (waiter.isOver()) return [];

  const attention: string[] = [];
  estate.write(address, (book) => {
    for (const call of book.unanswered) {
      if (!call.change) continue;
      const effect = effects.get(call.id);
      const landed = effect?.landed.indexOf(call.change.step) ?? -1;
      if (landed >= 0) effect?.landed.splice(landed, 1);
      if (landed >= 0 || call.sentAt <= oldest) book.unanswered.delete(call);
      call.undoing = undefined;
    }
    for (const { key, id, result, obstacle } of undo.flatMap((at) => book.updates[at] ?? [])) {
      if (result === 'restored') continue;
      const subject = `${memberAddress(address, key)} (${id})`;
      attention.push(`${subject} was changed by a call that landed late, and could not be put back: ${obstacle}`);
    }
  });
  return attention;
}

/** Undefined where there was no answer. */
async function findEffects(estate: Estate, address: string, waiter: Waiter): Promise<LateEffect[] | undefined> {
  const { members, unanswered } = estate.book(address);
  const interrupted: LateEffect[] = [];
  const watched: Watched[] = [];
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
  if (watched.length === 0) return interrupted;
  const answer = await waiter.unlessOver(
    ask(estate.profile, `look for late changes to ${address}`, (a) =>
      a.findLateEffects(estate.site(address), pack(watched)),
    ),
  );
  return answer?.ok ? [...interrupted, ...unpack(answer.value)] : undefined;
}
