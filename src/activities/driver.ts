import type { Filter, ResourceType, TagSpecification } from '@aws-sdk/client-ec2';
import type { JsonObject } from '../model/json.js';
import type { Args } from '../model/record.js';
import type { Acted } from '../model/work.js';
import type { Kind, Observation } from '../resources/kind.js';
import type { Ec2 } from './aws/ec2.js';

/**
 * How EC2 makes, finds, changes and removes one kind of resource. A driver neither sleeps nor retries: it throws the
 * `ProblemError` that it met, and the workflow decides what follows.
 *
 * A create is a single call. Whatever else a new resource needs is the way from `asCreated(args)` to `args`, by the
 * same steps that later update it.
 */
export interface Driver<A extends Args = Args> {
  kind: Kind<A>;
  /** EC2's name for it in tags. Unset for what takes none. */
  resourceType?: ResourceType;

  /** The arguments as the create call alone leaves them. */
  asCreated?(args: A): A;
  /**
   * Required of a kind whose create cannot carry tags. It runs before the create and throws a conflict if the place is
   * taken, so that what `find` later sees there can be taken for ours. What it returns is kept as the member's notes.
   */
  survey?(ec2: Ec2, args: A): Promise<JsonObject>;
  /** Makes exactly one call that changes anything. */
  create(ec2: Ec2, request: CreateRequest<A>): Promise<Made[]>;
  /** What an attempt made, if it is visible, in whatever state. Never anything that is someone else's. */
  find(ec2: Ec2, attempt: Attempt<A>): Promise<Found[]>;
  /**
   * For a kind whose create can leave a request waiting, though EC2 refused it. Cancels those that these attempts left,
   * and returns what they have made. Can be repeated.
   */
  withdraw?(ec2: Ec2, attempts: Attempt<A>[]): Promise<Found[]>;
  /** Names what a create conflicted with. */
  rivals?(ec2: Ec2, args: A): Promise<string[]>;

  /** Reads in as few calls as EC2 allows. It leaves out only those that a second read, by ID, does not find either. */
  read(ec2: Ec2, members: Existing<A>[]): Promise<Observation<A>[]>;
  /** For a kind that EC2 cannot be asked for by ID, so that the only second read is the same one again. */
  isOnlyListed?: boolean;
  /** For a plan, where further calls show more of the arguments than `read` does. */
  inspect?(ec2: Ec2, members: Existing<A>[]): Promise<Observation<A>[]>;
  /** For a recovery or an import: also reads what a plan takes from the record. */
  examine?(ec2: Ec2, members: Existing<A>[]): Promise<Observation<A>[]>;
  /** For an import, where Terraform does not know it by the ID that the record does. */
  locate?(ec2: Ec2, given: string, args: A): Promise<Located<A> | undefined>;
  /** For a member that is several resources, the tag on each that holds its ID. */
  partTag?: string;
  /** For a kind that takes tags. */
  search?(ec2: Ec2, filters: Filter[]): Promise<Observation<A>[]>;

  /** In order. Each can be repeated, and can follow any part of a transition the other way. */
  steps: Step<A>[];
  /** Checks planned updates against EC2 before anything is touched, and says what stands in their way. */
  vet?(ec2: Ec2, updates: PlannedUpdate<A>[]): Promise<string[]>;

  /**
   * Can be repeated, and lets "not found" through. After `going` the member is read until it is gone, and removed
   * again whenever it reads as neither deleting nor gone.
   */
  remove(ec2: Ec2, member: Existing<A>): Promise<Removal>;
  /** The codes with which EC2 says that the member itself does not exist. After any other, a read decides. */
  notFound?: RegExp;
  /** The same for many in one call. If EC2 refuses it, halves are tried, so one member cannot hold the rest back. */
  removeTogether?(ec2: Ec2, members: Existing<A>[]): Promise<Removal>;
  /** Picks out the members that would only make that call fail. */
  isRemovedAlone?(member: Existing<A>): boolean;
  /** Names what keeps a member from being deleted. */
  blockers?(ec2: Ec2, member: Existing<A>): Promise<string[]>;
}

export interface Located<A extends Args = Args> {
  seen: Observation<A>;
  parts?: string[];
}

export type Removal = 'gone' | 'going';

export interface Attempt<A> {
  /** Serves as the client token, where EC2 takes one. It may end in a `*`, and then `args` is empty. */
  key: string;
  address: string;
  args: A;
  notes: JsonObject;
}

export interface CreateRequest<A> extends Attempt<A> {
  count: number;
  /** The fewest that will do. */
  least: number;
  /** The given tags and Holdfast's own, to be set by the create call itself. */
  tagged(type: ResourceType, tags?: Record<string, string>): TagSpecification;
}

export interface Made {
  id: string;
  /** Its place in a launch of several. */
  slot?: number;
  /** What its removal needs, and so must not wait for the first read. */
  attributes?: JsonObject;
}

export interface Found extends Made {
  status: Observation['status'];
}

export interface Existing<A> {
  id: string;
  args: A;
  attributes: JsonObject;
  notes?: JsonObject;
  isUndone?: boolean;
  /** Set during a transition. */
  observed?: JsonObject;
}

export interface Changing<A> extends Omit<Existing<A>, 'args'> {
  /** It has only just been made. */
  fresh: boolean;
  from: A;
  to: A;
  /** What changes. After an interruption that can include a path at which `from` and `to` agree. */
  paths: string[];
  observed: JsonObject;
}

export interface PlannedUpdate<A> {
  address: string;
  id: string;
  to: Partial<A>;
  paths: string[];
}

interface StepBase {
  /** Shown to users, and recorded in the histories of running workflows. */
  name: string;
  /** The arguments whose change calls for this step. */
  on?: string[];
  /** Every new resource takes this step. */
  onCreate?: boolean;
  /** A new resource takes this step if its kind's `carriesOver` gave it something of this name. */
  ifObserved?: string;
}

export interface Action<A extends Args> extends StepBase {
  act(ec2: Ec2, member: Changing<A>): Promise<void> | Promise<Acted>;
  /**
   * For an action whose effect no argument shows. Given the member as it is now, and what was observed when a call that
   * went unanswered was sent, it says whether that call has landed since, and which step then puts things right.
   */
  whenLate?: { hasLanded(seen: Observation<A>, observed: JsonObject): boolean; undoFrom: string };
}

export type Verdict =
  | { state: 'done'; observed?: JsonObject }
  /** With `backTo`, the step of that name is taken again. */
  | { state: 'waiting'; code: string; message?: string; backTo?: string };

export interface Watch<A extends Args> extends StepBase {
  /** One read serves every member at this step, and refreshes their attributes. It is not asked about dead ones. */
  until(seen: Observation<A>, member: Changing<A>): Verdict;
}

export type Step<A extends Args> = Action<A> | Watch<A>;
