import type { OptionTally, Shortfall } from '../model/capacity.js';
import type { JsonObject } from '../model/json.js';
import type { Key } from '../model/keys.js';
import type { BlockLog, Ledger, UpdateNote } from '../model/ledger.js';
import { indexById, unique } from '../model/lists.js';
import { pack, unpack } from '../model/pack.js';
import {
  type Intent,
  isBlanket,
  isUnresolved,
  type Member,
  type MissingMember,
  type UnansweredCall,
  unfoundKeys,
} from '../model/record.js';
import type { Arrival, Traits } from '../model/work.js';

type Unpacked<P> = P extends { item?: infer T } ? T : never;

/** The ledger of one block, opened for writing. Nothing enters or leaves a stack's record but through here. */
export class Book {
  readonly members: Map<string, Member>;
  readonly intents: Intent[];
  readonly unanswered: Set<UnansweredCall>;
  readonly missing: Set<MissingMember>;
  readonly made: Set<string>;
  readonly removed: Unpacked<BlockLog['removed']>[];
  readonly stuck: Map<string, Unpacked<BlockLog['stuck']>>;
  readonly updates: UpdateNote[];
  readonly neverMade: BlockLog['neverMade'];
  readonly refusals: BlockLog['refusals'];
  readonly options: OptionTally[];
  shortfall?: Shortfall;
  skipped?: Key[];
  committed: boolean;

  constructor(private readonly opened: Ledger) {
    const { block, log } = opened;
    this.members = indexById(unpack(block.members));
    this.intents = block.intents.map((intent) => ({ ...intent }));
    this.unanswered = new Set(block.unanswered && unpack(block.unanswered));
    this.missing = new Set(block.missing && unpack(block.missing));
    this.made = new Set(log.made);
    this.removed = unpack(log.removed);
    this.stuck = indexById(unpack(log.stuck));
    this.updates = unpack(log.updates);
    this.neverMade = [...log.neverMade];
    this.refusals = { ...log.refusals };
    this.options = (log.options ?? []).map((tally) => ({ ...tally }));
    this.shortfall = log.shortfall;
    this.skipped = log.skipped;
    this.committed = log.committed;
  }

  get ledger(): Ledger {
    return {
      block: {
        ...this.opened.block,
        members: pack([...this.members.values()]),
        intents: this.intents,
        unanswered: this.unanswered.size > 0 ? pack([...this.unanswered]) : undefined,
        missing: this.missing.size > 0 ? pack([...this.missing]) : undefined,
      },
      log: {
        made: [...this.made],
        removed: pack(this.removed),
        stuck: pack([...this.stuck.values()]),
        neverMade: this.neverMade,
        refusals: this.refusals,
        updates: pack(this.updates),
        options: this.options.length > 0 ? this.options : undefined,
        shortfall: this.shortfall,
        skipped: this.skipped,
        committed: this.committed,
      },
    };
  }

  get strays(): Member[] {
    return [...this.members.values()].filter((member) => member.stray);
  }

  amend(id: string, changes: Partial<Member>): void {
    const member = this.members.get(id);
    if (member) this.members.set(id, { ...member, ...changes });
  }

  add(member: Member): void {
    this.members.set(member.id, member);
    this.made.add(member.id);
  }

  /**
   * Records what an intent has made as members that the next plan has to finish.
   *
   * @param carried By key, what a replacement takes over from its predecessor.
   */
  adopt(intent: Intent, arrivals: Arrival[], carried: ReadonlyMap<Key, JsonObject>, madeAt: number): void {
    const { args, notes, option } = intent;
    const filled = new Set(
      [...this.members.values()].flatMap(({ id, key, stray }) => (this.made.has(id) && !stray ? [key] : [])),
    );
    for (const { id, slot, attributes = {} } of arrivals.filter((arrival) => !this.members.has(arrival.id))) {
      const key = keyOfSlot(intent, slot);
      const unfinished = { fresh: true, paths: [], toward: {}, observed: carried.get(key) ?? {} };
      const fate = filled.has(key) ? { stray: 'it is a twin of another member' } : { unfinished };
      this.add({ key, id, madeAt, args, attributes, notes, option, ...fate });
      filled.add(key);
    }
  }

  /** For a member that is known to be deleted. */
  strike(id: string, reason: string): void {
    const member = this.members.get(id);
    if (!member) return;
    this.removed.push({ key: member.key, id, reason: member.stray ?? reason, leaves: member.leaves });
    this.members.delete(id);
    this.made.delete(id);
    this.stuck.delete(id);
  }

  /**
   * Drops the unanswered calls that can do no more harm, as their members are gone.
   *
   * @param reusesIds The kind's IDs are made of its arguments, so a late call could strike a successor.
   */
  dropMootCalls(reusesIds: boolean): void {
    for (const call of this.unanswered) if (!reusesIds && !this.members.has(call.id)) this.unanswered.delete(call);
  }

  /** Where nothing is known of what was done, the sweeps look for whatever carries one of these attempt keys. */
  suspect(attempts: string): void {
    const cause = 'WorkflowTerminated';
    this.intents.push({ attempt: `${attempts}*`, keys: [], args: {}, sentAt: Date.now(), unanswered: 1, cause });
  }

  close(intent: Intent): void {
    const at = this.intents.indexOf(intent);
    if (at >= 0) this.intents.splice(at, 1);
  }

  /**
   * Takes note of what an intent is found to have made, and closes it once nothing more can come of it. A lookup may
   * show only part of a launch, and without a token a second sending may still land.
   */
  account(intent: Intent, arrivals: Arrival[], guard: Traits['repeatGuard']): void {
    if (arrivals.length === 0 || isBlanket(intent)) return;
    intent.found = unique([...(intent.found ?? []), ...arrivals.map(({ slot }) => keyOfSlot(intent, slot))]);
    if (guard !== 'token') intent.unanswered -= arrivals.length;
    if (guard === 'token' ? !isUnresolved(intent) : intent.unanswered <= 0) this.close(intent);
  }

  /**
   * Takes in one look for an intent that was given up on. What it turns out to have made becomes a stray, to be
   * removed. Once it has been looked for long enough, it is closed.
   *
   * @param look `oldest` is when the attempts were sent for which this look is the last.
   * @returns Whether there is a new stray.
   */
  noteLook(attempt: string, look: { arrivals: Arrival[]; oldest: number }, guard: Traits['repeatGuard']): boolean {
    const intent = this.intents.find((candidate) => candidate.attempt === attempt);
    if (!intent) return false;
    const before = this.members.size;
    this.addStrays(intent, look.arrivals, guard);
    if (this.members.size > before) return true;
    intent.refused &&= intent.refused.filter(({ at }) => at > look.oldest);
    if (intent.sentAt > look.oldest || !this.intents.includes(intent)) return false;
    this.close(intent);
    const keys = unfoundKeys(intent);
    if (keys.length > 0)
      this.neverMade.push({ keys, reason: 'no lookup found anything that its unanswered call made' });
    return false;
  }

  private addStrays(intent: Intent, arrivals: Arrival[], guard: Traits['repeatGuard']): void {
    const known = new Set([...this.members.keys(), ...this.removed.map(({ id }) => id)]);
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
      this.add({ key, id, madeAt: Date.now(), args: intent.args, attributes, notes: intent.notes, stray });
      if (gone) this.strike(id, stray);
    }
    this.account(
      intent,
      late.filter(({ isByProduct }) => !isByProduct),
      guard,
    );
  }
}

export function keyOfSlot({ keys }: Intent, slot: number): Key {
  return keys[slot] ?? null;
}
