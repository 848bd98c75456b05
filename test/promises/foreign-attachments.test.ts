import { EC2 } from '@aws-sdk/client-ec2';
import { expect } from 'vitest';
import { simulatedAws } from '../../src/dev/environment.js';
import { failingAfter, nodes } from '../support/stacks.js';
import { AMI, idsOf, test } from '../support/world.js';

const ZONE = 'us-east-1a';
const server = (args) => nodes({ availability_zone: ZONE, ...args });
const someoneElse = ({ sim }) => new EC2({ ...simulatedAws(sim), region: 'us-east-1' });
const firstInstance = ({ sim }) => sim.inventory().instances[0].id;
const reaches = ({ sim }, state) => sim.until(() => sim.inventory().instances[0]?.state === state);

function doom(world, InstanceId, DeviceName) {
  const BlockDeviceMappings = [{ DeviceName, Ebs: { DeleteOnTermination: true } }];
  return someoneElse(world).modifyInstanceAttribute({ InstanceId, BlockDeviceMappings });
}

/** Attaches a disk of someone else's, which is set to go with the instance. */
async function lendDisk(world, InstanceId = firstInstance(world)) {
  const { VolumeId } = await someoneElse(world).createVolume({ AvailabilityZone: ZONE, Size: 5 });
  await world.sim.until(() => world.sim.inventory().volumes.find(({ id }) => id === VolumeId).state === 'available');
  await someoneElse(world).attachVolume({ VolumeId, InstanceId, Device: '/dev/sdg' });
  await doom(world, InstanceId, '/dev/sdg');
  return VolumeId;
}

test("a fleet's destroy keeps a lent disk, deletes its own, and reads in batches", async ({ newWorld }) => {
  const world = await newWorld();
  await world.converge(
    world.stack(server({ count: 20, ebs_block_device: [{ device_name: '/dev/sdf', volume_size: 1 }] })),
  );
  const disk = await lendDisk(world);
  const before = world.callsTo('DescribeVolumes').length;

  await world.expectCleanDestroy([`volume ${disk}`]);

  // The second is for the one instance that was changed.
  expect(world.callsTo('DescribeVolumes')).toHaveLength(before + 2);
  expect(world.callsTo('TerminateInstances')).toHaveLength(1);
});

test('a rollback keeps a lent disk', async ({ newWorld }) => {
  const world = await newWorld();
  const held = world.sim.inject({ kind: 'stall', action: 'CreateSubnet' });
  const operation = await world.holdfast.apply(world.stack({ ...server(), ...failingAfter('aws_instance.node') }));
  await held.fired;
  const disk = await lendDisk(world);
  held.release();

  expect((await operation.result()).outcome).toBe('failed');
  expect(world.sim.leftovers()).toEqual([`volume ${disk}`]);
});

test("a replacement keeps the stack's own volume", async ({ newWorld }) => {
  const world = await newWorld();
  const volume = { 'aws_ebs_volume.data': { availability_zone: ZONE, size: 1 } };
  await world.converge(world.stack({ ...server(), ...volume }));
  const [InstanceId, { id }] = [firstInstance(world), world.sim.inventory().volumes.find(({ device }) => !device)];
  await someoneElse(world).attachVolume({ VolumeId: id, InstanceId, Device: '/dev/sdf' });
  await doom(world, InstanceId, '/dev/sdf');

  await world.converge(world.stack({ ...server({ ami: 'ami-0a2023000000000a1' }), ...volume }));

  expect(idsOf(world.sim.inventory().instances)).not.toContain(InstanceId);
  expect(idsOf(world.sim.inventory().volumes)).toContain(id);
});

const PERSISTENT = { spot_instance_type: 'persistent', instance_interruption_behavior: 'stop' };
const BID = {
  'aws_spot_instance_request.node': { ...server()['aws_instance.node'], instance_interruption_behavior: 'stop' },
};

test.for([
  ['a spot request', 'running', BID],
  ['a spot request', 'stopped', BID],
  ['a spot launch', 'stopped', server({ instance_market_options: { market_type: 'spot', spot_options: PERSISTENT } })],
])('%s whose instance is %s keeps a lent disk', async ([, state, resources], { newWorld }) => {
  const world = await newWorld();
  await world.converge(world.stack(resources));
  const disk = await lendDisk(world);
  if (state === 'stopped') await someoneElse(world).stopInstances({ InstanceIds: [firstInstance(world)] });
  await reaches(world, state);

  await world.expectCleanDestroy([`volume ${disk}`]);
});

test('an imported instance takes along the disks of its launch, and no other', async ({ newWorld }) => {
  const world = await newWorld();
  await someoneElse(world).runInstances({
    ImageId: AMI,
    InstanceType: 't3.micro',
    MinCount: 1,
    MaxCount: 1,
    Placement: { AvailabilityZone: ZONE },
    BlockDeviceMappings: [{ DeviceName: '/dev/sdf', Ebs: { VolumeSize: 1 } }],
  });
  await reaches(world, 'running');
  const disk = await lendDisk(world);
  await (await world.holdfast.import(world.stack(server()), { 'aws_instance.node': firstInstance(world) })).result();

  await world.expectCleanDestroy([`volume ${disk}`]);
});

test('an interface that was attached later is kept', async ({ newWorld }) => {
  const world = await newWorld();
  await world.converge(world.stack(server()));
  const [{ id: InstanceId, subnetId: SubnetId }] = world.sim.inventory().instances;
  const ec2 = someoneElse(world);
  const { NetworkInterfaceId } = (await ec2.createNetworkInterface({ SubnetId })).NetworkInterface;
  const { AttachmentId } = await ec2.attachNetworkInterface({ NetworkInterfaceId, InstanceId, DeviceIndex: 1 });
  await ec2.modifyNetworkInterfaceAttribute({
    NetworkInterfaceId,
    Attachment: { AttachmentId, DeleteOnTermination: true },
  });

  await world.expectCleanDestroy([`network-interface ${NetworkInterfaceId}`]);
});

test('where a disk cannot be kept, its instance alone stays, and the disk is named', async ({ newWorld }) => {
  const world = await newWorld();
  await world.converge(world.stack(server({ count: 3 })));
  const host = firstInstance(world);
  const disk = await lendDisk(world, host);
  world.sim.inject({
    kind: 'refuse',
    action: 'ModifyInstanceAttribute',
    code: 'UnauthorizedOperation',
    times: 'always',
  });

  expect(await world.destroy()).toMatchObject({
    outcome: 'needs-attention',
    attention: [expect.stringContaining(disk)],
  });
  expect(world.sim.inventory().instances).toMatchObject([{ id: host, state: 'running' }]);

  world.sim.clearFaults();
  await world.expectCleanDestroy([`volume ${disk}`]);
});
