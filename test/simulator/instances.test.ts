import { describe, expect, it } from 'vitest';
import { filter, outcome, present, simulate, tagged, ZONE } from './harness.js';

describe('a launch', () => {
  it('boots with the settings, disks and tags that it asked for, and leaves nothing when terminated', async () => {
    const { sim, ec2, createNetwork, createGroup, runOne, readInstance, terminate } = await simulate();
    const { VpcId, SubnetId } = await createNetwork();
    const GroupId = await createGroup(VpcId);
    const id = await runOne({
      NetworkInterfaces: [
        { DeviceIndex: 0, SubnetId, Groups: [GroupId], PrivateIpAddress: '10.0.1.9', AssociatePublicIpAddress: true },
      ],
      BlockDeviceMappings: [{ DeviceName: '/dev/xvda', Ebs: { VolumeSize: 60, VolumeType: 'gp2' } }],
      UserData: btoa('echo hello'),
      IamInstanceProfile: { Name: 'app' },
      MetadataOptions: { HttpTokens: 'required' },
      TagSpecifications: [...tagged('instance', { Name: 'one' }), ...tagged('volume', { Disk: 'root' })],
    });

    expect(await readInstance(id)).toMatchObject({
      State: { Name: 'running', Code: 16 },
      SubnetId,
      PrivateIpAddress: '10.0.1.9',
      PublicIpAddress: expect.any(String),
      SecurityGroups: [{ GroupId }],
      MetadataOptions: { HttpTokens: 'required' },
      BlockDeviceMappings: [{ DeviceName: '/dev/xvda' }],
      Tags: [{ Key: 'Name', Value: 'one' }],
    });
    expect(sim.inventory()).toMatchObject({
      instances: [{ id, userData: 'echo hello', iamInstanceProfile: 'app', zone: ZONE }],
      volumes: [{ instanceId: id, size: 60, volumeType: 'gp2', tags: { Disk: 'root' } }],
      networkInterfaces: [],
    });
    expect(await outcome(ec2.deleteSubnet({ SubnetId }))).toBe('DependencyViolation');
    expect(await outcome(ec2.deleteSecurityGroup({ GroupId }))).toBe('DependencyViolation');

    await terminate(id);
    expect((await readInstance(id)).SubnetId).toBeUndefined();
    await ec2.deleteSubnet({ SubnetId });
    await ec2.deleteSecurityGroup({ GroupId });
    await ec2.deleteVpc({ VpcId });
    expect(sim.leftovers()).toEqual([]);
  });

  it('leaves behind the disk and the interface that are not to be deleted on termination', async () => {
    const { sim, runOne, terminate } = await simulate();
    const id = await runOne({
      NetworkInterfaces: [{ DeviceIndex: 0, DeleteOnTermination: false }],
      BlockDeviceMappings: [{ DeviceName: '/dev/sdf', Ebs: { VolumeSize: 5, DeleteOnTermination: false } }],
    });
    await terminate(id);
    expect(sim.leftovers().map((line) => line.split(' ')[0])).toEqual(['network-interface', 'volume']);
  });

  it.each([
    ['InvalidAMIID.NotFound', { ImageId: 'ami-0000000000000dead' }],
    ['InvalidParameterValue', { InstanceType: 't4g.nano' }],
    ['InvalidSubnetID.NotFound', { SubnetId: 'subnet-0000000000000dead' }],
    ['InvalidUserData.Malformed', { UserData: btoa('x'.repeat(16 * 1024 + 1)) }],
    ['InvalidParameterCombination', { MaxCount: 2, PrivateIpAddress: '172.31.0.9' }],
  ] as const)('is refused with %s, and makes nothing', async (code, request) => {
    const { sim, run } = await simulate();
    expect(await outcome(run(request))).toBe(code);
    expect(sim.leftovers()).toEqual([]);
  });

  it('takes no more addresses than the subnet has', async () => {
    const { createVpc, createSubnet, run } = await simulate();
    const SubnetId = await createSubnet(await createVpc(), '10.0.0.0/28');
    expect(await run({ SubnetId, MaxCount: 20 })).toHaveLength(11);
    expect(await outcome(run({ SubnetId }))).toBe('InsufficientFreeAddressesInSubnet');
    expect(await outcome(run({ SubnetId, PrivateIpAddress: '10.0.0.4' }))).toBe('InvalidIPAddress.InUse');
  });

  it('scales to 2,500 instances', async () => {
    const { sim, ec2, run } = await simulate();
    const ids = (await Promise.all([1, 2, 3, 4, 5].map(() => run({ MaxCount: 500 })))).flat();
    expect(new Set(sim.inventory().instances.map(({ privateIp }) => privateIp)).size).toBe(2500);
    for (let start = 0; start < ids.length; start += 1000) {
      await ec2.terminateInstances({ InstanceIds: ids.slice(start, start + 1000) });
    }
    await sim.until(() => sim.leftovers().length === 0);
  }, 30_000);
});

describe('a client token', () => {
  it('gives the same instances for the same request, and refuses another request', async () => {
    const { ec2, run } = await simulate();
    const ids = await run({ ClientToken: 'a', MaxCount: 3 });
    expect(await run({ ClientToken: 'a', MaxCount: 3 })).toEqual(ids);
    expect(await outcome(run({ ClientToken: 'a', MaxCount: 2 }))).toBe('IdempotentParameterMismatch');
    const { Reservations } = await ec2.describeInstances(filter('client-token', 'a'));
    expect(Reservations?.[0]?.Instances).toHaveLength(3);
  });

  it('launches again in another zone', async () => {
    const { sim, run } = await simulate();
    await run({ ClientToken: 'a', Placement: { AvailabilityZone: 'us-east-1a' } });
    await run({ ClientToken: 'a', Placement: { AvailabilityZone: 'us-east-1b' } });
    expect(sim.inventory().instances).toHaveLength(2);
  });

  it('is spent once its instance is terminated', async () => {
    const { run, runOne, terminate } = await simulate();
    await terminate(await runOne({ ClientToken: 'a' }));
    expect(await outcome(run({ ClientToken: 'a' }))).toBe('IdempotentInstanceTerminated');
  });

  it('stays tied to a request that failed for want of capacity', async () => {
    const { sim, run } = await simulate({ capacity: [{ instanceType: 't3.nano', room: 0 }] });
    expect(await outcome(run({ ClientToken: 'a' }))).toBe('InsufficientInstanceCapacity');
    expect(await outcome(run({ ClientToken: 'a', InstanceType: 'm5.large' }))).toBe('IdempotentParameterMismatch');
    sim.setCapacity({ instanceType: 't3.nano', room: 1 });
    expect(await outcome(run({ ClientToken: 'a' }))).toBe('ok');
  });
});

describe('capacity', () => {
  it('gives as many as fit, none below MinCount, and comes back on termination', async () => {
    const { run, terminate } = await simulate({ capacity: [{ instanceType: 't3.nano', zone: ZONE, room: 4 }] });
    const inZone = { Placement: { AvailabilityZone: ZONE }, MaxCount: 10 };
    await expect(run({ ...inZone, MinCount: 5 })).rejects.toMatchObject({
      name: 'InsufficientInstanceCapacity',
      $metadata: { httpStatusCode: 500 },
    });
    const ids = await run(inZone);
    expect(ids).toHaveLength(4);
    await terminate(present(ids[0]));
    expect(await run(inZone)).toHaveLength(1);
  });

  it('steers a launch that names no zone to one with room', async () => {
    const { sim, run } = await simulate({ capacity: [{ instanceType: 't3.nano', room: 0 }] });
    sim.setCapacity({ instanceType: 't3.nano', zone: 'us-east-1c', room: 1 });
    await run();
    expect(sim.inventory().instances).toMatchObject([{ zone: 'us-east-1c' }]);
  });
});

describe('termination', () => {
  it('does nothing when one ID is unknown', async () => {
    const { sim, ec2, runOne } = await simulate();
    const InstanceIds = [await runOne(), 'i-0000000000000dead'];
    expect(await outcome(ec2.terminateInstances({ InstanceIds }))).toBe('InvalidInstanceID.NotFound');
    expect(sim.inventory().instances).toMatchObject([{ state: 'running' }]);
  });

  it('spares the zone of a protected instance, and no other', async () => {
    const { sim, ec2, runOne, reaches } = await simulate();
    const guarded = await runOne({ DisableApiTermination: true });
    const neighbour = await runOne();
    const distant = await runOne({ Placement: { AvailabilityZone: 'us-east-1b' } });
    const InstanceIds = [guarded, neighbour, distant];
    expect(await outcome(ec2.terminateInstances({ InstanceIds }))).toBe('OperationNotPermitted');
    await reaches(distant, 'terminated');
    expect(sim.inventory().instances.map(({ state }) => state)).toEqual(['running', 'running']);
    expect(sim.calls.at(-1)).toMatchObject({ applied: true, error: 'OperationNotPermitted' });
  });
});
