// What the campaign has found, without its timing.
import { StopInstancesCommand } from '@aws-sdk/client-ec2';
import { expect } from 'vitest';
import { NETWORK, nodes, VPC } from '../support/stacks.js';
import { idsOf, test } from '../support/world.js';

test('a conflict with its own unanswered create is waited out, although reads lag beyond the lookup window', async ({
  newWorld,
}) => {
  const world = await newWorld({ profile: { lookupWindowMs: 100 } });
  await world.converge(world.stack(VPC));
  const [lag] = ['lag', 'drop-reply'].map((kind) => world.sim.inject({ action: 'CreateSubnet', kind }));
  const result = world.apply(world.stack(NETWORK));

  // The second meets the conflict, and the third follows a whole window of empty lookups.
  await Promise.race([world.sim.until(() => world.callsTo('CreateSubnet').length >= 3), result]);
  lag.release();

  expect((await result).failure).toBeUndefined();
  expect(world.sim.inventory().subnets).toHaveLength(1);
  await world.expectCleanDestroy();
});

test('a stopped instance can be replaced by a one-time Spot Instance, which cannot be stopped', async ({
  newWorld,
}) => {
  const world = await newWorld();
  await world.converge(world.stack(nodes()));
  await world.ec2.send(new StopInstancesCommand({ InstanceIds: idsOf(world.sim.inventory().instances) }));

  await world.converge(world.stack(nodes({ instance_market_options: { market_type: 'spot' } })));

  expect(world.sim.inventory().instances).toMatchObject([{ market: 'spot', state: 'running' }]);
  await world.expectCleanDestroy();
});
