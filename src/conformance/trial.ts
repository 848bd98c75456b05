import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { retry } from 'es-toolkit';
import { Holdfast } from '../client/holdfast.js';
import { startEnvironment } from '../dev/environment.js';
import type { Kind } from '../kinds/kind.js';
import type { LoadedStack } from '../load.js';
import { loadStack } from '../load.js';
import type { Account } from '../model/account.js';
import type { JsonObject } from '../model/json.js';
import type { Profile } from '../model/profile.js';
import { failingKind, Injector } from './faults.js';

export type Resources = Record<string, JsonObject>;

/** One way of using a kind, and the means to see what its service holds without asking Holdfast. */
export interface ConformanceCase {
  /** The kind to check, and any others of your own that `base` has. */
  kinds: readonly Kind[];
  type: string;
  args: JsonObject;
  /** Each is laid over `args`, as an edit would be. Give one for each argument. */
  changes: JsonObject[];
  /** The blocks that it refers to. */
  base?: Resources;
  /** All that the service holds, less the IDs and keys that differ each time that something is made. */
  inventory(): Promise<unknown>;
  /** Deletes a resource as someone else would. */
  deleteOutside(id: string): Promise<unknown>;
  /** Lengthen `lookupWindowMs` and `consistencyMs` for a service whose reads lag by more than a second. */
  profile?: Partial<Profile>;
}

const PROFILE: Partial<Profile> = {
  defaultDeadlineMs: 60_000,
  firstRetryMs: 30,
  firstPollMs: 40,
  lookupWindowMs: 1000,
  consistencyMs: 2000,
  sweepEveryMs: 200,
  removalMs: 30_000,
};

const PATIENCE = { retries: 150, delay: 100 };

/** A stack of one check's own, on a real Temporal server and worker. */
export class Trial {
  readonly name = `conformance-${randomUUID().slice(0, 8)}`;
  readonly address: string;
  readonly base: Resources;

  constructor(
    readonly subject: ConformanceCase,
    readonly holdfast: Holdfast,
    readonly faults: Injector,
  ) {
    this.address = `${subject.type}.it`;
    this.base = subject.base ?? {};
  }

  /** The base, and the block under test with this change. */
  whole(change: JsonObject = {}): Resources {
    return { ...this.base, [this.address]: { ...this.subject.args, ...change } };
  }

  failing(change?: JsonObject): Resources {
    return { ...this.whole(change), [`${failingKind.type}.after`]: { depends_on: [this.address] } };
  }

  load(resources: Resources, name = this.name): LoadedStack {
    return loadStack({ name, region: 'us-east-1', resources }, { kinds: [...this.subject.kinds, failingKind] });
  }

  async apply(resources: Resources, name?: string): Promise<Account> {
    return (await this.holdfast.apply(this.load(resources, name))).result();
  }

  /** Applies, which has to go through, and returns how many changes that sent. */
  async converge(resources: Resources): Promise<number> {
    const before = this.faults.sent;
    const { failure } = await this.apply(resources);
    assert.equal(failure?.message, undefined, `The apply failed: ${failure?.message}`);
    return this.faults.sent - before;
  }

  async id(): Promise<string> {
    const { inventory } = await this.holdfast.status(this.name);
    const member = inventory.find(({ address }) => address === this.address);
    assert(member, `The record lacks ${this.address}`);
    return String(member.attributes.id ?? member.id);
  }

  /** The sweeps may take a moment to put things right. */
  expectInventory(expected: unknown, when: string): Promise<void> {
    return retry(async () => {
      const held = await this.subject.inventory();
      assert.deepEqual(
        held,
        expected,
        `${when}, the service holds ${JSON.stringify(held)}, not ${JSON.stringify(expected)}`,
      );
    }, PATIENCE);
  }

  async expectEmptyPlan(resources: Resources): Promise<void> {
    const { changes, drift } = await this.holdfast.plan(this.load(resources));
    assert.deepEqual([...changes, ...drift], [], `The plan is not empty: ${JSON.stringify([...changes, ...drift])}`);
  }
}

/** Runs a check with the base in place. Afterwards a destroy has to leave the service as it was. */
export async function inTrial(subject: ConformanceCase, check: (trial: Trial) => Promise<void>): Promise<void> {
  const faults = new Injector();
  const kinds = [...faults.wrap(subject.kinds), failingKind];
  const environment = await startEnvironment({ kinds, profile: { ...PROFILE, ...subject.profile } });
  try {
    const holdfast = new Holdfast(environment.client);
    const trial = new Trial(subject, holdfast, faults);
    const before = await subject.inventory();
    try {
      if (subject.base) await trial.converge(subject.base);
      await check(trial);
    } finally {
      await (await holdfast.destroy(trial.name)).result();
    }
    await trial.expectInventory(before, 'After a destroy');
  } finally {
    await environment.stop();
  }
}
