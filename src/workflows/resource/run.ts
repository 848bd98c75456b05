import { workflowInfo } from '@temporalio/workflow';
import type { Activities } from '../../activities/index.js';
import type { Choice, Option } from '../../model/capacity.js';
import { stringsIn } from '../../model/json.js';
import type { Key } from '../../model/keys.js';
import type { ResourceLedger } from '../../model/ledger.js';
import { indexById } from '../../model/lists.js';
import { pack, unpack } from '../../model/pack.js';
import { type Answer, describeProblem, type Failure, type Problem } from '../../model/problem.js';
import type { Profile } from '../../model/profile.js';
import type { BlockProgress } from '../../model/protocol.js';
import type { Args } from '../../model/record.js';
import type { Transition, Wave } from '../../model/work.js';
import { Book } from '../book.js';
import { ask } from '../calls.js';
import { Waiter, wakeAt } from '../waiting.js';
import type { Moving, Obstacle, Position, ResourceTask } from './task.js';

const NOTHING = { shared: {}, each: [] };
const START: Position = {
  waves: [],
  wave: 0,
  isWaveBegun: false,
  queued: NOTHING,
  moving: NOTHING,
  choices: [],
  launches: [],
  losses: [],
  attempts: 0,
  wanted: 0,
  finished: 0,
};

/** The state that the loops of one resource workflow share. */
export class BlockRun {
  readonly book: Book;
  readonly at: Omit<Position, 'queued' | 'moving'>;
  readonly queued: Map<Key, Transition>;
  readonly moving: Map<string, Moving>;
  isClosed = false;
  private readonly options = new Map<Key, Option[]>();
  private ownFailure?: Failure;
  private readonly waiters = new Set<Waiter>();

  constructor(
    readonly task: ResourceTask,
    readonly isCancelled: () => boolean,
    position = START,
  ) {
    const { queued, moving, ...at } = position;
    this.book = new Book(task.ledger);
    this.at = { ...at };
    this.queued = new Map(unpack(queued).map((transition) => [transition.key, transition]));
    this.moving = indexById(unpack(moving));
    this.offer(at.choices);
    if (at.until !== undefined) this.wakeAt(at.until);
  }

  get profile(): Profile {
    return this.task.site.profile;
  }

  get position(): Position {
    return { ...this.at, queued: pack([...this.queued.values()]), moving: pack([...this.moving.values()]) };
  }

  get wave(): Wave | undefined {
    return this.at.waves[this.at.wave];
  }

  /** Empty for a kind that has none. */
  optionsOf(key: Key): Option[] {
    return this.options.get(key) ?? [];
  }

  offer(choices: Choice[]): void {
    this.at.choices = choices;
    for (const { keys, options } of choices) for (const key of keys) this.options.set(key, options);
  }

  get isTimeUp(): boolean {
    return Date.now() >= (this.at.until ?? Infinity);
  }

  get hasFailed(): boolean {
    return this.ownFailure !== undefined;
  }

  /** It will not finish its work. */
  get isStopped(): boolean {
    return this.hasFailed || this.isCancelled() || this.isTimeUp;
  }

  /** Its history has grown long, and it goes on in a new run. */
  get isYielding(): boolean {
    return workflowInfo().continueAsNewSuggested;
  }

  get isHalted(): boolean {
    return this.isStopped || this.isYielding;
  }

  limitTo(until: number): void {
    if (until !== this.at.until) this.wakeAt(until);
    this.at.until = until;
  }

  private wakeAt(until: number): void {
    const { job } = this.task;
    wakeAt(until, job.to === 'converge' && until === job.deadlineAt ? 'deadline of the apply' : 'timeout of the block');
  }

  ask<T>(summary: string, call: (activities: Activities) => Promise<Answer<T>>): Promise<Answer<T>> {
    return ask(this.profile, summary, call);
  }

  /** Runs one line of work, whose waits show in the block's progress. */
  async waiting<T>(work: (waiter: Waiter) => Promise<T>, isOver = (): boolean => this.isHalted): Promise<T> {
    const waiter = new Waiter(this.profile, isOver);
    this.waiters.add(waiter);
    try {
      return await work(waiter);
    } finally {
      this.waiters.delete(waiter);
    }
  }

  /** A throttle that happened to come last says less about a timeout than the lack of capacity before it. */
  noteObstacle(obstacle: Obstacle): void {
    const isOutweighed = this.at.obstacle?.kind === 'no-room' && obstacle.kind !== 'no-room';
    if (!isOutweighed && obstacle.code !== 'DeadlinePassed') this.at.obstacle = obstacle;
  }

  fail(
    problem: Pick<Problem, 'code' | 'message'>,
    address = this.task.site.address,
    kind: Failure['kind'] = 'failed',
  ): void {
    this.ownFailure ??= { kind, address, code: problem.code, message: describeProblem(problem) };
  }

  /**
   * Whether "not found" may be EC2 lagging behind something that this stack has made. It is not, if it names a value
   * that the user wrote out: a mistyped ID should fail at once.
   */
  mayBeLag({ kind, message }: Problem, args: Args, ownId?: string): boolean {
    const { job } = this.task;
    const ours = [...(job.to === 'converge' ? stringsIn(job.block.resources) : []), ...(ownId ? [ownId] : [])];
    const words = new Set(message.split(/[\s'"[\],]+/));
    const isNamed = (text: string): boolean => text !== '' && (words.has(text) || message.includes(`'${text}'`));
    if (kind !== 'not-found' || ours.length === 0) return false;
    // The ID of what takes no tags is made of its arguments, and need not be one word.
    if (ownId && message.includes(ownId)) return true;
    return ours.some(isNamed) || !stringsIn({ ...args, tags: null, volume_tags: null }).some(isNamed);
  }

  get failure(): Failure | undefined {
    if (this.ownFailure || this.at.finished === this.at.wanted) return this.ownFailure;
    const { address } = this.task.site;
    if (this.isCancelled()) return { kind: 'cancelled', address, message: 'it was cancelled' };
    if (!this.isTimeUp) return undefined;
    const { wanted, finished } = this.at;
    const why = this.at.obstacle ? `: ${describeProblem(this.at.obstacle)}` : '';
    return {
      kind: 'timed-out',
      address,
      code: this.at.obstacle?.code,
      message: `timed out with ${finished} of ${wanted} done${why}`,
    };
  }

  get progress(): BlockProgress {
    const { job, site } = this.task;
    const { wanted, finished, removal, until = removal?.until } = this.at;
    const creates = job.to === 'converge' && job.orders.create.length + job.orders.replace.length > 0;
    const state =
      job.to === 'converge' ? (creates ? 'creating' : 'updating') : job.remove.length > 0 ? 'removing' : 'restoring';
    const wait = [...this.waiters].find((waiter) => waiter.wait)?.wait;
    const options = job.to === 'converge' && this.book.options.length > 0 ? this.book.options : undefined;
    return { address: site.address, state, wanted, begun: finished + this.moving.size, finished, wait, until, options };
  }

  get result(): ResourceLedger {
    const { failure, progress, isClosed } = this;
    return { ...this.book.ledger, ticket: this.task.ticket, failure, progress, isClosed };
  }
}
