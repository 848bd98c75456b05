import type { Problem } from '../model/problem.js';
import type { Profile } from '../model/profile.js';
import type { StackRecord } from '../model/record.js';
import type { Scheduled } from '../planner/schedule.js';
import type { Calls } from './calls.js';
import type { Observation } from './schema.js';

/** What several kinds share: the way into one service, and whatever concerns more than one of its resources. */
export interface Provider<Client = unknown> {
  /** As messages call it. */
  name: string;
  /** Gives what its kinds' methods take. That has to make its calls through `calls`. */
  connect(calls: Calls): Promise<Client>;
  /** The account that the worker's credentials are for. A stack that has any of its kinds is tied to that. */
  identify?(region: string, profile: Profile): Promise<string>;
  /** Why a stack may not be in this region, if it may not. */
  checkRegion?(region: string): Problem | undefined;
  /** Without this, its resources can be neither recovered nor audited. */
  tagging?(client: Client): Tagging;
  /** The zone of each of these IDs that it knows. */
  readZones?(client: Client, ids: string[]): Promise<Map<string, string>>;
  /** Throws if a plan is bound to fail, and gives any warnings. It is shown the drafts of its own kinds. */
  review?(client: Client, plan: Scheduled & { record: StackRecord; deadlineMs: number }): Promise<string[]>;
}

export type Tags = Record<string, string>;

/** The tags of a provider's resources, whatever their kinds. */
export interface Tagging {
  /** The resources that have this tag or, without a value, this key. */
  scan(key: string, value?: string): Promise<{ type: string; seen: Observation }[]>;
  /** The IDs of all that has this key with one of these values. */
  find(key: string, values: string[]): Promise<string[]>;
  /** By ID, the tags with these keys. */
  read(ids: string[], keys: string[]): Promise<Map<string, Tags>>;
  write(ids: string[], tags: Tags): Promise<void>;
  /** A tag that is named with a value goes only while it has that value. */
  remove(ids: string[], tags: Partial<Tags>): Promise<void>;
}
