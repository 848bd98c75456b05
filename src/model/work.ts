// What workflows and activities tell each other. Workflows know a kind only through these.
import type { JsonObject } from './json.js';
import type { Key } from './keys.js';
import type { Packed } from './pack.js';
import type { ScheduledBlock } from './plan.js';
import type { Problem } from './problem.js';
import type { Profile } from './profile.js';
import type { Args, Member, Target } from './record.js';

/** What workflows need to know about a kind. */
export type Traits = {
  /**
   * What makes it safe to repeat a create whose outcome is unknown: a client `token`, EC2 refusing a duplicate of a
   * `unique` name or range, or `nothing`.
   */
  repeatGuard: 'token' | 'unique' | 'nothing';
  /** Its driver looks before each create, as no tag could later prove whose the resource is. */
  surveyed: boolean;
  /** One that never became ready is deleted even under `on_failure: keep`, as it could start billing at any time. */
  discardUnready: boolean;
  /** The types that can go only once this one has, though no reference shows it. */
  goesBefore: string[];
  /** The argument that names a resource whose deletion takes this one along. */
  endsWith?: string;
  /** The attributes that hold further IDs of its own. */
  aliases: string[];
};

/** What the worker that admitted an operation told it. */
export type Settings = { profile: Profile; traits: Record<string, Traits> };

/** Goes with each activity that calls EC2. */
export type Site = { target: Target; profile: Profile; address: string };

export type Owner = { stack: string; stackId: string };

/** A block with the values of the resources that it refers to. */
export type BoundBlock = Pick<ScheduledBlock, 'address' | 'source' | 'stackTags'> & { resources: JsonObject };

/** One checkpointed activity of a transition. */
export type StepRef = {
  name: string;
  /** The arguments that it works on. */
  paths: string[];
  /** It changes something, so that a cancel has to wait for it. Otherwise it reads. */
  mutates: boolean;
};

/** The way from one set of arguments to another. Finishing a create, an update and its undo are each one of these. */
export type Transition = {
  key: Key;
  fresh: boolean;
  from: Args;
  to: Args;
  /** The steps still to do. */
  steps: StepRef[];
  observed: JsonObject;
};

/** Members that are worked on together. A rollout is one wave for each batch. */
export type Wave = {
  removeFirst: Key[];
  /** Each entry is the members that one call can make. */
  launches: Key[][];
  updates: Key[];
  /** The members whose old resource goes before the next wave starts. */
  removeAfter: Key[];
};

export type Work = { waves: Wave[]; transitions: Packed<Transition> };

/** A resource that a create returned or a lookup found. `slot` is its place among the keys of the request. */
export type Arrival = { id: string; slot: number; attributes: JsonObject; gone?: boolean };

export type StepSubject = Pick<Member, 'id' | 'attributes' | 'notes'> &
  Pick<Transition, 'fresh' | 'from' | 'to' | 'observed'>;

export type StepResult = { id: string; attributes?: JsonObject; leaves?: string[] } & (
  | { state: 'done'; observed?: JsonObject }
  | { state: 'waiting'; code: string; message: string; backTo?: string }
  | { state: 'dead'; code: string; message: string }
  | { state: 'problem'; problem: Problem; changedNothing: boolean }
);

export type RemovalSubject = Pick<Member, 'id' | 'args' | 'attributes' | 'notes'>;

export type RemovalResult = { id: string } & (
  | { state: 'gone' | 'going' | 'present' }
  | { state: 'problem'; problem: Problem }
);
