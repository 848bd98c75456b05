// A change or a deletion can land after its caller has given up on it, just as a create can.
import { AuthorizeSecurityGroupIngressCommand, StopInstancesCommand } from '@aws-sdk/client-ec2';
import { describe, expect } from 'vitest';
import { stateOf } from '../support/inventory.js';
import { failingAfter, NETWORK, nodes, VPC } from '../support/stacks.js';
import { eventually, idsOf, test } from '../support/world.js';

const rule = (port) => ({ from_port: port, to_port: port, protocol: 'tcp', cidr_blocks: ['0.0.0.0/0'] });
const group = (...ports) => ({ 'aws_security_group.web': { name: 'web', ingress: ports.map(rule) } });

/** Resolves once the stack has read EC2 twice more, so that a whole sweep lies after this moment. */
async function swept(world, action) {
  const before = world.callsTo(action).length;
  await world.sim.until(() => world.callsTo(action).length >= before + 3);
}

test('a stop that lands after its resize has ended does not leave the server down', async ({ newWorld }) => {
  const world = await newWorld();
  await world.converge(world.stack(nodes()));
  const late = world.sim.inject({ kind: 'apply-late', action: 'StopInstances' });
  await world.converge(world.stack(nodes({ instance_type: 't3.small' })));
  const since = world.sim.calls.length;

  late.release();

  await eventually(() => expect(world.mutations(since).map(({ action }) => action)).toEqual(['StartInstances']));
  await eventually(() =>
    expect(world.sim.inventory().instances).toMatchObject([{ state: 'running', instanceType: 't3.small' }]),
  );
});

test('a stop whose reply was lost is not mistaken for one that is still to come', async ({ newWorld }) => {
  const world = await newWorld();
  await world.converge(world.stack(nodes()));
  world.sim.inject({ kind: 'drop-reply', action: 'StopInstances' });
  const resized = world.stack(nodes({ instance_type: 't3.small' }));
  await world.converge(resized);

  await world.ec2.send(new StopInstancesCommand({ InstanceIds: idsOf(world.sim.inventory().instances) }));
  await world.sim.until(() => world.sim.inventory().instances[0].state === 'stopped');
  await world.converge(resized);

  expect(world.sim.inventory().instances).toMatchObject([{ state: 'stopped' }]);
});

describe('a change that lands after its apply was rolled back is put back', () => {
  const CHANGES = {
    AuthorizeSecurityGroupIngress: [group(443), group(443, 22)],
    RevokeSecurityGroupIngress: [group(443, 22), group(443)],
    CreateTags: [nodes({ tags: { team: 'a' } }), nodes({ tags: { team: 'b', extra: 'x' } })],
    DeleteTags: [nodes({ tags: { team: 'a' } }), nodes()],
    AssociateAddress: [
      { ...nodes(), 'aws_eip.web': {} },
      { ...nodes(), 'aws_eip.web': { instance: '${aws_instance.node.id}' } },
    ],
    MonitorInstances: [nodes(), nodes({ monitoring: true })],
    ModifyInstanceAttribute: [nodes(), nodes({ disable_api_termination: true })],
    ModifyVpcAttribute: [VPC, { 'aws_vpc.main': { ...VPC['aws_vpc.main'], enable_dns_hostnames: true } }],
  };
  test.for(Object.keys(CHANGES))('%s', async (action, { newWorld }) => {
    const world = await newWorld();
    const [before, after] = CHANGES[action];
    await world.converge(world.stack(before));
    const original = stateOf(world.sim.inventory());
    const late = world.sim.inject({ kind: 'apply-late', action });
    const account = await world.apply(world.stack({ ...after, ...failingAfter(...Object.keys(after)) }));
    expect(account.outcome).toBe('failed');

    late.release();

    expect(stateOf(world.sim.inventory())).not.toEqual(original);
    await eventually(() => expect(stateOf(world.sim.inventory())).toEqual(original));
  });
});

test("what someone else changes meanwhile is not taken for a late call's doing", async ({ newWorld }) => {
  const world = await newWorld();
  await world.converge(world.stack(group(443)));
  world.sim.inject({ kind: 'apply-late', action: 'AuthorizeSecurityGroupIngress' });
  await world.apply(world.stack({ ...group(443, 22), ...failingAfter('aws_security_group.web') }));
  const [{ id: GroupId }] = world.sim.inventory().securityGroups;
  const theirs = { GroupId, IpProtocol: 'tcp', FromPort: 8080, ToPort: 8080, CidrIp: '10.0.0.0/8' };
  await world.ec2.send(new AuthorizeSecurityGroupIngressCommand(theirs));
  const since = world.sim.calls.length;

  await swept(world, 'DescribeSecurityGroups');

  expect(world.mutations(since)).toEqual([]);
});

test('a deletion that lands after its destroy was cancelled leaves the record true, and says so', async ({
  newWorld,
}) => {
  const world = await newWorld({ profile: { consistencyMs: 500 } });
  const stack = world.stack(NETWORK);
  await world.converge(stack);
  const late = world.sim.inject({ kind: 'apply-late', action: 'DeleteSubnet' });
  world.sim.inject({ kind: 'refuse', action: 'DeleteSubnet', code: 'RequestLimitExceeded', nth: 2, times: 'always' });
  const operation = await world.holdfast.destroy(world.name);
  await world.sim.until(() => world.callsTo('DeleteSubnet').length > 1);
  await operation.cancel();
  await operation.result();

  late.release();

  const status = await eventually(async () => {
    const now = await world.status();
    expect(idsOf(now.inventory)).toEqual(idsOf(world.sim.inventory().vpcs));
    return now;
  });
  expect(status).toMatchObject({ status: 'needs-attention', attention: [expect.stringContaining('aws_subnet.main')] });
  await world.expectRecovery(stack);
});

test('a member that was taken for deleted, and shows again, is neither leaked nor left double', async ({
  newWorld,
}) => {
  const world = await newWorld({ profile: { consistencyMs: 500 } });
  const stack = world.stack(nodes({ count: 2 }));
  await world.converge(stack);
  const original = idsOf(world.sim.inventory().instances);
  const hidden = [
    { kind: 'omit', id: original[0] },
    { kind: 'refuse', code: 'InvalidInstanceID.NotFound', where: { 'InstanceId.1': original[0] } },
  ].map((fault) => world.sim.inject({ ...fault, action: 'DescribeInstances', times: 'always' }));
  await world.converge(stack);
  expect(world.sim.inventory().instances).toHaveLength(3);

  for (const fault of hidden) fault.remove();

  await eventually(async () => expect(await world.status()).toMatchObject({ status: 'needs-attention', resources: 3 }));
  await world.converge(stack);
  expect(idsOf(world.sim.inventory().instances)).toEqual(original);
  await world.expectCleanDestroy();
});

test('a restart that a request cuts short is taken up again', async ({ newWorld }) => {
  const world = await newWorld();
  const guarded = (instance_type) => world.stack(nodes({ instance_type, lifecycle: { prevent_destroy: true } }));
  await world.converge(guarded('t3.micro'));
  const late = world.sim.inject({ kind: 'apply-late', action: 'StopInstances' });
  await world.converge(guarded('t3.small'));
  const full = world.sim.inject({
    kind: 'refuse',
    action: 'StartInstances',
    code: 'InsufficientInstanceCapacity',
    times: 'always',
  });
  late.release();
  await full.fired;

  await world.destroy({ keepProtected: true });
  full.remove();

  await eventually(() => expect(world.sim.inventory().instances).toMatchObject([{ state: 'running' }]));
});
