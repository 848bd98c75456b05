import {
  CreateNetworkInterfaceCommand,
  CreateSubnetCommand,
  CreateVpcCommand,
  DeleteNetworkInterfaceCommand,
  DeleteSubnetCommand,
  ModifyInstanceAttributeCommand,
} from '@aws-sdk/client-ec2';
import { expect } from 'vitest';
import { cluster, failingAfter, NETWORK, nodes, VPC } from '../support/stacks.js';
import { idsOf, test, withFate } from '../support/world.js';

test.for([
  ['answered', []],
  ['unanswered', [{ action: 'CreateSubnet', kind: 'drop-reply' }]],
])(
  "someone else's subnet with our CIDR is named, and neither adopted nor deleted, when our create is %s",
  async ([, faults], { newWorld }) => {
    const world = await newWorld({ profile: { sweepEveryMs: 50, consistencyMs: 2000 } });
    const [vpc] = withFate(await world.converge(world.stack(VPC)), 'kept');
    const { Subnet: theirs } = await world.ec2.send(
      new CreateSubnetCommand({ VpcId: vpc.id, CidrBlock: '10.0.1.0/24' }),
    );
    for (const fault of faults) world.sim.inject(fault);

    const account = await world.apply(world.stack(NETWORK));

    expect(account.failure).toMatchObject({
      code: 'InvalidSubnet.Conflict',
      message: expect.stringContaining(theirs.SubnetId),
    });
    expect(idsOf((await world.status()).inventory)).toEqual([vpc.id]);
    expect(world.callsTo('DeleteSubnet')).toEqual([]);
    expect(idsOf(world.sim.inventory().subnets)).toEqual([theirs.SubnetId]);

    await world.ec2.send(new DeleteSubnetCommand({ SubnetId: theirs.SubnetId }));
    await world.expectRecovery(world.stack(NETWORK));
  },
);

test('what an older stack of our name made is named, and neither adopted nor deleted', async ({ newWorld }) => {
  const world = await newWorld();
  const Tags = Object.entries({
    'holdfast:stack': world.name,
    'holdfast:stack-id': 'older',
    'holdfast:address': 'aws_vpc.main',
  }).map(([Key, Value]) => ({ Key, Value }));
  const { Vpc: older } = await world.ec2.send(
    new CreateVpcCommand({ CidrBlock: '10.0.0.0/16', TagSpecifications: [{ ResourceType: 'vpc', Tags }] }),
  );

  for (const _again of [1, 2]) {
    const { failure } = await world.apply(world.stack(NETWORK));
    expect(failure.message).toMatch(new RegExp(`--new.*${older.VpcId}`));
    expect(world.callsTo('CreateVpc')).toHaveLength(1);
  }

  world.sim.inject({ action: 'CreateVpc', kind: 'drop-reply' });
  await world.converge(world.stack(NETWORK, {}, { startNew: true }));
  expect(world.sim.inventory().subnets[0].vpcId).not.toBe(older.VpcId);
  await world.expectRecovery(world.stack(NETWORK), [`vpc ${older.VpcId}`]);
});

test('an apply after a destroy is a new life of the stack, with a new stack ID', async ({ newWorld }) => {
  const world = await newWorld();
  const lives = [];
  for (const _life of [1, 2]) {
    await world.converge(world.stack(VPC));
    lives.push(world.sim.inventory().vpcs[0].tags['holdfast:stack-id']);
    await world.expectCleanDestroy();
  }
  expect(lives[1]).not.toBe(lives[0]);
});

test('a foreign interface blocks only its subnet and VPC, is named, and a later destroy finishes', async ({
  newWorld,
}) => {
  const world = await newWorld({ profile: { blockedMs: 1000 } });
  const subnets = {
    count: 2,
    vpc_id: '${aws_vpc.main.id}',
    cidr_block: '${cidrsubnet(aws_vpc.main.cidr_block, 8, count.index + 10)}',
  };
  await world.converge(
    world.stack({
      ...cluster({ count: 2 }),
      'aws_subnet.spare': subnets,
      'aws_vpc.other': { cidr_block: '10.1.0.0/16' },
    }),
  );
  const blocked = world.sim.inventory().subnets.find(({ cidrBlock }) => cidrBlock === '10.0.10.0/24');
  const {
    NetworkInterface: { NetworkInterfaceId },
  } = await world.ec2.send(new CreateNetworkInterfaceCommand({ SubnetId: blocked.id }));

  const account = await world.destroy();

  expect(account.outcome).toBe('needs-attention');
  expect(account.attention.join()).toContain(NetworkInterfaceId);
  expect(world.sim.inventory()).toMatchObject({
    instances: [],
    subnets: [{ id: blocked.id }],
    vpcs: [{ id: blocked.vpcId }],
    networkInterfaces: [{}],
  });
  expect(idsOf(withFate(account, 'kept'))).toEqual([blocked.id, blocked.vpcId]);
  expect((await world.status()).status).toBe('needs-attention');

  await world.ec2.send(new DeleteNetworkInterfaceCommand({ NetworkInterfaceId }));
  await world.expectCleanDestroy();
  await world.expectRecovery(world.stack(cluster()));
});

test('one instance that may not be terminated does not keep the rest of its batch alive', async ({ newWorld }) => {
  const world = await newWorld();
  const [, stubborn] = withFate(await world.converge(world.stack(nodes({ count: 5 }))), 'kept');
  await world.ec2.send(
    new ModifyInstanceAttributeCommand({ InstanceId: stubborn.id, DisableApiTermination: { Value: true } }),
  );

  const account = await world.destroy();

  expect(idsOf(world.sim.inventory().instances)).toEqual([stubborn.id]);
  expect(account.attention).toEqual([expect.stringContaining('OperationNotPermitted')]);
});

test('a root disk that is set to be kept is reported, and left', async ({ newWorld }) => {
  const world = await newWorld();
  await world.converge(world.stack(nodes({ root_block_device: { delete_on_termination: false } })));

  const { warnings } = await world.destroy();

  const [disk] = world.sim.inventory().volumes;
  expect(warnings).toEqual([expect.stringContaining(disk.id)]);
});

test("a worker with another account's credentials touches nothing, and marks nothing gone", async ({ newWorld }) => {
  const world = await newWorld({ profile: { consistencyMs: 1, lookupWindowMs: 1 } });
  const stack = world.stack(cluster());
  await world.converge(stack);
  const { inventory } = await world.status();
  await world.worker.stop();
  const credentials = { accessKeyId: 'account-999999999999', secretAccessKey: 'simulated' };
  const stranger = await world.startWorker({ aws: { endpoint: world.sim.endpoint, credentials } });
  const before = world.sim.calls.length;

  for (const account of [await world.apply(stack), await world.destroy()]) {
    expect(account).toMatchObject({ outcome: 'failed', failure: { code: 'WrongAccount' } });
  }

  expect(world.sim.calls.slice(before).filter(({ action }) => action !== 'GetCallerIdentity')).toEqual([]);
  expect((await world.status()).inventory).toEqual(inventory);
  await stranger.stop();
  await world.startWorker();
  await world.expectRecovery(stack);
});

test('a stack that holds something cannot be applied to another region', async ({ newWorld }) => {
  const world = await newWorld();
  await world.converge(world.stack(VPC));

  const { failure } = await world.apply(world.stack(VPC, { region: 'eu-west-1' }));

  expect(failure.code).toBe('WrongRegion');
  expect(world.sim.leftovers('eu-west-1')).toEqual([]);
  await world.expectCleanDestroy();
});

test('a stack with a ttl destroys itself', async ({ newWorld }) => {
  const world = await newWorld();
  await world.converge(world.stack(cluster(), { ttl: '3s' }));

  await world.sim.until(() => world.sim.leftovers().length === 0);

  expect(world.callsTo('TerminateInstances')[0].at - world.callsTo('DescribeTags')[0].at).toBeGreaterThanOrEqual(3000);
});

test('a ttl whose destroy fails tries again', async ({ newWorld }) => {
  const world = await newWorld({ profile: { sweepMs: 1000 } });
  world.sim.inject({ action: 'DeleteVpc', kind: 'refuse', code: 'UnauthorizedOperation' });
  await world.converge(world.stack(VPC, { ttl: '1s' }));

  await world.sim.until(() => world.sim.leftovers().length === 0);

  expect(world.callsTo('DeleteVpc')).toHaveLength(2);
});

test('an apply that is rolled back does not start the ttl', async ({ newWorld }) => {
  const world = await newWorld();
  const { endedAt } = await world.apply(world.stack({ ...VPC, ...failingAfter('aws_vpc.main') }, { ttl: '1h' }));

  await world.converge(world.stack(VPC, { ttl: '1h' }));

  expect((await world.status()).expiresAt).toBeGreaterThanOrEqual(endedAt + 3_600_000);
});

test("a request on another account's task queue does not reach the stack", async ({ newWorld }) => {
  const [production, staging] = [await newWorld(), await newWorld()];
  await production.converge(production.stack(VPC));

  const refusal = { type: 'WrongTaskQueue' };
  await expect(staging.holdfast.destroy(production.name)).rejects.toMatchObject(refusal);
  await expect(staging.holdfast.apply(production.stack({}))).rejects.toMatchObject(refusal);

  expect(production.sim.inventory().vpcs).toHaveLength(1);
});
