import { setTimeout as sleep } from 'node:timers/promises';
import type { EC2Client, EC2ClientResolvedConfig, ServiceInputTypes, ServiceOutputTypes } from '@aws-sdk/client-ec2';
import type { Command } from '@smithy/types';
import type { Profile } from '../../model/profile.js';
import { isRead } from '../../model/rates.js';
import type { Target } from '../../model/record.js';
import type { RegionConnection } from './connections.js';
import { classify, isProblem, isThrottle, notYet, type ProblemError } from './errors.js';
import type { Turn } from './pacer.js';
import { reportCall } from './report.js';

export type Ec2Command<Input extends ServiceInputTypes, Output extends ServiceOutputTypes> = Command<
  ServiceInputTypes,
  Input,
  ServiceOutputTypes,
  Output,
  EC2ClientResolvedConfig
>;

export interface Ec2Context {
  client: EC2Client;
  connection: RegionConnection;
  target: Target;
  profile: Profile;
  /** The stack that the calls are for, which has its own line at each of the pacer's buckets. */
  stack: string;
  /** When the activity has to be over. */
  endsAt: number;
  /** Awaited just before each call that changes something. It throws where the call must not be sent. */
  confirmLease(): Promise<void>;
  /** Set for a create: it is not sent after this time, and does not hold an activity slot to wait for its turn. */
  createBy?: number;
  /** Set for work that its workflow asks for again if it is postponed. `begun` has the actions that have had a turn. */
  postponable?: { until: number; begun: Set<string> };
}

/** A plan makes many reads, and should not start over for one that went astray. */
const READ_TRIES = 3;

/** EC2 as a driver sees it: paced, with a timeout on each call, and with each error a `ProblemError`. */
export class Ec2 {
  /** Whether a call that it sent has, or may have, changed something. */
  changedSomething = false;

  constructor(private readonly context: Ec2Context) {}

  get target(): Target {
    return this.context.target;
  }

  get profile(): Profile {
    return this.context.profile;
  }

  /** The same EC2, with a `changedSomething` of its own. */
  fork(createBy?: number): Ec2 {
    return new Ec2({ ...this.context, createBy });
  }

  /**
   * The same EC2, for work that gives up its activity slot rather than wait long for its turn.
   *
   * @param until When the work times out. Without it, nothing is postponed.
   */
  postponable(until: number | undefined): Ec2 {
    return new Ec2({ ...this.context, postponable: until === undefined ? undefined : { until, begun: new Set() } });
  }

  arn(resource: string): string {
    const { region, account } = this.target;
    const partition = region.startsWith('cn-') ? 'aws-cn' : region.startsWith('us-gov-') ? 'aws-us-gov' : 'aws';
    return `arn:${partition}:ec2:${region}:${account}:${resource}`;
  }

  /** Sends a call that changes something exactly once. */
  async send<Input extends ServiceInputTypes, Output extends ServiceOutputTypes>(
    command: Ec2Command<Input, Output>,
  ): Promise<Output> {
    const action = command.constructor.name.replace(/Command$/, '');
    for (let tries = 1; ; tries++) {
      try {
        return await this.sendOnce(action, command);
      } catch (error) {
        if (!isRead(action) || tries === READ_TRIES || !isProblem(error, 'unknown', 'passing')) throw error;
        await sleep(this.context.profile.firstRetryMs / READ_TRIES);
      }
    }
  }

  /** Collects every page. One can be empty and still be followed by others. */
  async list<Input extends ServiceInputTypes, Output extends ServiceOutputTypes & { NextToken?: string }, Item>(
    page: (NextToken: string | undefined) => Ec2Command<Input, Output>,
    itemsOf: (output: Output) => Item[] | undefined,
  ): Promise<Item[]> {
    const pages: Item[][] = [];
    let token: string | undefined;
    do {
      const output = await this.send(page(token));
      pages.push(itemsOf(output) ?? []);
      token = output.NextToken;
    } while (token);
    return pages.flat();
  }

  private async sendOnce<Input extends ServiceInputTypes, Output extends ServiceOutputTypes>(
    action: string,
    command: Ec2Command<Input, Output>,
  ): Promise<Output> {
    const { client, connection, profile, endsAt, createBy = Infinity } = this.context;
    const turn = profile.pacing ? await this.awaitTurn(action, instancesNamed(command.input)) : undefined;
    if (!isRead(action)) await this.context.confirmLease();
    if (Date.now() >= createBy) throw notYet('DeadlinePassed', 'the time was up before the call could be sent');
    if (Date.now() + profile.callMs > endsAt) throw notYet('OutOfTime', 'EC2 is answering slowly');
    const sentAt = Date.now();
    try {
      const output = await client.send(command, { abortSignal: AbortSignal.timeout(profile.callMs) });
      this.changedSomething ||= !isRead(action);
      turn?.succeeded();
      reportCall(action, this.target.region, sentAt);
      return output;
    } catch (error) {
      const failure = connection.noticed(classify(error));
      if (failure.problem.kind === 'unknown') this.changedSomething ||= !isRead(action);
      else turn?.refused(isThrottle(failure.problem));
      reportCall(action, this.target.region, sentAt, failure.problem);
      throw failure;
    }
  }

  private async awaitTurn(action: string, instances: number): Promise<Turn> {
    const { connection, profile, stack, postponable } = this.context;
    const turn = connection.pacer.turn(stack, action, instances, profile.ratePercent);
    const awayMs = this.postponement(action, turn);
    if (awayMs !== undefined) throw paced(action, awayMs);
    turn.take();
    postponable?.begun.add(action);
    if (turn.waitMs > 0) await sleep(turn.waitMs);
    return turn;
  }

  /** How long a call has to stay away, unless it may wait for its turn in the activity's slot. */
  private postponement(action: string, turn: Turn): number | undefined {
    const { profile, createBy, postponable } = this.context;
    if (createBy !== undefined)
      return turn.waitMs > profile.sliceMs ? turn.postpone((createBy - Date.now()) / 2) : undefined;

    // Work that is under way would have to start over, and might never get to its end.
    if (postponable && !postponable.begun.has(action) && !this.changedSomething) {
      // Near its time limit it waits, so that it is sent. So does one call of each stack, so that none is starved.
      const spareMs = postponable.until - profile.callMs - Date.now();
      const isLongWait = turn.isBehindItsOwn && turn.waitMs > 2 * profile.sliceMs;
      if (isLongWait && turn.waitMs < spareMs) return turn.postpone(spareMs);
    }
    return turn.waitMs > profile.callMs ? turn.waitMs : undefined;
  }
}

function paced(action: string, retryAfterMs: number): ProblemError {
  const error = notYet('Paced', `keeping ${action} within EC2's rate limit`);
  error.problem.retryAfterMs = retryAfterMs;
  return error;
}

function instancesNamed(input: object): number {
  if ('MaxCount' in input) return Number(input.MaxCount);
  return 'InstanceIds' in input && Array.isArray(input.InstanceIds) ? input.InstanceIds.length : 0;
}
