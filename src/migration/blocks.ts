// The blocks of a format 1 record, as the children and the sweeps in a history change them.

import { mapValues } from '../model/json.js';
import type { BlockLog } from '../model/ledger.js';
import type { Answer } from '../model/problem.js';
import type { Intent, StackRecord } from '../model/record.js';
import type { Arrival, Site } from '../model/work.js';
import { WorkingRecord } from '../record/working-record.js';
import type { OldSettings, OldTask, ReadLedger } from './format-1.js';
import { upgradeTraits } from './format-1.js';
import type { Call, Histories } from './history.js';
import { resultOf } from './history.js';
import { readOldResource } from './read-resource.js';

export function openRecord(
  record: StackRecord,
  settings: OldSettings | undefined,
  logs?: Record<string, BlockLog>,
): WorkingRecord {
  return new WorkingRecord(record, mapValues(settings?.traits ?? {}, upgradeTraits), logs);
}

/** Takes a block back from its resource workflow, whether or not that has returned. */
export async function takeBack(
  record: WorkingRecord,
  histories: Histories,
  child: Call,
): Promise<{ task: OldTask; ledger: ReadLedger }> {
  const [task] = await child.input<[OldTask]>();
  const ledger = await readOldResource(histories, child);
  record.set(task.site.address, ledger);
  return { task, ledger };
}

/** A sweep may have closed an intent. Left open, one of a kind with no tags could later claim someone else's. */
export async function readSweep(record: WorkingRecord, call: Call, { profile }: OldSettings): Promise<void> {
  const [{ address }, { attempt }] = await call.input<[Site, Intent]>();
  const answer = await resultOf<Answer<Arrival[]>>(call);
  if (answer?.ok) record.noteSweep(address, attempt, answer.value, call.at - profile.sweepMs);
}
