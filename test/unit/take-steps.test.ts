// A create's answer and the loop of steps run in one workflow task, in an order that no test of a whole apply can fix.
import { setImmediate } from 'node:timers/promises';
import { range } from 'es-toolkit';
import { expect, test } from 'vitest';
import { pack } from '../../src/model/pack.js';
import { DEFAULT_PROFILE } from '../../src/model/profile.js';
import { takeSteps } from '../../src/workflows/resource/steps.js';

const MEMBER = { id: 'thing-1', key: null, fresh: true, from: {}, to: {}, paths: [], observed: {}, step: 0 };

const waiter = {
  read: async () => ({ ok: true, value: pack([{ id: MEMBER.id, state: 'done' }]) }),
  /** As Temporal does, it looks at a condition once all else has come to rest. */
  async idleUntil(hasNews) {
    await setImmediate();
    if (!hasNews()) throw new Error('It would wait for ever');
  },
};

test.for(range(6))('a member that arrives %i microtasks after the loop has found none takes its steps', async (lag) => {
  const run = {
    active: new Map(),
    timings: new Map(),
    state: { finished: 0 },
    profile: DEFAULT_PROFILE,
    traits: { steps: [{ name: 'wait until ready', on: [], onCreate: true, mutates: false }] },
    block: { members: new Map(), updates: [], amend: () => {} },
    waiting: (work) => work(waiter),
  };
  let isFed = true;

  const taking = takeSteps(run, () => isFed);
  for (const _ of range(lag)) await Promise.resolve();
  run.active.set(MEMBER.id, { ...MEMBER });
  isFed = false;
  await taking;

  expect([run.state.finished, run.active.size]).toEqual([1, 0]);
});
