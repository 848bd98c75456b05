// What each answer to a create, and each search for one, means for its intent and for the block's members.

import { uniq } from 'es-toolkit';
import type { LaunchRequest } from '../model/capacity.js';
import type { Key } from '../model/keys.js';
import { pack, unpack } from '../model/pack.js';
import type { Orders } from '../model/plan.js';
import type { Answer, Problem } from '../model/problem.js';
import type { Intent, Member, Unfinished } from '../model/record.js';
import { isBlanket, isUnresolved, unfoundKeys } from '../model/record.js';
import type { Arrival, IfUnanswered } from '../model/work.js';
import type { WorkingBlock } from './working-block.js';

/** Comes before the call. A workflow that is terminated from here on still leaves the intent behind. */
export function noteSending(block: WorkingBlock, intent: Intent): void {
  if (!block.intents.includes(intent)) block.intents.push(intent);
  intent.unanswered++;
  intent.sentAt = Date.now();
}

/** Closes the intent unless some sending of it is still unanswered. A refusal says nothing about an earlier one. */
export function noteAnswer(
  block: WorkingBlock,
  intent: Intent,
  answer: Answer<unknown>,
  ifUnanswered: IfUnanswered,
  at = Date.now(),
): void {
  if (answer.ok) {
    // Under a token every sending is the same create. Otherwise an earlier one could still land once this one is gone.
    intent.unanswered = ifUnanswered === 'resend' ? 0 : intent.unanswered - 1;
    intent.found = intent.keys;
  } else if (answer.problem.kind !== 'unknown' || ifUnanswered === 'redo') intent.unanswered--;
  else Object.assign(intent, { cause: answer.problem.code, sentAt: at });
  if (intent.unanswered === 0) closeIntent(block, intent);
}

/** Closes the intent once nothing more can come of it. A search may show only part of a launch. */
export function noteFound(block: WorkingBlock, intent: Intent, arrivals: Arrival[], ifUnanswered: IfUnanswered): void {
  if (arrivals.length === 0 || isBlanket(intent)) return;
  intent.found = uniq([...(intent.found ?? []), ...arrivals.map(({ slot }) => keyOfSlot(intent, slot))]);
  if (ifUnanswered !== 'resend') intent.unanswered -= arrivals.length;
  if (ifUnanswered === 'resend' ? !isUnresolved(intent) : intent.unanswered <= 0) closeIntent(block, intent);
}

/**
 * Records what an intent has made, and returns the new members. Anything more than one for a key is a stray.
 *
 * @param workLeft What the member of a key still needs, or nothing if that key is filled.
 */
export function adoptArrivals(
  block: WorkingBlock,
  intent: Intent,
  arrivals: Arrival[],
  workLeft: (key: Key) => Unfinished | undefined,
  madeAt = Date.now(),
): Member[] {
  const { args, notes, option } = intent;
  // Where IDs are made of arguments, a new member can have that of a stray which is not yet known to be gone.
  const isNew = ({ id }: Arrival): boolean => !block.members.has(id) || block.members.get(id)?.stray !== undefined;
  const adopted = new Map<Key, Member>();
  for (const { id, slot, attributes = {} } of arrivals.filter(isNew)) {
    const key = keyOfSlot(intent, slot);
    const unfinished = adopted.has(key) ? undefined : workLeft(key);
    const member = { key, id, madeAt, args, attributes, notes, option };
    block.add(unfinished ? { ...member, unfinished } : { ...member, stray: 'it is a twin of another member' });
    if (unfinished) adopted.set(key, member);
  }
  return [...adopted.values()];
}

/**
 * The `workLeft` of members that the next plan has to finish.
 *
 * @param carried What each replacement takes over from its predecessor.
 */
export function leftToNextPlan(
  block: WorkingBlock,
  carried: Orders['carried'] = pack([]),
): (key: Key) => Unfinished | undefined {
  const filled = new Set(block.liveMade.map(({ key }) => key));
  const observed = new Map(unpack(carried).map((entry) => [entry.key, entry.observed]));
  return (key) =>
    filled.has(key) ? undefined : { fresh: true, paths: [], toward: {}, observed: observed.get(key) ?? {} };
}

/** Keeps an attempt that may have left a request waiting on the list of those to be called off. */
export function noteRefused(block: WorkingBlock, attempts: string, { attempt, args }: Intent, at = Date.now()): void {
  const name = `${attempts}refused`;
  const intent = block.intents.find((other) => other.attempt === name) ?? {
    attempt: name,
    keys: [],
    args,
    sentAt: at,
    unanswered: 0,
  };
  if (!block.intents.includes(intent)) block.intents.push(intent);
  intent.sentAt = at;
  intent.refused = [...(intent.refused ?? []).filter((other) => other.attempt !== attempt), { attempt, at }];
}

/** Counts an answer for the account: how many members it gave, or why it gave none. */
export function tally(block: WorkingBlock, { option, label = '' }: LaunchRequest, answer: number | Problem): void {
  const refusal = typeof answer === 'number' ? undefined : answer;
  // These were not sent.
  if (refusal?.retryAfterMs !== undefined || refusal?.code === 'DeadlinePassed') return;
  if (refusal) block.refusals[refusal.code] = (block.refusals[refusal.code] ?? 0) + 1;
  if (option === undefined) return;
  const entry = block.options.find((other) => other.option === option && other.label === label) ?? {
    option,
    label,
    asked: 0,
    gave: 0,
  };
  if (entry.asked++ === 0) block.options.push(entry);
  if (typeof answer === 'number') entry.gave += answer;
  Object.assign(entry, { refusal: refusal?.code, gist: refusal?.gist });
}

/** Where nothing is known of what was done, the sweeps search for whatever carries one of these attempt keys. */
export function suspect(block: WorkingBlock, attempts: string): void {
  const cause = 'WorkflowTerminated';
  block.intents.push({ attempt: `${attempts}*`, keys: [], args: {}, sentAt: Date.now(), unanswered: 1, cause });
}

/**
 * Takes in one search for an intent that was given up on. What it turns out to have made becomes a stray, to be
 * removed. Once it has been searched for long enough, it is closed.
 *
 * @param search `oldest` is when the attempts were sent for which this search is the last.
 * @returns Whether there is a new stray.
 */
export function noteSweep(
  block: WorkingBlock,
  attempt: string,
  search: { arrivals: Arrival[]; oldest: number },
  ifUnanswered: IfUnanswered,
): boolean {
  const intent = block.intents.find((candidate) => candidate.attempt === attempt);
  if (!intent) return false;
  const before = block.members.size;
  addStrays(block, intent, search.arrivals, ifUnanswered);
  if (block.members.size > before) return true;
  intent.refused &&= intent.refused.filter(({ at }) => at > search.oldest);
  if (intent.sentAt > search.oldest || !block.intents.includes(intent)) return false;
  closeIntent(block, intent);
  const keys = intent.needsPerson ? [] : unfoundKeys(intent);
  if (keys.length > 0) block.neverMade.push({ keys, reason: 'no search found anything that its unanswered call made' });
  return false;
}

function addStrays(block: WorkingBlock, intent: Intent, arrivals: Arrival[], ifUnanswered: IfUnanswered): void {
  const known = new Set([...block.members.keys(), ...block.removed.map(({ id }) => id)]);
  const unfound = new Set(unfoundKeys(intent));
  // What is already deleted stays visible for a while, and is news only the first time.
  const isNews = ({ id, slot, gone, isByProduct }: Arrival): boolean =>
    !known.has(id) && (!gone || (!isByProduct && unfound.has(keyOfSlot(intent, slot))));
  const late = arrivals.filter(isNews);
  for (const { id, slot, gone, attributes = {}, isByProduct } of late) {
    const stray = isByProduct
      ? 'it was made by a request that a refused launch left open'
      : 'it was made by a call that had been given up on';
    const key = isByProduct ? null : keyOfSlot(intent, slot);
    block.add({ key, id, madeAt: Date.now(), args: intent.args, attributes, notes: intent.notes, stray });
    if (gone) block.strike(id, stray);
  }
  const own = late.filter(({ isByProduct }) => !isByProduct);
  noteFound(block, intent, own, ifUnanswered);
}

export function closeIntent({ intents }: WorkingBlock, intent: Intent): void {
  if (intents.includes(intent)) intents.splice(intents.indexOf(intent), 1);
}

function keyOfSlot({ keys }: Intent, slot: number): Key {
  return keys[slot] ?? null;
}
