import { ModifyInstanceAttributeCommand, TerminateInstancesCommand } from '@aws-sdk/client-ec2';
import { describe, expect } from 'vitest';
import { failingAfter, nodes } from '../support/stacks.js';
import { eventually, idsOf, test } from '../support/world.js';

const TYPE = 'c6i.2xlarge';
const PERSISTENT = { spot_options: { spot_instance_type: 'persistent', instance_interruption_behavior: 'stop' } };

function runners(args) {
  return nodes({
    count: 3,
    instance_type: TYPE,
    instance_market_options: { spot_options: { max_price: 0.1 } },
    ...args,
  });
}
const ON_DEMAND = { capacity: { fallbacks: [{ instance_market_options: null }] } };
const markets = (sim) => sim.inventory().instances.map(({ market }) => market);

test.for([
  ['dry', { capacity: [{ instanceType: TYPE, market: 'spot', room: 0 }] }],
  ['too dear', { spotPrices: [{ instanceType: TYPE, price: 0.3 }] }],
])('when spot is %s, on-demand fills the block and no request stays open', async ([, simulator], { newWorld }) => {
  const world = await newWorld({ simulator });
  const stack = world.stack(runners(ON_DEMAND));

  await world.converge(stack);

  expect(markets(world.sim)).toEqual(['on-demand', 'on-demand', 'on-demand']);
  expect(world.callsTo('CancelSpotInstanceRequests')).not.toEqual([]);
  expect(world.sim.inventory().spotRequests).toEqual([]);
  expect(await world.holdfast.plan(stack)).toMatchObject({ changes: [], drift: [] });
  await world.expectCleanDestroy();
});

test('a request that a refusal left is cancelled though it shows late, and its instance is removed', async ({
  newWorld,
}) => {
  const world = await newWorld({ simulator: { capacity: [{ instanceType: TYPE, market: 'spot', room: 0 }] } });
  const hidden = world.sim.inject({
    action: 'DescribeSpotInstanceRequests',
    kind: 'refuse',
    code: 'Unavailable',
    times: 'always',
  });
  await world.converge(world.stack(runners(ON_DEMAND)));
  expect(world.sim.inventory().spotRequests).toMatchObject([{ state: 'open' }]);
  expect(hidden.count).toBeGreaterThan(0);

  world.sim.clearFaults();
  world.sim.inject({ kind: 'fill-on-cancel', ms: 300 });

  await world.sim.until(() => markets(world.sim).includes('spot'));
  await world.sim.until(() => !markets(world.sim).includes('spot'));
  expect(world.sim.inventory().spotRequests).toEqual([]);
  await eventually(async () =>
    expect(idsOf((await world.status()).inventory)).toEqual(idsOf(world.sim.inventory().instances)),
  );
});

describe('a persistent request', () => {
  const stackOf = (world) =>
    world.stack(
      runners({
        instance_market_options: PERSISTENT,
        tags: { Name: 'ci-${count.index}' },
        volume_tags: { disk: 'ci' },
      }),
    );

  test('has the tags, like its instance and disk, and is cancelled first', async ({ newWorld }) => {
    const world = await newWorld();
    await world.converge(stackOf(world));

    const { instances, spotRequests, volumes } = world.sim.inventory();
    expect(spotRequests.map(({ instanceId, tags }) => [instanceId, tags]).sort()).toEqual(
      instances.map(({ id, tags }) => [id, tags]).sort(),
    );
    expect(volumes.map(({ tags }) => [tags.disk, tags['holdfast:stack']])).toEqual(Array(3).fill(['ci', world.name]));

    const since = world.sim.calls.length;
    await world.expectCleanDestroy();
    expect(world.mutations(since).map(({ action }) => action)).toEqual([
      'CancelSpotInstanceRequests',
      'TerminateInstances',
    ]);
  });

  test('whose instance was terminated outside takes its untagged successor along', async ({ newWorld }) => {
    const world = await newWorld();
    await world.converge(stackOf(world));
    await world.ec2.send(new TerminateInstancesCommand({ InstanceIds: [world.sim.inventory().instances[0].id] }));
    await world.sim.until(() => world.sim.inventory().instances.some(({ tags }) => !tags.Name));

    await world.converge(stackOf(world));

    expect(
      world.sim
        .inventory()
        .instances.map(({ tags }) => tags.Name)
        .sort(),
    ).toEqual(['ci-0', 'ci-1', 'ci-2']);
    expect(world.sim.inventory().spotRequests).toHaveLength(3);
    await world.expectCleanDestroy();
  });
});

describe('termination protection', () => {
  test('on one instance keeps no other alive', async ({ newWorld }) => {
    const world = await newWorld();
    await world.converge(world.stack(nodes({ count: 6, availability_zone: 'us-east-1a' })));
    const { id: InstanceId } = world.sim.inventory().instances[2];
    await world.ec2.send(new ModifyInstanceAttributeCommand({ InstanceId, DisableApiTermination: { Value: true } }));

    const account = await world.destroy();

    expect(account).toMatchObject({ outcome: 'needs-attention', attention: [expect.stringContaining(InstanceId)] });
    expect(idsOf(world.sim.inventory().instances)).toEqual([InstanceId]);
  });

  test('does not outlast a rollback of its launch, and otherwise holds until an apply lifts it', async ({
    newWorld,
  }) => {
    const world = await newWorld();
    const guarded = (args) => nodes({ count: 2, disable_api_termination: true, ...args });
    expect((await world.apply(world.stack({ ...guarded(), ...failingAfter('aws_instance.node') }))).outcome).toBe(
      'failed',
    );
    expect(world.sim.leftovers()).toEqual([]);

    await world.converge(world.stack(guarded()));
    await expect(world.holdfast.plan(world.stack(guarded({ count: 1 })))).rejects.toThrow(
      'has disable_api_termination',
    );
    expect((await world.destroy()).outcome).toBe('needs-attention');
    expect(world.sim.inventory().instances).toMatchObject(
      Array(2).fill({ state: 'running', disableApiTermination: true }),
    );

    await world.converge(world.stack(guarded({ disable_api_termination: false })));
    await world.expectCleanDestroy();
  });
});
