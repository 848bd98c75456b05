import { workflowInfo } from '@temporalio/workflow';
import { walkGraph } from '../model/graph.js';
import type { UpdateNote } from '../model/ledger.js';
import type { Failure } from '../model/problem.js';
import type { Member } from '../model/record.js';
import type { Book } from './book.js';
import type { Estate } from './estate.js';
import { releasable } from './held-back.js';
import { checkOwnership } from './ownership.js';
import { hasOpenIntents, lookUpIntents } from './sweep.js';
import { teardownOrder, usersOf } from './teardown-order.js';
import { pollDelay, Waiter } from './waiting.js';

/** Past this, what is left of an operation's history is kept for its own work. */
const MOST_EVENTS = 20_000;

export interface Teardown {
  /** Strays go in any case. */
  remove(member: Member, book: Book, address: string): boolean;
  undo?(note: UpdateNote): boolean;
  reason: string;
  /** The caller has only just made sure that no other record holds the members. */
  isOwnershipChecked?: boolean;
  shouldStop(): boolean;
}

/**
 * Undoes and deletes in reverse order. A destroy, a compensation and a sweep all come here. What cannot be deleted
 * holds back only what it uses.
 *
 * @returns The failure of a resource workflow that was cancelled or terminated from outside, or why it touched nothing.
 */
export async function tearDown(estate: Estate, teardown: Teardown): Promise<Failure | undefined> {
  const { reason, shouldStop } = teardown;
  await lookUpIntents(estate, shouldStop);

  const doomed = new Map<string, Member[]>();
  const undone = new Map<string, number[]>();
  for (const address of estate.addresses) {
    const book = estate.book(address);
    const members = [...book.members.values()].filter(
      (member) => member.stray || teardown.remove(member, book, address),
    );
    const isKept = (id: string): boolean => book.members.has(id) && !members.some((member) => member.id === id);
    doomed.set(address, members);
    undone.set(
      address,
      book.updates.flatMap((note, at) =>
        note.paths.length > 0 && teardown.undo?.(note) && isKept(note.id) ? [at] : [],
      ),
    );
  }

  // Most sweeps find nothing, and need no order.
  const hasWork = [...doomed.values(), ...undone.values()].some(({ length }) => length > 0);
  if (!hasWork) return undefined;
  const dispossession = teardown.isOwnershipChecked ? undefined : await checkOwnership(estate, shouldStop);
  if (dispossession) return dispossession;

  let interference: Failure | undefined;
  const unwind = async (address: string, remove: string[], undo: number[]): Promise<void> => {
    if (remove.length + undo.length === 0) return;
    const failure = await estate.dispatch(address, { to: 'unwind', remove, undo, reason }, shouldStop);
    if (failure && failure.kind !== 'timed-out' && !shouldStop()) interference ??= failure;
  };
  const users = usersOf(estate);
  const walking = walkGraph(teardownOrder(estate, users, doomed), (address) => {
    const remove = releasable(estate, address, doomed.get(address) ?? [], users.get(address) ?? []);
    return unwind(address, remove, undone.get(address) ?? []);
  });

  // What an unanswered call made may be the very thing that blocks a deletion, so the lookups go on meanwhile.
  let isWalked = false;
  const sweepUp = async (): Promise<void> => {
    const waiter = new Waiter(estate.profile, () => isWalked || shouldStop());
    for (const since = Date.now(); hasOpenIntents(estate) && !waiter.isOver(); ) {
      await waiter.pause(4 * pollDelay(estate.profile, since), { code: 'sweeping', message: '' });
      const finds = await lookUpIntents(estate, shouldStop);
      await Promise.all(
        finds.map((address) =>
          unwind(
            address,
            estate.book(address).strays.map(({ id }) => id),
            [],
          ),
        ),
      );
    }
  };
  const finish = walking.then(() => {
    isWalked = true;
  });
  await Promise.all([finish, sweepUp()]);
  return interference;
}

/** Finds and removes what no member accounts for, and touches nothing else. */
export function sweep(estate: Estate, shouldStop: () => boolean): Promise<Failure | undefined> {
  return tearDown(estate, { remove: () => false, reason: 'swept', shouldStop });
}

/**
 * While other blocks work, which can take a day, removes what lands late for those that have finished. It keeps to the
 * kinds that take a token: those are known by their attempt key, and are the ones that bill.
 */
export async function sweepDuring(estate: Estate, work: Promise<void>, shouldStop: () => boolean): Promise<void> {
  let isDone = false;
  const finish = work.finally(() => {
    isDone = true;
  });
  const waiter = new Waiter(estate.profile, () => isDone || shouldStop() || workflowInfo().historyLength > MOST_EVENTS);
  const open = (): string[] =>
    [...estate.progress.keys()].filter(
      (address) =>
        estate.ledger(address).block.intents.length > 0 &&
        estate.traits(address).repeatGuard === 'token' &&
        !estate.errands.has(address),
    );
  const watch = async (): Promise<void> => {
    for (;;) {
      await waiter.idleUntil(() => open().length > 0);
      if (waiter.isOver()) return;
      const since = Math.max(
        ...open().flatMap((address) => estate.ledger(address).block.intents.map(({ sentAt }) => sentAt)),
      );
      await waiter.pause(4 * pollDelay(estate.profile, since), { code: 'sweeping', message: '' });
      for (const address of await lookUpIntents(estate, waiter.isOver, open())) {
        const remove = estate.book(address).strays.map(({ id }) => id);
        await estate.dispatch(address, { to: 'unwind', remove, undo: [], reason: 'swept' }, shouldStop);
      }
    }
  };
  await Promise.all([finish, watch()]);
}
