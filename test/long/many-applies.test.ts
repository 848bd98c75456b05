import { expect } from 'vitest';
import { VPC } from '../support/stacks.js';
import { test } from '../support/world.js';

const APPLIES = Number(process.env.APPLIES ?? 30);

test(`${APPLIES} applies to one stack keep its one resource, and its history short`, { timeout: 0 }, async ({
  newWorld,
}) => {
  const world = await newWorld();
  const workflow = world.temporal.workflow.getHandle(`holdfast/${world.name}`);
  const runs = new Set();

  for (let round = 1; round <= APPLIES; round++) {
    // Most of the time goes on the round trip, so only some of them change EC2.
    const tags = { decade: String(Math.floor(round / 10)) };
    await world.converge(world.stack(VPC, { tags, outputs: { round } }));
    const { runId, historyLength } = await workflow.describe();
    runs.add(runId);
    expect(historyLength).toBeLessThan(300);
  }

  expect(runs.size).toBeGreaterThan(1);
  expect(world.sim.inventory().vpcs).toMatchObject([{ tags: { decade: String(Math.floor(APPLIES / 10)) } }]);
  expect(world.callsTo('CreateVpc')).toHaveLength(1);
  expect(await world.holdfast.outputs(world.name)).toEqual({ round: APPLIES });
  await world.expectCleanDestroy();
});
