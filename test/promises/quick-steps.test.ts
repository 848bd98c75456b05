// A create's activity goes on with the quick steps after it: what that saves, and what it must not cost.
import {
  CreateNetworkAclCommand,
  DescribeNetworkAclsCommand,
  ReplaceNetworkAclAssociationCommand,
} from '@aws-sdk/client-ec2';
import { defaultPayloadConverter } from '@temporalio/common';
import { expect } from 'vitest';
import { failingAfter, NETWORK, VPC } from '../support/stacks.js';
import { test } from '../support/world.js';

const groups = (count) =>
  Object.fromEntries(
    Array.from({ length: count }, (_, n) => [
      `aws_security_group.g${n}`,
      { name: `g${n}`, vpc_id: '${aws_vpc.main.id}' },
    ]),
  );

async function activitiesOf({ temporal, name }, suffix) {
  const { events } = await temporal.workflow.getHandle(`holdfast/${name}/${suffix}`).fetchHistory();
  return events
    .filter((event) => event.activityTaskScheduledEventAttributes)
    .map(({ userMetadata }) => defaultPayloadConverter.fromPayload(userMetadata.summary));
}

/** A slow machine must not end a slice of time. */
const profile = { sliceMs: 20_000 };

/** A VPC that is still pending at its first read would leave its other steps to the workflow. */
const simulator = { timing: { settleMs: 0 } };

test('a block that is ready at once takes one activity, and blocks that are due together are planned in one', async ({
  newWorld,
}) => {
  const world = await newWorld({ profile });

  await world.converge(world.stack({ ...VPC, ...groups(5) }));

  expect(world.sim.inventory().securityGroups.map(({ egress }) => egress)).toEqual(Array(5).fill([]));
  expect(await activitiesOf(world, 'resource/aws_security_group.g4')).toEqual(['create aws_security_group.g4']);
  expect(await activitiesOf(world, 'operation')).toEqual([
    'read what there is, and plan',
    'work out the arguments of aws_vpc.main',
    'work out the arguments of 5 blocks',
  ]);
});

test('a call that fails after the create shows under the name of its step', async ({ newWorld }) => {
  const world = await newWorld({ profile, simulator });
  world.sim.inject({ action: 'ModifyVpcAttribute', kind: 'refuse', code: 'UnauthorizedOperation', times: 'always' });
  const vpc = { 'aws_vpc.main': { ...VPC['aws_vpc.main'], enable_dns_hostnames: true } };

  const { failure } = await world.apply(world.stack(vpc, { on_failure: 'keep' }));

  expect(failure.code).toBe('UnauthorizedOperation');
  expect((await activitiesOf(world, 'resource/aws_vpc.main')).at(-1)).toBe('set DNS options (1 member)');
  await world.expectCleanDestroy();
});

test('a step that a dead worker may have sent along with its create is put back if it lands late', async ({
  newWorld,
}) => {
  const world = await newWorld({ worker: false, profile: { ...profile, heartbeatMs: 2000 }, simulator });
  const vpc = (enable_dns_hostnames) =>
    world.stack({ 'aws_vpc.main': { ...VPC['aws_vpc.main'], enable_dns_hostnames } });
  const first = await world.spawnWorker();
  const late = world.sim.inject({ action: 'ModifyVpcAttribute', kind: 'stall' });
  const operation = await world.holdfast.apply(vpc(true));
  await late.fired;
  expect(await activitiesOf(world, 'resource/aws_vpc.main')).toEqual(['create aws_vpc.main']);
  first.kill('SIGKILL');
  await world.startWorker();
  expect((await operation.result()).outcome).toBe('succeeded');
  await world.converge(vpc(false));

  late.release();

  const changes = () => world.callsTo('ModifyVpcAttribute').filter(({ applied }) => applied);
  await world.sim.until(() => changes().length === 4);
  expect(world.sim.inventory().vpcs).toMatchObject([{ enableDnsHostnames: false }]);
});

test('subnets go back to their own ACL, though the worker died as it moved them into a new one', async ({
  newWorld,
}) => {
  const world = await newWorld({ worker: false, profile: { ...profile, heartbeatMs: 2000 } });
  const first = await world.spawnWorker();
  await world.converge(world.stack(NETWORK));
  const { vpcs, subnets } = world.sim.inventory();
  const { NetworkAcl } = await world.ec2.send(new CreateNetworkAclCommand({ VpcId: vpcs[0].id }));
  const { NetworkAcls } = await world.ec2.send(new DescribeNetworkAclsCommand({}));
  const { NetworkAclAssociationId: AssociationId } = NetworkAcls.flatMap((acl) => acl.Associations ?? []).find(
    ({ SubnetId }) => SubnetId === subnets[0].id,
  );
  await world.ec2.send(
    new ReplaceNetworkAclAssociationCommand({ AssociationId, NetworkAclId: NetworkAcl.NetworkAclId }),
  );
  const move = world.sim.inject({ action: 'ReplaceNetworkAclAssociation', kind: 'hang' });
  const acl = { 'aws_network_acl.it': { vpc_id: vpcs[0].id, subnet_ids: [subnets[0].id] } };

  const operation = await world.holdfast.apply(
    world.stack({ ...NETWORK, ...acl, ...failingAfter('aws_network_acl.it') }),
  );
  await move.fired;
  first.kill('SIGKILL');
  await world.startWorker();

  expect((await operation.result()).failure.kind).toBe('failed');
  expect(world.sim.inventory().networkAcls).toMatchObject([
    { id: NetworkAcl.NetworkAclId, subnetIds: [subnets[0].id] },
  ]);
});
