// `holdfast/conformance`: puts Holdfast's promises to the test for a team's own kind, against that kind's own service.
import assert from 'node:assert/strict';
import { range } from 'es-toolkit';
import { ProblemError } from '../kinds/errors.js';
import type { JsonObject } from '../model/json.js';
import { loseReply, loseRequest } from './faults.js';
import type { ConformanceCase, Trial } from './trial.js';
import { inTrial } from './trial.js';

export type { ConformanceCase };

export interface ConformanceCheck {
  name: string;
  /** Rejects if the promise is broken. Run one at a time, as each compares all that the service holds. */
  run(): Promise<void>;
}

type Check = (trial: Trial) => Promise<void>;

/** The checks for one case, to be handed to any test runner. Each starts a Temporal server and a worker of its own. */
export function conformanceChecks(subject: ConformanceCase): ConformanceCheck[] {
  const edits = subject.changes.map((change): [string, Check] => [
    `takes a change of ${Object.keys(change).join(' and ')}, and goes back after a failure`,
    (trial) => checkChange(trial, change),
  ]);
  return [...Object.entries(CHECKS), ...edits].map(([name, check]) => ({
    name: `${subject.type} ${name}`,
    run: () => inTrial(subject, check),
  }));
}

/** Makes it and deletes it undisturbed, to learn how many changes each takes and what the service then holds. */
async function rehearse(trial: Trial): Promise<{ bare: unknown; made: unknown; creating: number; deleting: number }> {
  const bare = await trial.subject.inventory();
  const creating = await trial.converge(trial.whole());
  const made = await trial.subject.inventory();
  const deleting = await trial.converge(trial.base);
  assert.notDeepEqual(made, bare, 'The inventory does not show what was made');
  assert(creating > 0 && deleting > 0, 'Its create and its removal have to be sent through calls.change');
  await trial.expectInventory(bare, 'After its removal');
  return { bare, made, creating, deleting };
}

const CHECKS: Record<string, Check> = {
  async 'is made, plans empty, and is destroyed'(trial) {
    await rehearse(trial);
    await trial.converge(trial.whole());
    await trial.expectEmptyPlan(trial.whole());
  },

  async 'comes out the same when the reply to any one call is lost'(trial) {
    const { bare, made, creating, deleting } = await rehearse(trial);
    for (const at of range(Math.max(creating, deleting))) {
      if (at < creating) trial.faults.inject(at, loseReply);
      await trial.converge(trial.whole());
      await trial.expectInventory(made, `With no reply to call ${at + 1} of its create`);
      if (at < deleting) trial.faults.inject(at, loseReply);
      await trial.converge(trial.base);
      await trial.expectInventory(bare, `With no reply to call ${at + 1} of its removal`);
    }
  },

  async 'leaves nothing when it is cancelled during any one call, whose reply is then lost'(trial) {
    const { bare, creating } = await rehearse(trial);
    for (const at of range(creating)) {
      trial.faults.inject(at, async (send) => {
        await (await trial.holdfast.operation(trial.name)).cancel();
        return loseReply(send);
      });
      await trial.apply(trial.failing());
      await trial.expectInventory(bare, `After a cancel during call ${at + 1}`);
    }
  },

  async 'is removed when its create lands after the rollback'(trial) {
    const { bare } = await rehearse(trial);
    let land = (): Promise<unknown> => Promise.resolve();
    trial.faults.inject(0, (send) => {
      land = send;
      return loseRequest(send);
    });
    // Whatever is sent next is refused, so that the first create is the only one.
    trial.faults.inject(1, () =>
      Promise.reject(new ProblemError('denied', 'Refused', 'the check wants this apply to fail')),
    );
    await trial.apply(trial.failing());
    await land();
    await trial.expectInventory(bare, 'After a create has landed late');
  },

  async 'is made again, or destroyed without complaint, when someone has deleted it'(trial) {
    const { made } = await rehearse(trial);
    await trial.converge(trial.whole());
    await trial.subject.deleteOutside(await trial.id());
    await trial.converge(trial.whole());
    await trial.expectInventory(made, 'After a repair');
    await trial.subject.deleteOutside(await trial.id());
    const { failure } = await (await trial.holdfast.destroy(trial.name)).result();
    assert.equal(failure?.message, undefined, `The destroy failed: ${failure?.message}`);
  },

  async "neither adopts nor deletes an equal one that is someone else's"(trial) {
    const rival = `${trial.name}-rival`;
    await trial.converge(trial.whole());
    const theirs = await trial.subject.inventory();
    // The first create of the rival never arrives, so that it goes searching, and theirs is all that there is to find.
    trial.faults.inject(0, loseRequest);
    await trial.apply(trial.whole(), rival);
    await (await trial.holdfast.destroy(rival)).result();
    await trial.expectInventory(theirs, 'After another stack has come and gone');
  },

  async 'is released and imported again, and is still the same'(trial) {
    const { holdfast, name } = trial;
    await trial.converge(trial.whole());
    const [made, { inventory }] = [await trial.subject.inventory(), await holdfast.status(name)];
    const ids = Object.fromEntries(
      inventory.map(({ address, id, attributes }) => [address, String(attributes.id ?? id)]),
    );
    await (await holdfast.release(name)).result();
    const { failure } = await (await holdfast.import(trial.load(trial.whole()), ids)).result();
    assert.equal(failure?.message, undefined, `The import failed: ${failure?.message}`);
    await trial.expectEmptyPlan(trial.whole());
    await trial.expectInventory(made, 'After an import');
  },
};

async function checkChange(trial: Trial, change: JsonObject): Promise<void> {
  await trial.converge(trial.whole());
  const before = await trial.subject.inventory();
  const { changes } = await trial.holdfast.plan(trial.load(trial.whole(change)));
  assert(changes.length > 0, 'The plan shows no change');
  if (!changes.some(({ deleteFirst, effects }) => deleteFirst || effects.includes('cannot be undone'))) {
    await trial.apply(trial.failing(change));
    await trial.expectInventory(before, 'After a rollback');
  }
  await trial.converge(trial.whole(change));
  assert.notDeepEqual(await trial.subject.inventory(), before, 'The inventory does not show the change');
  await trial.expectEmptyPlan(trial.whole(change));
}
