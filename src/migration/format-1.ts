// What release 0.1.0 wrote into its histories, as far as the migration reads it. Where a shape is given by today's
// type, format 2 has only added to it. Whoever changes such a type otherwise has to spell the old one out here.
import type { Account } from '../model/account.js';
import type { JsonObject } from '../model/json.js';
import type { Key } from '../model/keys.js';
import type { BlockLog, Ledger } from '../model/ledger.js';
import type { Order } from '../model/order.js';
import type { Packed } from '../model/pack.js';
import type { Schedule, ScheduledBlock } from '../model/plan.js';
import type { Failure } from '../model/problem.js';
import type { Profile } from '../model/profile.js';
import type { RunningRequest, StackState } from '../model/protocol.js';
import type { StackRecord } from '../model/record.js';
import type { Traits } from '../model/work.js';

export type OldRecord = Omit<StackRecord, 'format'> & { format: 1 };

export type OldState = Pick<StackState, 'accounts' | 'swept'> & {
  record: OldRecord;
  running?: RunningRequest;
  extensions?: string[];
};

export type OldTraits = Pick<Traits, 'discardUnready' | 'goesBefore' | 'looseReferences' | 'aliases' | 'steps'> & {
  repeatGuard: 'token' | 'unique' | 'nothing';
  surveyed: boolean;
};

export type OldSettings = { profile: Profile; traits: Record<string, OldTraits> };

const IF_UNANSWERED = { token: 'resend', unique: 'find-then-resend', nothing: 'find-then-new-key' } as const;

export function upgradeTraits({ repeatGuard, surveyed, ...traits }: OldTraits): Traits {
  return {
    ...traits,
    ifUnanswered: IF_UNANSWERED[repeatGuard],
    needsVacancy: surveyed,
    finishesInCreate: false,
    hasOptions: false,
  };
}

export type OldOperationInput = {
  requestId: string;
  operationId: string;
  record: OldRecord;
  settings: OldSettings;
  order: Order;
};

export type OldOperationResult = { account: Account; record: OldRecord };

export type OldErrand = { address: string; ticket: string; attempts?: string };

export type OldOperationLedger = {
  operationId: string;
  record: OldRecord;
  logs: Record<string, BlockLog>;
  errands: OldErrand[];
};

export type OldSchedule = Pick<Schedule, 'plan' | 'outputs' | 'refreshed' | 'gone'> & {
  blocks: (ScheduledBlock & { carried: Packed<{ key: Key; observed: JsonObject }> })[];
};

export type OldJob =
  | {
      to: 'converge';
      attempts: string;
      block: { capacity?: unknown };
      orders: { lasting: boolean; carried: Packed<{ key: Key; observed: JsonObject }> };
    }
  | { to: 'unwind'; reason: string };

export type OldTask = { site: { address: string }; traits: OldTraits; ticket: string; ledger: Ledger; job: OldJob };

export type OldResourceLedger = Ledger & { ticket: string; failure?: Failure };

/** `createBy` is the time limit of its latest create. */
export type ReadLedger = OldResourceLedger & { createBy?: number };

/** Why the migration terminates a run. That tells its own terminations from those of a user. */
export const MIGRATION_REASON = 'Holdfast has migrated this stack. Its work goes on in a new run.';
