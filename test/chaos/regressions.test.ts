// What the campaign has found, without its timing.
import { expect } from 'vitest';
import { NETWORK, VPC } from '../support/stacks.js';
import { test } from '../support/world.js';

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
