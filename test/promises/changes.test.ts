import { CreateTagsCommand, ModifySubnetAttributeCommand, ModifyVolumeCommand } from '@aws-sdk/client-ec2';
import { describe, expect } from 'vitest';
import { stateOf } from '../support/inventory.js';
import { cluster, failingAfter, NETWORK, nodes, VPC } from '../support/stacks.js';
import { idsOf, test, withFate } from '../support/world.js';

function actionsSince(world, since, pattern = /./) {
  return world
    .mutations(since)
    .map(({ action }) => action)
    .filter((action) => pattern.test(action));
}

function userData(world) {
  return world.sim
    .inventory()
    .instances.map((instance) => instance.userData)
    .sort();
}

test('raising count adds members, lowering it removes the highest, and a removed block is deleted', async ({
  newWorld,
}) => {
  const world = await newWorld();
  const scaled = async (count) => {
    await world.converge(world.stack(cluster({ count, tags: { Name: 'n${count.index}' } })));
    return world.sim
      .inventory()
      .instances.sort((a, b) => a.tags.Name.localeCompare(b.tags.Name))
      .map(({ id }) => id);
  };

  const two = await scaled(2);
  const five = await scaled(5);
  expect(five).toEqual([...two, expect.any(String), expect.any(String), expect.any(String)]);
  expect(await scaled(3)).toEqual(five.slice(0, 3));

  await world.converge(world.stack(VPC));
  expect(world.sim.inventory()).toMatchObject({ vpcs: [{}], subnets: [], instances: [] });
});

test('a failure elsewhere comes before any deletion or disk growth, and leaves EC2 as it was', async ({ newWorld }) => {
  const world = await newWorld();
  await world.converge(world.stack(cluster({ count: 3, root_block_device: { volume_size: 20 } })));
  const before = stateOf(world.sim.inventory());
  const changed = cluster({ count: 2, monitoring: true, root_block_device: { volume_size: 40 } });

  const account = await world.apply(world.stack({ ...changed, ...failingAfter('aws_instance.node') }));

  expect(account).toMatchObject({ outcome: 'failed', updates: [{ result: 'restored' }] });
  expect(stateOf(world.sim.inventory())).toEqual(before);
});

test('a single resource that gains a count keeps its ID, and so it does when it loses the count again', async ({
  newWorld,
}) => {
  const world = await newWorld();
  const [{ id }] = withFate(await world.converge(world.stack(nodes())), 'kept');

  await world.converge(world.stack(nodes({ count: 2 })));
  expect((await world.status()).inventory).toMatchObject([{ address: 'aws_instance.node[0]', id }, {}]);
  await world.converge(world.stack(nodes()));

  expect(idsOf(world.sim.inventory().instances)).toEqual([id]);
});

describe('a replacement', () => {
  const fixed = (world, user_data, args) => world.stack(cluster({ user_data, private_ip: '10.0.1.10', ...args }));

  test('does not spend its timeouts.create on waiting for the old one to go', async ({ newWorld }) => {
    const world = await newWorld({ simulator: { timing: { terminateMs: 6000 } } });
    await world.converge(fixed(world, 'old'));

    await world.converge(fixed(world, 'new', { timeouts: { create: '5s' } }));

    expect(userData(world)).toEqual(['new']);
  });

  test('that is cancelled while the old one shuts down is finished by the next apply', async ({ newWorld }) => {
    const world = await newWorld({ simulator: { timing: { terminateMs: 5000 } } });
    await world.converge(fixed(world, 'old'));
    const terminating = world.sim.nextCall('TerminateInstances');
    const operation = await world.holdfast.apply(fixed(world, 'new'));
    await terminating;
    await operation.cancel();
    await operation.result();

    await world.converge(fixed(world, 'new'));

    expect(userData(world)).toEqual(['new']);
  });

  test('makes the new ones first and deletes the old ones last, through a chain of dependents', async ({
    newWorld,
  }) => {
    const world = await newWorld();
    await world.converge(world.stack(cluster()));
    const since = world.sim.calls.length;
    const stack = world.stack({ ...cluster(), 'aws_vpc.main': { cidr_block: '10.0.0.0/20' } });

    const { changes } = await world.holdfast.plan(stack);
    await world.converge(stack);

    expect(
      changes.map(({ action, differences, effects }) => [
        action,
        differences.filter((d) => d.forcesReplacement).map((d) => d.path),
        effects,
      ]),
    ).toEqual([
      ['replace', ['cidr_block'], []],
      ['replace', ['vpc_id'], []],
      ['replace', ['subnet_id'], ['downtime', 'data loss']],
    ]);
    expect(actionsSince(world, since)).toEqual([
      'CreateVpc',
      'CreateSubnet',
      'RunInstances',
      'TerminateInstances',
      'DeleteSubnet',
      'DeleteVpc',
    ]);
    await world.expectRecovery(stack);
  });

  const COLLISIONS = {
    'needs the range of the old one': {
      ...cluster(),
      'aws_subnet.main': { ...NETWORK['aws_subnet.main'], availability_zone: 'us-east-1b' },
    },
    'is a renamed block': {
      ...VPC,
      'aws_subnet.renamed': NETWORK['aws_subnet.main'],
      ...nodes({ subnet_id: '${aws_subnet.renamed.id}' }),
    },
  };
  test.for(Object.keys(COLLISIONS))(
    'that %s deletes first, dependents included, and only after all that can be undone',
    async (collision, { newWorld }) => {
      const world = await newWorld();
      await world.converge(world.stack(cluster()));
      const before = stateOf(world.sim.inventory());
      const resources = COLLISIONS[collision];

      const { changes } = await world.holdfast.plan(world.stack(resources));
      const first = changes.filter(({ deleteFirst, effects }) => deleteFirst && effects.includes('cannot be undone'));
      expect(first.map(({ address }) => address).sort()).toEqual(['aws_instance.node', 'aws_subnet.main']);
      expect((await world.apply(world.stack({ ...resources, ...failingAfter() }))).outcome).toBe('failed');
      expect(stateOf(world.sim.inventory())).toEqual(before);

      const since = world.sim.calls.length;
      await world.converge(world.stack(resources));
      expect(actionsSince(world, since)).toEqual([
        'TerminateInstances',
        'DeleteSubnet',
        'CreateSubnet',
        'RunInstances',
      ]);
      await world.expectRecovery(world.stack(resources));
    },
  );

  test('that fails after it has deleted keeps what it made, and the next apply finishes it', async ({ newWorld }) => {
    const world = await newWorld();
    await world.converge(world.stack(cluster()));
    world.sim.inject({ action: 'RunInstances', kind: 'refuse', code: 'UnauthorizedOperation' });
    const stack = world.stack(COLLISIONS['needs the range of the old one']);

    const account = await world.apply(stack);

    expect(account).toMatchObject({ outcome: 'failed', warnings: [expect.stringContaining('not rolled back')] });
    const { vpcs, subnets, instances } = world.sim.inventory();
    expect({ subnets, instances }).toMatchObject({ subnets: [{ zone: 'us-east-1b' }], instances: [] });
    expect(idsOf((await world.status()).inventory)).toEqual(idsOf([...vpcs, ...subnets]));
    await world.expectRecovery(stack);
  });

  test('rolls, and commits batch by batch', async ({ newWorld }) => {
    const world = await newWorld();
    const fleet = (user_data) => world.stack(nodes({ count: 6, user_data, rollout: { batch_size: 2 } }));
    await world.converge(fleet('old'));
    const since = world.sim.calls.length;
    world.sim.inject({ action: 'RunInstances', kind: 'die-pending', code: 'Client.InternalError', nth: 2 });
    world.sim.inject({ action: 'RunInstances', kind: 'stay-pending', nth: 2, members: 2 });

    expect((await world.apply(fleet('new'))).outcome).toBe('failed');

    expect(userData(world)).toEqual(['new', 'new', 'old', 'old', 'old', 'old']);
    expect(actionsSince(world, since).slice(0, 3)).toEqual(['RunInstances', 'TerminateInstances', 'RunInstances']);
    const done = idsOf(world.sim.inventory().instances.filter((instance) => instance.userData === 'new'));
    await world.converge(fleet('new'));
    expect(userData(world)).toEqual(Array(6).fill('new'));
    expect(idsOf(world.sim.inventory().instances)).toEqual(expect.arrayContaining(done));
  });

  test('of members with fixed addresses deletes each only in its turn', async ({ newWorld }) => {
    const world = await newWorld();
    const fleet = (user_data) =>
      world.stack(cluster({ count: 2, user_data, private_ip: '10.0.1.${10 + count.index}' }));
    await world.converge(fleet('old'));
    const since = world.sim.calls.length;

    await world.converge(fleet('new'));

    expect(actionsSince(world, since)).toEqual([
      'TerminateInstances',
      'RunInstances',
      'TerminateInstances',
      'RunInstances',
    ]);
    expect(userData(world)).toEqual(['new', 'new']);
  });

  test('that was planned for an unknown value is dropped when the value turns out the same', async ({ newWorld }) => {
    const world = await newWorld();
    const range = '${aws_instance.node.public_ip == "" ? "10.0.9.0/24" : "10.0.1.0/24"}';
    const stack = (instance_type) =>
      world.stack({
        ...VPC,
        ...nodes({ instance_type }),
        'aws_subnet.main': { vpc_id: '${aws_vpc.main.id}', cidr_block: range },
      });
    await world.converge(stack('m5.large'));
    const { subnets } = world.sim.inventory();

    await world.converge(stack('c5.large'));

    expect(world.sim.inventory()).toMatchObject({ subnets, instances: [{ instanceType: 'c5.large' }] });
  });
});

describe('drift', () => {
  test('is shown apart from edits and put right, and tags that others added are left alone', async ({ newWorld }) => {
    const world = await newWorld();
    const stack = (tags) => world.stack(NETWORK, { tags });
    await world.converge(stack({ team: 'ml' }));
    const [{ id }] = world.sim.inventory().subnets;
    await world.ec2.send(new ModifySubnetAttributeCommand({ SubnetId: id, MapPublicIpOnLaunch: { Value: true } }));
    await world.ec2.send(new CreateTagsCommand({ Resources: [id], Tags: [{ Key: 'cost-centre', Value: '7' }] }));

    const { drift, changes } = await world.holdfast.plan(stack({ owner: 'ops' }));
    await world.converge(stack({ owner: 'ops' }));

    expect(drift).toEqual([
      {
        address: 'aws_subnet.main',
        members: [{ key: null, id }],
        gone: false,
        differences: [{ path: 'map_public_ip_on_launch', before: false, after: true }],
      },
    ]);
    expect(changes[1].differences.map(({ path }) => path)).toEqual(['map_public_ip_on_launch', 'tags']);
    const [subnet] = world.sim.inventory().subnets;
    expect(subnet).toMatchObject({ mapPublicIpOnLaunch: false, tags: { owner: 'ops', 'cost-centre': '7' } });
    expect(subnet.tags).not.toHaveProperty('team');
  });

  test('that only a replacement could put right is refused, where that would lose data', async ({ newWorld }) => {
    const world = await newWorld();
    const sized = (volume_size) => world.stack(nodes({ root_block_device: { volume_size } }));
    await world.converge(sized(20));
    await world.ec2.send(new ModifyVolumeCommand({ VolumeId: world.sim.inventory().volumes[0].id, Size: 50 }));
    await world.sim.until(() => world.sim.inventory().volumes[0].size === 50);
    const since = world.sim.calls.length;

    expect((await world.apply(sized(20))).failure.message).toContain('was changed to 50 outside Holdfast');
    await world.converge(sized(50));

    expect(world.mutations(since)).toEqual([]);
  });

  test('after a plan was approved makes it stale, and nothing runs', async ({ newWorld }) => {
    const world = await newWorld();
    await world.converge(world.stack(NETWORK));
    const approval = await world.holdfast.plan(world.stack(cluster()));
    await world.ec2.send(
      new ModifySubnetAttributeCommand({
        SubnetId: world.sim.inventory().subnets[0].id,
        MapPublicIpOnLaunch: { Value: true },
      }),
    );
    const since = world.sim.calls.length;

    expect((await world.apply(world.stack(cluster()), { approval })).failure.code).toBe('StalePlan');

    expect(world.mutations(since)).toEqual([]);
  });
});

describe('prevent_destroy', () => {
  const lifecycle = { prevent_destroy: true };

  test('refuses a plan that would replace, shrink or drop the block', async ({ newWorld }) => {
    const world = await newWorld();
    await world.converge(world.stack(nodes({ count: 2, lifecycle })));
    const since = world.sim.calls.length;

    for (const resources of [nodes({ count: 2, lifecycle, user_data: 'new' }), nodes({ count: 1, lifecycle }), {}]) {
      expect((await world.apply(world.stack(resources))).failure.message).toContain('has prevent_destroy');
    }

    expect(world.mutations(since)).toEqual([]);
    await world.expectRecovery(world.stack(nodes({ count: 2 })));
  });

  test('shows in the plan when it changes, as does a ttl', async ({ newWorld }) => {
    const world = await newWorld();
    await world.converge(world.stack(nodes({ lifecycle })));

    expect((await world.holdfast.plan(world.stack(nodes(), { ttl: '1h' }))).settings).toEqual([
      { path: 'ttl', after: '1h' },
      { path: 'aws_instance.node.prevent_destroy', before: true, after: false },
    ]);
  });

  test('stops a destroy that was waiting for the apply that set it', async ({ newWorld }) => {
    const world = await newWorld();
    const booting = world.sim.inject({ action: 'RunInstances', kind: 'stay-pending' });
    await world.holdfast.apply(world.stack(nodes({ lifecycle }), { on_failure: 'keep' }));
    await booting.fired;

    expect((await world.destroy()).failure.code).toBe('StackProtected');

    expect(world.sim.inventory().instances).toHaveLength(1);
  });

  test('refuses a destroy, unless that is to keep what is protected and what it uses', async ({ newWorld }) => {
    const world = await newWorld();
    await world.converge(
      world.stack({ ...cluster(), 'aws_subnet.main': { ...NETWORK['aws_subnet.main'], lifecycle } }),
    );

    await expect(world.destroy()).rejects.toMatchObject({ type: 'StackProtected' });
    const account = await world.destroy({ keepProtected: true });

    const { vpcs, subnets, instances } = world.sim.inventory();
    expect(instances).toEqual([]);
    expect(idsOf(withFate(account, 'kept'))).toEqual(idsOf([...vpcs, ...subnets]));
    expect(account.entries.map(({ reason }) => reason)).toEqual(
      expect.arrayContaining(['it has prevent_destroy', 'aws_subnet.main uses it, and stays']),
    );
  });
});
