import type { Choice } from './capacity.js';
// What workflows and activities tell each other. Workflows know a kind only through these.
import type { JsonObject } from './json.js';
import type { Key } from './keys.js';
import type { Packed } from './pack.js';
import type { Schedule, ScheduledBlock } from './plan.js';
import type { Problem } from './problem.js';
import type { Profile } from './profile.js';
import type { FailurePolicy, Submission } from './protocol.js';
import type { Args, Member, StackRecord, Target } from './record.js';
import type { Survey, Takeover } from './takeover.js';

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
  /** Some of its arguments are recorded only as digests. */
  hasSecrets: boolean;
  /** In the order in which they are taken. */
  steps: StepInfo[];
};

/** What the worker that admitted an operation told it. */
export type Settings = {
  profile: Profile;
  traits: Record<string, Traits>;
  /** The namespace has Holdfast's search attributes. */
  isSearchable: boolean;
};

/** Goes with each activity that calls EC2. */
export type Site = { target: Target; profile: Profile; address: string };

export type Owner = { stack: string; stackId: string };

/** A block with the values of the resources that it refers to. */
export type BoundBlock = Pick<ScheduledBlock, 'address' | 'source' | 'stackTags' | 'capacity'> & {
  resources: JsonObject;
  /** By address, the members of those resources that were not made. */
  missing?: Record<string, Key[]>;
};

/** One checkpointed activity of a transition. */
export type StepInfo = {
  name: string;
  /** It is taken when one of these arguments changes or, with `onCreate`, when the resource is new. */
  on: string[];
  onCreate: boolean;
  /** A new resource also takes it if this was observed of the one that it replaces. */
  ifObserved?: string;
  /** It changes something, so a cancel has to wait for it. Otherwise it only reads. */
  mutates: boolean;
};

/** The way from one set of arguments to another. Finishing a create, an update and its undo are each one of these. */
export type Transition = {
  key: Key;
  /** Unset until the resource is made. */
  id?: string;
  fresh: boolean;
  from: Args;
  to: Args;
  paths: string[];
  /** What its steps have seen and need again, such as the power state before a resize. */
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
  /** Where fewer than all of its launches' members will do at the timeout, how many. */
  least?: number;
};

export type Work = {
  waves: Wave[];
  transitions: Packed<Transition>;
  /** Empty for a kind that has no options. */
  choices: Choice[];
  /** The members that refer to a missing one, and are left as they are. */
  skipped: Key[];
};

/** A resource that a create returned or a lookup found. `slot` is its place among the keys of the request. */
export type Arrival = {
  id: string;
  slot: number;
  gone?: boolean;
  attributes?: JsonObject;
  /** It fills no slot: it came of a request that the attempt left waiting. */
  isByProduct?: boolean;
};

export type StepSubject = Pick<Member, 'id' | 'attributes' | 'notes'> &
  Pick<Transition, 'fresh' | 'from' | 'to' | 'paths' | 'observed'>;

export type StepResult = { id: string } & (
  | { state: 'done'; observed?: JsonObject; seen?: Pick<Member, 'attributes' | 'leaves'> }
  | { state: 'waiting'; code: string; message: string; backTo?: string }
  | { state: 'dead'; code: string; message: string; mayPass: boolean }
  | { state: 'problem'; problem: Problem; changedNothing: boolean }
);

/** What a driver needs in order to read or delete a member. */
export type Subject = Pick<Member, 'id' | 'args' | 'attributes' | 'notes' | 'unfinished'> & {
  /** No operation has ever handed it over as made, so a protection that it was launched with guards nothing. */
  isUndone?: boolean;
};

/** `going` is on its way out. `absent` is not shown by a read, which alone proves nothing. */
export type Presence = { id: string; state: 'present' | 'going' | 'gone' | 'absent' };

export type RemovalResult = { id: string } & ({ state: 'going' | 'gone' } | { state: 'problem'; problem: Problem });

/** A submission that the worker has found valid, with the settings that it runs under. */
export type Admission = {
  settings: Settings;
  region: string;
  deadlineMs: number;
  onFailure: FailurePolicy;
  ttlMs?: number;
  addresses: string[];
};

export type PlanRequest = {
  submission: Submission;
  record: StackRecord;
  profile: Profile;
  deadlineMs: number;
  /** Lookups that are already resolved. */
  lookups?: Record<string, JsonObject>;
  /** IDs that have been absent for long enough to count as deleted. */
  provenGone: string[];
};

/** A plan cannot be made while a recorded member is absent and not yet proven gone. */
export type PlanResult =
  { schedule: Schedule } | { absent: string[]; target: Target; lookups: Record<string, JsonObject> };

export type SurveyRequest = Omit<PlanRequest, 'lookups' | 'provenGone'> & { takeover: Takeover };

/** `record` is the stack's as it would be afterwards. */
export type SurveyResult = { survey: Survey; record: StackRecord };

/** Everything with this tag loses all of Holdfast's. So do these members, whose tags a read may not show yet. */
export type Untagging = { tag: string; value: string; known: Survey['taken'] };
