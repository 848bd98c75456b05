// What a resource workflow is asked to do.

import type { Ledger } from './ledger.js';
import type { Batch, BlockPlan, Owner, Site, Traits } from './work.js';

/** Make and update members. */
export type Converge = BlockPlan & {
  to: 'converge';
  owner: Owner;
  /** What the key of each attempt starts with. */
  attempts: string;
  deadlineAt: number;
  /** Its updates are those that cannot be undone. */
  lasting: boolean;
  /** When a wait for more than its minimum ends, if that began before a migration. */
  createBy?: number;
  /** Something that stood in its way has only just been deleted. */
  followsClearing: boolean;
};

/** Delete members and undo updates. A rollback, a destroy and a sweep are all this. */
export type Unwind = { to: 'unwind'; remove: string[]; reason: string; batches: Batch[] };

export type Job = Converge | Unwind;

export type ResourceInput = {
  site: Site;
  traits: Traits;
  /** Tells this start of the workflow from others under the same ID. */
  ticket: string;
  ledger: Ledger;
  job: Job;
  /** Whether it tells its parent why it waits. */
  reports: boolean;
};
