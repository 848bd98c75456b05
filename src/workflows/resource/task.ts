import type { Choice } from '../../model/capacity.js';
import type { Key } from '../../model/keys.js';
import type { Ledger } from '../../model/ledger.js';
import type { Packed } from '../../model/pack.js';
import type { Orders } from '../../model/plan.js';
import type { Problem } from '../../model/problem.js';
import type { BoundBlock, Owner, Site, Traits, Transition, Wave } from '../../model/work.js';

/** Make and update members. */
export type Converge = {
  to: 'converge';
  owner: Owner;
  block: BoundBlock;
  orders: Orders;
  /** What the key of each attempt starts with. */
  attempts: string;
  deadlineAt: number;
  /** When a wait for more than its minimum ends, if that began before a migration. */
  createBy?: number;
  /** Something that stood in its way has only just been deleted. */
  followsClearing: boolean;
};

/** Undo updates and delete members. Compensation, a destroy and a sweep are all this. */
export type Unwind = {
  to: 'unwind';
  /** Indexes into the log's updates. */
  undo: number[];
  remove: string[];
  reason: string;
};

export type ResourceTask = {
  site: Site;
  traits: Traits;
  ticket: string;
  ledger: Ledger;
  job: Converge | Unwind;
  /** Whether it tells its parent why it waits. */
  reports: boolean;
};

/** A transition that is under way. */
export type Moving = Transition & {
  id: string;
  /** The index, among the kind's steps, of the next one to consider. */
  step: number;
  /** For an update or its undo, the index of its note in the log. */
  note?: number;
  /** Since when its step has been refused. */
  refusedSince?: number;
  /** Its undo met an obstacle, and it is heading for the new values again. */
  turned?: boolean;
};

export type Launch = {
  /** The members still to be made. */
  keys: Key[];
  /** The key of its open attempt. */
  attempt?: string;
  tries: number;
  /** Since when it has been refused for a reason that lag could explain. */
  doubtfulSince?: number;
  /** Its place in the round of options. */
  turn: number;
  /** How many options in a row have turned out not to be offered. */
  notOffered: number;
  /** How often it has had members die, and until when it rests for that. */
  deaths?: number;
  restsUntil?: number;
};

/** A member that is to be launched again, once the instance that it had is known to be gone. */
export type Loss = { key: Key; id?: string; hasDied?: boolean };

export type RemovalState = { until: number; going: string[]; refusedSince: Record<string, number> };

export type Obstacle = Pick<Problem, 'code' | 'message'> & Partial<Pick<Problem, 'kind'>>;

/** Where a resource workflow stands. With the ledger, this is all that it carries over when it continues as new. */
export type Position = {
  waves: Wave[];
  wave: number;
  isWaveBegun: boolean;
  /** When what it is doing times out. A deletion has its own limit. */
  until?: number;
  removal?: RemovalState;
  /** The transitions that have not begun. */
  queued: Packed<Transition>;
  moving: Packed<Moving>;
  choices: Choice[];
  /** One for each of the wave's, in the same order. */
  launches: Launch[];
  losses: Loss[];
  /** Its time for launching is up, and it is making do with the members that it has. */
  isMakingDo?: boolean;
  /** The current wave has found every option dry at least once. */
  hasWaited?: boolean;
  attempts: number;
  wanted: number;
  finished: number;
  report?: { since: number; dueAt: number; said: string };
  /** What best explains a timeout. */
  obstacle?: Obstacle;
};
