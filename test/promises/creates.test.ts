import { RunInstancesCommand } from '@aws-sdk/client-ec2';
import { describe, expect } from 'vitest';
import { cluster, NETWORK, nodes, VPC } from '../support/stacks.js';
import { AMI, eventually, idsOf, test, withFate } from '../support/world.js';

describe('an undisturbed apply', () => {
  test('makes the stack, changes nothing when repeated, and is destroyed whole', async ({ newWorld }) => {
    const world = await newWorld();
    const stack = world.stack(cluster({ count: 3, tags: { Name: 'node-${count.index}' } }), {
      tags: { team: 'ml' },
      outputs: { addresses: '${aws_instance.node[*].private_ip}' },
    });

    const account = await world.converge(stack);

    const { vpcs, subnets, instances, volumes } = world.sim.inventory();
    expect(idsOf(withFate(account, 'kept'))).toEqual(idsOf([...vpcs, ...subnets, ...instances]));
    const inOrder = instances.toSorted((a, b) => a.tags.Name.localeCompare(b.tags.Name));
    expect(inOrder.map(({ tags, state, subnetId }) => [tags.Name, state, subnetId])).toEqual(
      [0, 1, 2].map((index) => [`node-${index}`, 'running', subnets[0].id]),
    );
    expect(account.outputs.addresses).toEqual(inOrder.map(({ privateIp }) => privateIp));
    for (const { tags } of [...vpcs, ...subnets, ...instances, ...volumes]) {
      expect(tags).toMatchObject({ team: 'ml', 'holdfast:stack': world.name });
    }
    expect(world.callsTo('RunInstances')).toHaveLength(1);

    const before = world.sim.calls.length;
    expect((await world.converge(stack)).entries).toEqual([]);
    expect(world.mutations(before)).toEqual([]);
    await world.expectCleanDestroy();
  });

  test('runs independent blocks side by side', async ({ newWorld }) => {
    const world = await newWorld();
    const held = world.sim.inject({ action: 'CreateVpc', kind: 'stall' });
    const operation = await world.holdfast.apply(world.stack({ ...VPC, ...nodes() }));

    await world.sim.until(() => world.sim.inventory().instances[0]?.state === 'running');

    expect(world.sim.inventory().vpcs).toEqual([]);
    await held.fired;
    held.release();
    expect((await operation.result()).outcome).toBe('succeeded');
  });
});

describe('a create whose outcome is unknown', () => {
  test('200 instances under throttling, lost and hung replies are exactly 200, each with its own name', async ({
    newWorld,
  }) => {
    const faults = [
      { action: 'RunInstances', kind: 'refuse', code: 'RequestLimitExceeded', times: 2 },
      { action: 'RunInstances', kind: 'drop-reply', nth: 3 },
      { action: 'RunInstances', kind: 'hang', nth: 4 },
      { action: 'RunInstances', kind: 'fail-after', nth: 5 },
      { action: 'CreateTags', kind: 'hang', nth: 50 },
      { action: 'CreateTags', kind: 'drop-reply', probability: 0.05 },
      { action: 'DescribeInstances', kind: 'refuse', code: 'RequestLimitExceeded', probability: 0.3 },
    ];
    const world = await newWorld({ simulator: { buckets: true, seed: 7, faults }, profile: { callMs: 3000 } });
    const stack = world.example('fleet-200');

    const account = await world.converge(stack);

    const { instances } = world.sim.inventory();
    expect(instances).toHaveLength(200);
    const nameOf = new Map(instances.map(({ id, tags }) => [id, tags.Name]));
    expect(account.outputs.ids.map((id) => nameOf.get(id))).toEqual(
      Array.from({ length: 200 }, (_, index) => `node-${index}`),
    );
    expect(idsOf((await world.status()).inventory)).toEqual(idsOf(instances));
    expect(world.callsTo('RunInstances').length).toBeGreaterThanOrEqual(6);
    await world.expectRecovery(stack);
  });

  test('a VPC whose reply is lost is found by its tag once reads catch up, and not made again', async ({
    newWorld,
  }) => {
    const world = await newWorld({ profile: { lookupWindowMs: 60_000 } });
    world.sim.inject({ action: 'CreateVpc', kind: 'drop-reply' });
    const lag = world.sim.inject({ action: 'CreateVpc', kind: 'lag' });
    const stack = world.stack(NETWORK);
    const operation = await world.holdfast.apply(stack);

    await world.sim.until(() => world.callsTo('DescribeVpcs').length >= 3);
    lag.release();

    expect((await operation.result()).outcome).toBe('succeeded');
    expect(world.callsTo('CreateVpc')).toHaveLength(1);
    expect(world.sim.inventory().vpcs).toHaveLength(1);
    await world.expectRecovery(stack);
  });

  const LATE = {
    'stays hidden past the window': [{ kind: 'lag' }, { kind: 'drop-reply' }],
    'lands after it was given up on': [{ kind: 'apply-late' }],
  };
  for (const [situation, faults] of Object.entries(LATE)) {
    test(`a VPC that ${situation} is reported unresolved, and swept as a twin`, async ({ newWorld }) => {
      const world = await newWorld();
      const [held] = faults.map((fault) => world.sim.inject({ action: 'CreateVpc', ...fault }));
      const stack = world.stack(NETWORK);

      const account = await world.apply(stack);
      held.release();

      expect(account).toMatchObject({ outcome: 'needs-attention' });
      expect(withFate(account, 'unresolved')).toEqual([{ address: 'aws_vpc.main', key: null }]);
      await world.sim.until(() => world.callsTo('DeleteVpc').some(({ applied }) => applied));
      const { vpcs, subnets } = world.sim.inventory();
      expect(idsOf(vpcs)).toEqual([subnets[0].vpcId]);
      await eventually(async () =>
        expect(await world.status()).toMatchObject({ status: 'ready', swept: [{ fate: 'removed' }] }),
      );
      await world.expectRecovery(stack);
    });

    test(`a VPC that ${situation} is swept even after a cancel and a destroy`, async ({ newWorld }) => {
      const world = await newWorld({ profile: { lookupWindowMs: 3000 } });
      const [held] = faults.map((fault) => world.sim.inject({ action: 'CreateVpc', ...fault }));
      const stack = world.stack(NETWORK);
      const operation = await world.holdfast.apply(stack);
      await held.fired;
      await operation.cancel();
      expect(await operation.result()).toMatchObject({ outcome: 'needs-attention', failure: { kind: 'cancelled' } });
      await world.destroy();

      held.release();

      await world.sim.until(() => world.sim.leftovers().length === 0 && world.callsTo('CreateVpc')[0].applied);
      const ended = await world.temporal.workflow.getHandle(`holdfast/${world.name}`).result();
      expect(ended.record.blocks).toEqual({});
      await world.expectRecovery(stack);
    });
  }

  test('a create that never arrived closes as never made once the sweeps are over', async ({ newWorld }) => {
    const world = await newWorld({ profile: { sweepMs: 4000 } });
    world.sim.inject({ action: 'CreateVpc', kind: 'refuse', code: 'InternalError' });

    await world.apply(world.stack(VPC));

    await eventually(async () => expect(await world.status()).toMatchObject({ status: 'ready', openIntents: [] }));
    expect(world.sim.inventory().vpcs).toHaveLength(1);
    expect(world.callsTo('DeleteVpc')).toEqual([]);
  });

  test('a launch whose reply is lost is found although its repeat gets a quota error', async ({ newWorld }) => {
    const world = await newWorld({ profile: { lookupWindowMs: 60_000 } });
    world.sim.inject({ action: 'RunInstances', kind: 'drop-reply' });
    world.sim.inject({ action: 'RunInstances', kind: 'refuse', code: 'VcpuLimitExceeded', nth: 2 });
    const stack = world.stack(nodes({ count: 5, tags: { Name: 'n${count.index}' } }));

    const account = await world.converge(stack);

    const { instances } = world.sim.inventory();
    expect(instances.map(({ tags }) => tags.Name).sort()).toEqual(['n0', 'n1', 'n2', 'n3', 'n4']);
    expect(idsOf(withFate(account, 'kept'))).toEqual(idsOf(instances));
    expect(account.refusals).toEqual([{ address: 'aws_instance.node', code: 'VcpuLimitExceeded', count: 1 }]);
    await world.expectRecovery(stack);
  });

  test('members that a lookup does not show are unresolved, as it may have shown only part of their launch', async ({
    newWorld,
  }) => {
    const world = await newWorld({ simulator: { capacity: [{ instanceType: 't3.micro', room: 2 }] } });
    const dropped = world.sim.inject({ action: 'RunInstances', kind: 'drop-reply' });
    world.sim.inject({ action: 'RunInstances', kind: 'refuse', code: 'RequestLimitExceeded', nth: 2, times: 'always' });
    const operation = await world.holdfast.apply(world.stack(nodes({ count: 3 })));
    await dropped.fired;

    await operation.cancel();

    const account = await operation.result();
    expect(
      ['removed', 'unresolved', 'never made'].map((fate) => withFate(account, fate).map(({ key }) => key)),
    ).toEqual([[0, 1], [2], []]);
    expect(world.sim.leftovers()).toEqual([]);
  });

  test('a launch that lands after its members were made under another token is removed, but a console copy is not', async ({
    newWorld,
  }) => {
    const world = await newWorld();
    const late = world.sim.inject({ action: 'RunInstances', kind: 'apply-late' });
    world.sim.inject({ action: 'RunInstances', kind: 'refuse', code: 'InsufficientInstanceCapacity', nth: 2 });
    const stack = world.stack(nodes({ count: 3 }));
    const account = await world.apply(stack);
    const { attempt } = account.entries.find(({ fate }) => fate === 'unresolved');
    const Tags = Object.entries({ 'holdfast:attempt': attempt, 'holdfast:address': 'aws_instance.node' }).map(
      ([Key, Value]) => ({ Key, Value }),
    );
    const {
      Instances: [copy],
    } = await world.ec2.send(
      new RunInstancesCommand({
        ImageId: AMI,
        InstanceType: 't3.micro',
        MinCount: 1,
        MaxCount: 1,
        TagSpecifications: [{ ResourceType: 'instance', Tags }],
      }),
    );

    late.release();

    await eventually(async () => expect(await world.status()).toMatchObject({ unresolved: 0 }));
    expect(idsOf(world.sim.inventory().instances)).toEqual(
      [...idsOf(withFate(account, 'kept')), copy.InstanceId].sort(),
    );
  });

  test('a subnet that lands late does not wedge the next apply, which clears it out of its own way', async ({
    newWorld,
  }) => {
    const world = await newWorld({ profile: { sweepEveryMs: 600_000, lookupWindowMs: 3000 } });
    await world.converge(world.stack(VPC));
    const late = world.sim.inject({ action: 'CreateSubnet', kind: 'apply-late' });
    const refusals = world.sim.inject({
      action: 'CreateSubnet',
      kind: 'refuse',
      code: 'RequestLimitExceeded',
      nth: 2,
      times: 'always',
    });
    const stack = world.stack(NETWORK);
    const first = await world.holdfast.apply(stack);
    await refusals.fired;
    await first.cancel();
    expect(withFate(await first.result(), 'unresolved')).toHaveLength(1);
    refusals.remove();

    const held = world.sim.inject({ action: 'CreateSubnet', kind: 'stall' });
    const second = await world.holdfast.apply(stack);
    await held.fired;
    late.release();
    await world.sim.until(() => world.sim.inventory().subnets.length === 1);
    held.release();

    const account = await second.result();
    expect(account.outcome).toBe('succeeded');
    expect(idsOf(world.sim.inventory().subnets)).toEqual(idsOf(withFate(account, 'kept')));
    await world.expectRecovery(stack);
  });
});
