import {
  CancelSpotInstanceRequestsCommand,
  CreatePlacementGroupCommand,
  CreateTagsCommand,
  CreateVpcCommand,
  DeletePlacementGroupCommand,
  TerminateInstancesCommand,
} from '@aws-sdk/client-ec2';
import { describe, expect } from 'vitest';
import { ATTACHED_DISK } from '../kinds/cases/disks.js';
import { failingAfter } from '../support/stacks.js';
import { AMI, eventually, test } from '../support/world.js';

const SPOT = 'aws_spot_instance_request.search';
const INSTANCE_ID = `\${${SPOT}.spot_instance_id}`;
const TOO_LOW = { spot_price: '0.000001' };

const bid = (args) => ({ [SPOT]: { ami: AMI, instance_type: 't3.micro', availability_zone: 'us-east-1a', ...args } });
const actionsOf = (calls) => calls.map(({ action }) => action);

describe('a spot request', () => {
  test('in spot-bid shows why it waits, is cancelled at the timeout, and wedges nothing', async ({ newWorld }) => {
    const world = await newWorld();
    const operation = await world.holdfast.apply(world.example('spot-bid', { wait: '4s' }));
    expect(await world.waitsFor(operation, 'price-too-low')).toMatchObject({ address: SPOT });

    const account = await operation.result();
    expect(account).toMatchObject({ outcome: 'timed-out', failure: { address: SPOT, code: 'price-too-low' } });
    expect(account.skipped.toSorted()).toEqual(['aws_ec2_tag.name', 'aws_volume_attachment.index']);
    expect(world.sim.leftovers()).toEqual([]);
    await world.expectCleanDestroy();

    const higher = world.example('spot-bid', { price: '0.20' });
    await world.converge(higher);
    const { instances, volumes } = world.sim.inventory();
    expect(instances).toMatchObject([{ state: 'running', tags: { Name: 'search' } }]);
    expect(volumes.find(({ size }) => size === 100)).toMatchObject({ instanceId: instances[0].id });
    expect(await world.holdfast.plan(higher)).toMatchObject({ changes: [], drift: [] });
    await world.expectCleanDestroy();
    expect(world.callsTo('DetachVolume').filter(({ applied }) => applied)).toEqual([]);
  });

  test('is cancelled at the timeout even when the rest is kept', async ({ newWorld }) => {
    const world = await newWorld();
    const blocks = {
      ...bid({ ...TOO_LOW, wait_for_fulfillment: true, timeouts: { create: '3s' } }),
      'aws_ebs_volume.data': ATTACHED_DISK.base['aws_ebs_volume.data'],
    };
    expect((await world.apply(world.stack(blocks, { on_failure: 'keep' }))).outcome).toBe('timed-out');
    expect(world.callsTo('CancelSpotInstanceRequests')).not.toEqual([]);
    expect(world.sim.leftovers()).toEqual([expect.stringMatching(/^volume /)]);
  });

  test.for([
    { when: 'as it is cancelled', faults: [{ kind: 'fill-on-cancel' }] },
    { when: 'a while after it is cancelled', faults: [{ kind: 'fill-on-cancel', ms: 1500 }] },
    {
      when: 'as it is cancelled, while reads lag',
      faults: [{ kind: 'fill-on-cancel' }, { kind: 'lag', action: 'CancelSpotInstanceRequests', ms: 1500 }],
    },
  ])('that fills $when has its instance terminated', async ({ faults }, { newWorld }) => {
    const world = await newWorld({ profile: { lookupWindowMs: 5000 } });
    const operation = await world.holdfast.apply(world.stack(bid({ ...TOO_LOW, wait_for_fulfillment: true })));
    await world.waitsFor(operation, 'price-too-low');
    for (const fault of faults) world.sim.inject(fault);
    await operation.cancel();

    expect((await operation.result()).outcome).toBe('cancelled');
    expect(world.callsTo('TerminateInstances').some(({ applied }) => applied)).toBe(true);
    expect(world.sim.leftovers()).toEqual([]);
  });

  test('that is persistent is cancelled before its instance is terminated', async ({ newWorld }) => {
    const world = await newWorld();
    await world.converge(world.stack(bid({ spot_type: 'persistent' })));
    const start = world.sim.calls.length;
    await world.expectCleanDestroy();
    expect(actionsOf(world.mutations(start))).toEqual(['CancelSpotInstanceRequests', 'TerminateInstances']);
  });

  test("has its tags and Holdfast's put on its instance and disk, and on their successors", async ({ newWorld }) => {
    const world = await newWorld();
    const stack = world.stack(bid({ tags: { role: 'node' }, volume_tags: { role: 'disk' } }), { tags: { team: 'ml' } });
    const common = { team: 'ml', 'holdfast:stack': world.name, 'holdfast:address': SPOT };
    const tagged = {
      instances: [{ tags: { ...common, role: 'node' } }],
      volumes: [{ tags: { ...common, role: 'disk' } }],
    };
    await world.converge(stack);
    expect(world.sim.inventory()).toMatchObject(tagged);

    const [{ id }] = world.sim.inventory().instances;
    await world.ec2.send(new TerminateInstancesCommand({ InstanceIds: [id] }));
    const successor = { id: expect.not.stringMatching(id), state: 'running' };
    await eventually(() => expect(world.sim.inventory().instances).toMatchObject([successor]));
    await world.converge(stack);
    expect(world.sim.inventory()).toMatchObject(tagged);
    expect(world.callsTo('RequestSpotInstances')).toHaveLength(1);
  });

  test("has Holdfast's tags put on a later instance, though it has none of the user's", async ({ newWorld }) => {
    const world = await newWorld();
    const stack = world.stack(bid({ wait_for_fulfillment: true }));
    await world.converge(stack);
    const [{ id, tags }] = world.sim.inventory().instances;
    await world.ec2.send(new TerminateInstancesCommand({ InstanceIds: [id] }));
    await world.sim.until(() => world.sim.inventory().instances.some((it) => it.id !== id && it.state === 'running'));

    await world.converge(stack);

    expect(tags).toMatchObject({ 'holdfast:address': SPOT });
    expect(world.sim.inventory()).toMatchObject({ instances: [{ tags }], volumes: [{ tags }] });
    expect(await world.holdfast.plan(stack)).toMatchObject({ changes: [], drift: [], warnings: [] });
  });

  test('is waited for only once a block refers to its instance', async ({ newWorld }) => {
    const world = await newWorld();
    await world.converge(world.stack(bid({ spot_price: '0.01' })));
    expect(world.sim.inventory()).toMatchObject({ spotRequests: [{ status: 'price-too-low' }], instances: [] });

    const name = { 'aws_ec2_tag.name': { resource_id: INSTANCE_ID, key: 'Name', value: 'search' } };
    const operation = await world.holdfast.apply(world.stack({ ...bid({ spot_price: '0.01' }), ...name }));
    await world.waitsFor(operation, 'price-too-low');
    world.sim.setSpotPrice({ instanceType: 't3.micro', price: 0.005 });

    expect((await operation.result()).outcome).toBe('succeeded');
    expect(world.sim.inventory().instances).toMatchObject([{ tags: { Name: 'search', 'holdfast:address': SPOT } }]);
  });

  test('that has ended is not gone while its instance lives, and the plan warns of it', async ({ newWorld }) => {
    const world = await newWorld();
    const stack = world.stack(bid({ wait_for_fulfillment: true }));
    await world.converge(stack);
    const [{ id }] = world.sim.inventory().spotRequests;
    await world.ec2.send(new CancelSpotInstanceRequestsCommand({ SpotInstanceRequestIds: [id] }));

    expect(world.sim.inventory()).toMatchObject({ spotRequests: [], instances: [{ state: 'running' }] });
    expect(await world.holdfast.plan(stack)).toMatchObject({
      changes: [],
      warnings: [expect.stringContaining(`${SPOT}: the request has been cancelled`)],
    });
    await world.expectCleanDestroy();
  });
});

describe('a disk', () => {
  test('is not detached from an instance that is also going', async ({ newWorld }) => {
    const world = await newWorld();
    await world.converge(world.stack({ ...ATTACHED_DISK.base, 'aws_volume_attachment.data': ATTACHED_DISK.args }));
    const start = world.sim.calls.length;
    await world.expectCleanDestroy();
    const applied = world.mutations(start).filter((call) => call.applied);
    expect(actionsOf(applied)).toEqual(['TerminateInstances', 'DeleteVolume']);
  });

  test('is neither shrunk nor replaced when the stack asks for less', async ({ newWorld }) => {
    const world = await newWorld();
    const sized = (size) => world.stack({ 'aws_ebs_volume.data': { availability_zone: 'us-east-1a', size } });
    await world.converge(sized(40));
    const start = world.sim.calls.length;
    await expect(world.holdfast.plan(sized(20))).rejects.toThrow(/has 40 GiB, and EC2 cannot shrink/);
    expect(world.mutations(start)).toEqual([]);
  });
});

describe("a tag on someone else's resource", () => {
  async function theirVpc(world, Tags) {
    const { Vpc } = await world.ec2.send(
      new CreateVpcCommand({ CidrBlock: '10.5.0.0/16', TagSpecifications: [{ ResourceType: 'vpc', Tags }] }),
    );
    return {
      id: Vpc.VpcId,
      block: (key, value) => ({ [`aws_ec2_tag.${key}`]: { resource_id: Vpc.VpcId, key, value } }),
      tags: () => world.sim.inventory().vpcs[0].tags,
    };
  }

  test('gives way to the value that was there, after a rollback or a destroy', async ({ newWorld }) => {
    const world = await newWorld();
    const vpc = await theirVpc(world, [{ Key: 'team', Value: 'theirs' }]);
    world.sim.inject({ kind: 'drop-reply', action: 'CreateTags' });
    const failing = world.stack({ ...vpc.block('team', 'ours'), ...failingAfter('aws_ec2_tag.team') });
    expect((await world.apply(failing)).failure?.address).toBe('aws_subnet.doomed');
    expect(vpc.tags()).toEqual({ team: 'theirs' });

    for (const value of ['first', 'second']) await world.converge(world.stack(vpc.block('team', value)));
    expect(vpc.tags()).toEqual({ team: 'second' });
    await world.expectCleanDestroy([`vpc ${vpc.id}`]);
    expect(vpc.tags()).toEqual({ team: 'theirs' });
  });

  test('is left alone once someone else has changed it', async ({ newWorld }) => {
    const world = await newWorld();
    const vpc = await theirVpc(world, [{ Key: 'team', Value: 'theirs' }]);
    await world.converge(world.stack({ ...vpc.block('team', 'ours'), ...vpc.block('role', 'ours') }));
    const Tags = ['team', 'role'].map((Key) => ({ Key, Value: 'newer' }));
    await world.ec2.send(new CreateTagsCommand({ Resources: [vpc.id], Tags }));

    await world.expectCleanDestroy([`vpc ${vpc.id}`]);
    expect(vpc.tags()).toEqual({ team: 'newer', role: 'newer' });
  });
});

test("a placement group whose name has passed to someone else's is not deleted", async ({ newWorld }) => {
  const world = await newWorld({ profile: { consistencyMs: 1000, lookupWindowMs: 1000 } });
  await world.converge(world.stack({ 'aws_placement_group.lab': { name: 'lab', strategy: 'cluster' } }));
  await world.ec2.send(new DeletePlacementGroupCommand({ GroupName: 'lab' }));
  const theirs = await world.ec2.send(new CreatePlacementGroupCommand({ GroupName: 'lab', Strategy: 'cluster' }));
  await world.expectCleanDestroy([`placement-group ${theirs.PlacementGroup.GroupId}`]);
});

test('gpu-lab stops at the timeout with nothing left billing, and works once there is room', async ({ newWorld }) => {
  const pool = { instanceType: 'p4d.24xlarge', zone: 'us-east-1a' };
  const world = await newWorld({ simulator: { capacity: [{ ...pool, room: 4 }] } });
  const account = await world.apply(world.example('gpu-lab', { wait: '3s' }));
  expect(account).toMatchObject({
    outcome: 'timed-out',
    failure: { address: 'aws_instance.gpu', code: 'InsufficientInstanceCapacity' },
  });
  expect(world.callsTo('RunInstances').filter(({ applied }) => applied)).toHaveLength(1);
  expect(world.sim.leftovers()).toEqual([]);

  world.sim.setCapacity({ ...pool, room: 10 });
  await world.expectRecovery(world.example('gpu-lab'));
});

test('replacing a placement group takes its instances along, and not what merely shares its name', async ({
  newWorld,
}) => {
  const world = await newWorld();
  const stack = (strategy) =>
    world.stack({
      'aws_placement_group.lab': { name: 'lab', strategy },
      'aws_security_group.lab': { name: 'lab' },
      'aws_instance.node': { ami: AMI, instance_type: 'm5.large', placement_group: '${aws_placement_group.lab.id}' },
    });
  await world.converge(stack('cluster'));
  const { securityGroups } = world.sim.inventory();

  await world.converge(stack('spread'));

  expect(world.sim.inventory()).toMatchObject({
    securityGroups,
    placementGroups: [{ strategy: 'spread' }],
    instances: [{ placementGroup: 'lab' }],
  });
});
