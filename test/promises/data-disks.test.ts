// A data disk goes only when the user's edit asks for it, and follows its server through a replacement.
import { DescribeSubnetsCommand, TerminateInstancesCommand } from '@aws-sdk/client-ec2';
import { describe, expect } from 'vitest';
import { NETWORK, nodes, VPC } from '../support/stacks.js';
import { idsOf, test } from '../support/world.js';

const [A, B] = ['us-east-1a', 'us-east-1b'];
const TYPE = 't3.micro';

/** Servers with a disk each, which takes its zone from its server. */
const servers = (count, args, disk) => ({
  ...nodes({ count, ...args }),
  'aws_ebs_volume.data': {
    count,
    size: 30,
    availability_zone: '${aws_instance.node[count.index].availability_zone}',
    ...disk,
  },
  'aws_volume_attachment.data': {
    count,
    device_name: '/dev/sdf',
    volume_id: '${aws_ebs_volume.data[count.index].id}',
    instance_id: '${aws_instance.node[count.index].id}',
  },
});

const disksIn = ({ sim }) => sim.inventory().volumes.filter(({ size }) => size === 30);
const actionsSince = (world, since, pattern) =>
  world.mutations(since).flatMap(({ action, applied }) => (applied && pattern.test(action) ? [action] : []));

/** Leaves room only in that zone, which is then where EC2 puts what names none. */
function onlyRoomIn({ sim }, zone) {
  sim.setCapacity({ instanceType: TYPE, room: 0 });
  for (const other of [A, B]) sim.setCapacity({ instanceType: TYPE, zone: other, room: other === zone ? 1 : 0 });
}
const moreRoomIn = ({ sim }, zone) => sim.setCapacity({ instanceType: TYPE, zone, room: 100 });

function expectAttached(world, diskIds) {
  const disks = disksIn(world);
  expect(idsOf(disks)).toEqual(diskIds);
  expect(disks.map(({ instanceId }) => instanceId).sort()).toEqual(idsOf(world.sim.inventory().instances));
}

describe('a server is held to the zone of its disk', () => {
  test('when it is replaced, though option 1 has room again', async ({ newWorld }) => {
    const world = await newWorld();
    const capacity = { fallbacks: [{ availability_zone: B }] };
    const stack = (user_data) => world.stack(servers(1, { user_data, availability_zone: A, capacity }));
    onlyRoomIn(world, B);
    await world.converge(stack('old'));
    const disks = idsOf(disksIn(world));
    for (const zone of [A, B]) moreRoomIn(world, zone);

    await world.converge(stack('new'));

    expect(world.sim.inventory().instances).toMatchObject([{ userData: 'new', zone: B }]);
    expectAttached(world, disks);
    expect((await world.holdfast.plan(stack('new'))).changes).toEqual([]);
  });

  test('when it is repaired, and EC2 would pick another zone', async ({ newWorld }) => {
    const world = await newWorld({ profile: { consistencyMs: 500 } });
    const stack = world.stack(servers(1));
    onlyRoomIn(world, B);
    await world.converge(stack);
    const disks = idsOf(disksIn(world));
    await world.ec2.send(new TerminateInstancesCommand({ InstanceIds: idsOf(world.sim.inventory().instances) }));
    await world.sim.until(() => world.sim.inventory().instances.length === 0);
    moreRoomIn(world, A);

    await world.converge(stack);

    expectAttached(world, disks);
    expect(await world.holdfast.plan(stack)).toMatchObject({ changes: [], drift: [] });
  });

  test('when only an attachment ties them, and the options name subnets outside the stack', async ({ newWorld }) => {
    const world = await newWorld();
    const { Subnets } = await world.ec2.send(new DescribeSubnetsCommand({}));
    const [inA, inB] = [A, B].map((zone) => Subnets.find((subnet) => subnet.AvailabilityZone === zone).SubnetId);
    const capacity = { fallbacks: [{ subnet_id: inB }, { instance_type: 't3.small' }] };
    onlyRoomIn(world, B);

    await world.converge(world.stack(servers(1, { subnet_id: inA, capacity }, { availability_zone: A })));

    expect(world.sim.inventory().instances).toMatchObject([{ instanceType: 't3.small', zone: A }]);
    expect(disksIn(world)).toMatchObject([{ device: '/dev/sdf' }]);
  });
});

test('members that join a gang later are launched in its zone', async ({ newWorld }) => {
  const world = await newWorld();
  const gang = (count) => world.stack(nodes({ count, capacity: { together: true } }));
  onlyRoomIn(world, B);
  await world.converge(gang(1));
  for (const zone of [A, B]) moreRoomIn(world, zone);

  await world.converge(gang(3));

  expect(world.sim.inventory().instances.map(({ zone }) => zone)).toEqual([B, B, B]);
});

describe('in a rollout', () => {
  const addresses = { 'aws_eip.node': { count: 3, instance: '${aws_instance.node[count.index].id}' } };

  test('disks and addresses follow each batch before the next begins', async ({ newWorld }) => {
    const world = await newWorld();
    const stack = (user_data) =>
      world.stack({ ...servers(3, { user_data, rollout: { batch_size: 2 } }), ...addresses });
    await world.converge(stack('old'));
    const disks = idsOf(disksIn(world));
    const since = world.sim.calls.length;

    await world.converge(stack('new'));

    const moves = actionsSince(world, since, /^(Run|Terminate|Attach|Associate|Detach)/);
    const batch = (size) => ['RunInstances', 'TerminateInstances', ...Array(2 * size).fill('move')];
    expect(moves.map((action) => action.replace(/^A.*/, 'move'))).toEqual([...batch(2), ...batch(1)]);
    expectAttached(world, disks);
    await world.expectRecovery(stack('new'));
  });

  test('a batch that finds no room loses nothing, and the next apply goes on from there', async ({ newWorld }) => {
    const world = await newWorld();
    const stack = (user_data, timeouts) => world.stack(servers(3, { user_data, timeouts }));
    await world.converge(stack('old'));
    const disks = idsOf(disksIn(world));
    const operation = await world.holdfast.apply(stack('new'));
    await world.sim.nextCall('TerminateInstances');
    world.sim.inject({ kind: 'refuse', action: 'RunInstances', code: 'InsufficientInstanceCapacity', times: 'always' });
    await world.waitsFor(operation, 'InsufficientInstanceCapacity');
    await operation.cancel();
    await operation.result();

    const versions = () => world.sim.inventory().instances.map(({ userData }) => userData);
    expect(versions().sort()).toEqual(['new', 'old', 'old']);
    expectAttached(world, disks);

    world.sim.clearFaults();
    await world.converge(stack('new'));
    expect(versions()).toEqual(['new', 'new', 'new']);
    expectAttached(world, disks);
  });

  test('members with fixed addresses each go first in their turn, and a failed attach halts the rest', async ({
    newWorld,
  }) => {
    const world = await newWorld();
    const fixed = { subnet_id: '${aws_subnet.main.id}', private_ip: '10.0.1.${count.index + 10}' };
    const stack = (count, user_data) => world.stack({ ...NETWORK, ...servers(count, { ...fixed, user_data }) });
    await world.converge(stack(2, 'old'));
    const disks = idsOf(disksIn(world));
    const since = world.sim.calls.length;
    world.sim.inject({ kind: 'refuse', action: 'AttachVolume', code: 'UnauthorizedOperation' });

    expect((await world.apply(stack(2, 'new'))).outcome).toBe('failed');
    expect(actionsSince(world, since, /Instances/)).toEqual(['TerminateInstances', 'RunInstances']);

    await world.converge(stack(3, 'new'));
    expect(idsOf(disksIn(world))).toEqual(expect.arrayContaining(disks));
    expect(disksIn(world).map(({ device }) => device)).toEqual(Array(3).fill('/dev/sdf'));
  });

  test('a replacement that turns out to be none leaves servers and disks alone', async ({ newWorld }) => {
    const world = await newWorld();
    const stack = (cidr_block) =>
      world.stack({
        'aws_vpc.main': { ...VPC['aws_vpc.main'], cidr_block },
        ...servers(2, { user_data: '${aws_vpc.main.owner_id}' }),
      });
    await world.converge(stack('10.0.0.0/16'));
    const since = world.sim.calls.length;

    await world.converge(stack('10.1.0.0/16'));

    expect(actionsSince(world, since, /Instances|Volume/)).toEqual([]);
  });

  test('a gang is made whole before it gives up its disks', async ({ newWorld }) => {
    const world = await newWorld();
    const stack = (user_data) => world.stack(servers(2, { user_data, capacity: { together: true } }));
    await world.converge(stack('old'));
    const disks = idsOf(disksIn(world));
    const since = world.sim.calls.length;

    await world.converge(stack('new'));

    const expected = ['RunInstances', 'TerminateInstances', 'AttachVolume', 'AttachVolume'];
    expect(actionsSince(world, since, /Instances|Volume/)).toEqual(expected);
    expectAttached(world, disks);
  });
});
