import { DeleteVpcCommand, TerminateInstancesCommand } from '@aws-sdk/client-ec2';
import { describe, expect } from 'vitest';
import { CREATES, cluster, NETWORK, nodes, VPC } from '../support/stacks.js';
import { eventually, idsOf, test, withFate } from '../support/world.js';

function refusedCalls(world, action) {
  return world.callsTo(action).filter(({ error }) => error?.endsWith('NotFound')).length;
}

describe('a fresh ID that is "not found"', () => {
  test.for(CREATES)('by a read after $action is waited for', async ({ action }, { newWorld }) => {
    const world = await newWorld();
    const lag = world.sim.inject({ action, kind: 'lag' });
    const stack = world.stack(cluster());
    const operation = await world.holdfast.apply(stack);

    await world.waitsFor(operation, 'NotVisible');
    lag.release();

    expect((await operation.result()).outcome).toBe('succeeded');
    expect(world.callsTo(action)).toHaveLength(1);
    await world.expectRecovery(stack);
  });

  test.for([
    ['CreateSubnet', 'CreateVpc'],
    ['RunInstances', 'CreateSubnet'],
    ['CreateTags', 'RunInstances'],
  ])('by %s, although a read has shown it, is waited for', async ([dependent, action], { newWorld }) => {
    const world = await newWorld();
    const lag = world.sim.inject({ action, kind: 'lag', only: [dependent] });
    const stack = world.stack(cluster({ count: 2, tags: { Name: 'n${count.index}' } }));
    const operation = await world.holdfast.apply(stack);

    await world.sim.until(() => refusedCalls(world, dependent) >= 3);
    lag.release();

    expect((await operation.result()).outcome).toBe('succeeded');
    expect(world.sim.inventory()).toMatchObject({ vpcs: [{}], subnets: [{}], instances: [{}, {}] });
    await world.expectRecovery(stack);
  });

  test('by the next plan is waited for, and not made again', async ({ newWorld }) => {
    const world = await newWorld();
    const flicker = world.sim.inject({ action: 'RunInstances', kind: 'flicker' });
    const booted = world.sim.inject({ action: 'DescribeInstances', kind: 'stall' });
    const stack = world.stack(nodes());
    const first = await world.holdfast.apply(stack);
    await booted.fired;
    await world.sim.until(() => world.sim.inventory().instances[0].state === 'running');
    booted.release();
    expect((await first.result()).outcome).toBe('succeeded');

    const second = await world.holdfast.apply(stack);
    await world.waitsFor(second, 'NotVisible');
    const reads = world.callsTo('DescribeInstances').length;
    await world.sim.until(() => world.callsTo('DescribeInstances').length > reads + 12);
    flicker.release();

    expect(await second.result()).toMatchObject({ outcome: 'succeeded', entries: [] });
    expect(world.callsTo('RunInstances')).toHaveLength(1);
    await world.expectRecovery(stack);
  });

  test('by a delete is asked for again until it shows', async ({ newWorld }) => {
    const world = await newWorld({ profile: { lookupWindowMs: 60_000 } });
    const lag = world.sim.inject({ action: 'RunInstances', kind: 'lag', only: ['TerminateInstances'] });
    const stack = world.stack(cluster({ count: 2 }));
    await world.converge(stack);
    const destroy = await world.holdfast.destroy(world.name);

    await world.sim.until(() => refusedCalls(world, 'TerminateInstances') >= 4);
    lag.release();

    expect((await destroy.result()).outcome).toBe('succeeded');
    expect(world.sim.leftovers()).toEqual([]);
    await world.expectRecovery(stack);
  });

  test('by a delete for longer than the window is unresolved, not gone, and a sweep deletes it', async ({
    newWorld,
  }) => {
    const world = await newWorld();
    const lag = world.sim.inject({ action: 'RunInstances', kind: 'lag', only: ['TerminateInstances'] });
    const stack = world.stack(nodes());
    await world.converge(stack);

    const account = await world.destroy();

    expect(account.outcome).toBe('needs-attention');
    expect(idsOf(withFate(account, 'unresolved'))).toEqual(idsOf(world.sim.inventory().instances));
    lag.release();
    await world.sim.until(() => world.sim.leftovers().length === 0);
    await world.expectRecovery(stack);
  });
});

describe('a member that was deleted outside', () => {
  test('is made again once EC2 shows it terminated, and the others keep their IDs', async ({ newWorld }) => {
    const world = await newWorld();
    const stack = world.stack(nodes({ count: 3, tags: { Name: 'n${count.index}' } }));
    const [first, second, third] = withFate(await world.converge(stack), 'kept');
    await world.ec2.send(new TerminateInstancesCommand({ InstanceIds: [second.id] }));

    expect((await world.holdfast.plan(stack)).drift).toMatchObject([
      { gone: true, members: [{ key: 1, id: second.id }] },
    ]);
    const [again] = withFate(await world.converge(stack), 'kept');

    await world.sim.until(() => world.sim.inventory().instances.length === 3);
    const named = Object.fromEntries(world.sim.inventory().instances.map(({ id, tags }) => [tags.Name, id]));
    expect(named).toEqual({ n0: first.id, n1: again.id, n2: third.id });
  });

  test('is made again once its absence has lasted', async ({ newWorld }) => {
    const world = await newWorld({ profile: { consistencyMs: 3000 } });
    const [old] = withFate(await world.converge(world.stack(VPC)), 'kept');
    await world.ec2.send(new DeleteVpcCommand({ VpcId: old.id }));

    await world.converge(world.stack(NETWORK));

    const [first, second] = world.callsTo('CreateVpc');
    expect(second.at - first.at).toBeGreaterThanOrEqual(3000);
    await world.expectRecovery(world.stack(NETWORK));
  });

  test('does not keep a destroyed stack open for good', async ({ newWorld }) => {
    const world = await newWorld({ profile: { consistencyMs: 4000 } });
    const [old] = withFate(await world.converge(world.stack(VPC)), 'kept');
    await world.ec2.send(new DeleteVpcCommand({ VpcId: old.id }));

    await world.destroy();

    await eventually(async () => expect(await world.status()).toMatchObject({ status: 'destroyed', inventory: [] }));
    await world.temporal.workflow.getHandle(`holdfast/${world.name}`).result();
  });
});
