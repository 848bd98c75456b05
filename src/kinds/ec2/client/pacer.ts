import { callRate, instanceRate, type Rate } from '../rates.js';

/** After a throttle the rate drops by this factor, to no less than the floor, and each success wins some back. */
const SLOWDOWN = { factor: 0.8, floor: 0.4, recovery: 0.05 };

/** Calls do not arrive as evenly as they are sent, so this much of each burst is left unused. */
const HEADROOM = 0.05;

/** The worker's copy of one of EC2's token buckets. Tokens go negative for calls that are waiting their turn. */
class Bucket {
  private tokens: number;
  private filledAt = Date.now();
  private share = 1;
  /** For each stack, when the last turn that it has claimed comes, and the next free time in its line. */
  private readonly claimed = new Map<string, number>();
  private readonly lines = new Map<string, number>();

  constructor(private readonly rate: Rate) {
    this.tokens = rate.burst;
  }

  private get perMs(): number {
    return (this.rate.perSecond * this.share) / 1000;
  }

  waitMs(cost: number): number {
    const now = Date.now();
    this.tokens = Math.min(this.rate.burst, this.tokens + (now - this.filledAt) * this.perMs);
    this.filledAt = now;
    // Whoever was in line has stopped coming, as after a cancel.
    if (this.tokens === this.rate.burst) for (const byStack of [this.claimed, this.lines]) byStack.clear();
    // A call that costs more than this worker's part of the bucket goes when that is full, and is paid off afterwards.
    return Math.max(0, Math.ceil((Math.min(cost, this.rate.burst) - this.tokens) / this.perMs));
  }

  /**
   * Spreads a stack's postponed calls at the bucket's rate, or hundreds would come back together for one token. Each
   * stack has a line of its own, so that a small one is not put behind all of a big one.
   */
  postpone(stack: string, mostMs: number): number {
    const waitMs = Math.max(this.waitMs(1), (this.lines.get(stack) ?? 0) - Date.now());
    // One that has to be back before its place comes takes none: nobody would use that token.
    if (waitMs > mostMs) return Math.ceil(mostMs);
    this.lines.set(stack, Date.now() + waitMs + 1 / this.perMs);
    return Math.ceil(waitMs);
  }

  take(cost: number): void {
    this.tokens -= cost;
  }

  claim(stack: string, waitMs: number): void {
    this.take(1);
    this.claimed.set(stack, Date.now() + waitMs);
  }

  hasWaiting(stack: string): boolean {
    return (this.claimed.get(stack) ?? 0) > Date.now();
  }

  /** Others share the account, so EC2's bucket is emptier than this one. */
  throttled(): void {
    this.tokens = Math.min(0, this.tokens);
    this.share = Math.max(SLOWDOWN.floor, this.share * SLOWDOWN.factor);
  }

  succeeded(): void {
    this.share = Math.min(1, this.share + SLOWDOWN.recovery);
  }
}

export interface Turn {
  waitMs: number;
  /** Whether another call of the same stack is already waiting for its turn at this action. */
  isBehindItsOwn: boolean;
  /** Claims the turn. One that is not claimed costs nothing. */
  take(): void;
  /** For a call that does not wait: how long to stay away, within `mostMs` however long the line. It reserves nothing. */
  postpone(mostMs: number): number;
  succeeded(): void;
  refused(byThrottle: boolean): void;
}

/** Holds one region's calls to EC2's rates. */
export class Pacer {
  private readonly buckets = new Map<string, Bucket>();

  turn(stack: string, action: string, instances: number, percent = 100): Turn {
    const { burst, perSecond } = callRate(action);
    const calls = this.bucket(action, { burst: burst - Math.floor(burst * HEADROOM), perSecond }, percent);
    const rate = instanceRate(action);
    const perInstance = rate && this.bucket(`${action} instances`, rate, percent);
    const waitMs = Math.max(calls.waitMs(1), perInstance?.waitMs(instances) ?? 0);
    return {
      waitMs,
      isBehindItsOwn: calls.hasWaiting(stack),
      postpone: (mostMs) => Math.max(waitMs, calls.postpone(stack, mostMs)),
      take: () => {
        calls.claim(stack, waitMs);
        perInstance?.take(instances);
      },
      succeeded: () => calls.succeeded(),
      refused: (byThrottle) => {
        // Otherwise a wait for capacity would spend tokens on instances that never were.
        perInstance?.take(-instances);
        if (byThrottle) calls.throttled();
      },
    };
  }

  private bucket(name: string, { burst, perSecond }: Rate, percent: number): Bucket {
    const key = `${name} ${percent}`;
    const bucket =
      this.buckets.get(key) ?? new Bucket({ burst: (burst * percent) / 100, perSecond: (perSecond * percent) / 100 });
    this.buckets.set(key, bucket);
    return bucket;
  }
}
