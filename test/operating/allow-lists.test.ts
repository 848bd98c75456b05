import { expect, inject } from 'vitest';
import { simulatedAws } from '../../src/dev/environment.js';
import { diagnose } from '../../src/index.js';
import { VPC } from '../support/stacks.js';
import { test } from '../support/world.js';

const [ACCOUNT, OTHER] = ['123456789012', '000000000042'];

function restricted(world, lists) {
  return world.startWorker({ aws: { ...simulatedAws(world.sim), ...lists } });
}

test('a stack in a region that is not allowed is refused before any call, and one in an allowed region is made', async ({
  newWorld,
}) => {
  const world = await newWorld({ worker: false });
  await restricted(world, { allowedRegions: ['eu-west-1'], allowedAccounts: [OTHER, ACCOUNT] });

  await expect(world.apply(world.stack(VPC))).rejects.toThrow(
    /may not act in the region us-east-1; it allows eu-west-1/,
  );
  expect(world.sim.calls).toEqual([]);

  await world.converge(world.stack(VPC, { region: 'eu-west-1' }));
  expect(world.sim.inventory('eu-west-1').vpcs).toHaveLength(1);
});

test.for([
  ['AccountNotAllowed', { allowedAccounts: [OTHER] }],
  ['RegionNotAllowed', { allowedRegions: ['eu-west-1'] }],
])(
  'with %s, a worker neither reads nor deletes a stack that exists, and doctor says why',
  async ([code, lists], { newWorld }) => {
    const world = await newWorld();
    await world.converge(world.stack(VPC));
    await world.worker.stop();
    const before = world.sim.calls.length;
    const worker = await restricted(world, lists);

    await expect(world.holdfast.plan(world.stack(VPC))).rejects.toThrow(/may not act in/);
    expect(await world.destroy()).toMatchObject({ outcome: 'failed', failure: { code } });
    const checks = await diagnose({ address: inject('temporalAddress'), taskQueue: world.name, region: 'us-east-1' });

    expect(checks).toContainEqual({ subject: 'aws', status: 'failed', message: expect.stringContaining(code) });
    expect(world.sim.calls.slice(before).filter(({ action }) => action !== 'GetCallerIdentity')).toEqual([]);
    await worker.stop();
    await world.startWorker();
    await world.expectCleanDestroy();
  },
);
