// What EC2 leaves out of a listing, or does not find on the way to deleting it, is not thereby gone.
import { createServer } from 'node:http';
import { DescribeSecurityGroupRulesCommand, TerminateInstancesCommand } from '@aws-sdk/client-ec2';
import { expect } from 'vitest';
import { simulatedAws } from '../../src/dev/environment.js';
import { listen, relayTo } from '../support/relay.js';
import { NETWORK, nodes, VPC } from '../support/stacks.js';
import { idsOf, test } from '../support/world.js';

/** Every ID is at once too old for lag to explain its absence. */
const AGED = { profile: { consistencyMs: 1, lookupWindowMs: 1 } };

const omit = ({ sim }, id) => sim.inject({ kind: 'omit', action: '*', id, times: 'always' });

test('a member that listings leave out is updated, not made again, and is destroyed', async ({ newWorld }) => {
  const world = await newWorld(AGED);
  const release = (name) => world.stack(nodes({ count: 3, tags: { release: name } }));
  await world.converge(release('one'));
  const ids = idsOf(world.sim.inventory().instances);
  omit(world, ids[1]);

  await world.converge(release('two'));

  expect(idsOf(world.sim.inventory().instances)).toEqual(ids);
  expect(world.sim.inventory().instances).toMatchObject(Array(3).fill({ tags: { release: 'two' } }));
  await world.expectCleanDestroy();
});

test('an instance that EC2 passes over even by ID is made again only once it is really gone', async ({ newWorld }) => {
  const world = await newWorld({ ...AGED, worker: false });
  const passOver = (_request, response, action, params) =>
    action === 'DescribeInstances' && params.has('InstanceId.1') && response.end('<DescribeInstancesResponse/>');
  const endpoint = `http://${await listen(createServer(relayTo(world.sim, passOver)))}`;
  await world.startWorker({ aws: { ...simulatedAws(world.sim), endpoint } });
  const stack = world.stack(nodes({ count: 2 }));
  await world.converge(stack);
  const [id] = idsOf(world.sim.inventory().instances);
  omit(world, id);

  const operation = await world.holdfast.apply(stack);
  await world.sim.until(
    () => world.callsTo('DescribeInstanceAttribute').length > 2 || world.callsTo('RunInstances').length > 1,
  );
  expect(world.callsTo('RunInstances')).toHaveLength(1);
  await world.ec2.send(new TerminateInstancesCommand({ InstanceIds: [id] }));

  await operation.result();
  expect(world.sim.inventory().instances).toHaveLength(2);
  expect(idsOf(world.sim.inventory().instances)).not.toContain(id);
});

test('nothing is made twice or left behind while listings leave out a whole stack', async ({ newWorld }) => {
  const world = await newWorld(AGED);
  const [vpc_id, subnet_id] = ['${aws_vpc.main.id}', '${aws_subnet.main.id}'];
  const stack = world.stack({
    ...NETWORK,
    ...nodes({ subnet_id }),
    'aws_internet_gateway.main': { vpc_id },
    'aws_route_table.main': { vpc_id },
    'aws_route.out': {
      route_table_id: '${aws_route_table.main.id}',
      destination_cidr_block: '0.0.0.0/0',
      gateway_id: '${aws_internet_gateway.main.id}',
    },
    'aws_route_table_association.main': { subnet_id, route_table_id: '${aws_route_table.main.id}' },
    'aws_eip.main': { instance: '${aws_instance.node.id}', depends_on: ['aws_internet_gateway.main'] },
    'aws_nat_gateway.main': { subnet_id, connectivity_type: 'private' },
    'aws_network_acl.main': { vpc_id, subnet_ids: [subnet_id] },
    'aws_security_group.main': { vpc_id },
    'aws_vpc_security_group_ingress_rule.all': {
      security_group_id: '${aws_security_group.main.id}',
      ip_protocol: '-1',
      cidr_ipv4: '10.0.0.0/8',
    },
    'aws_placement_group.main': { name: 'main', strategy: 'spread' },
    'aws_ebs_volume.data': { availability_zone: 'us-east-1a', size: 1 },
    'aws_volume_attachment.data': {
      volume_id: '${aws_ebs_volume.data.id}',
      instance_id: '${aws_instance.node.id}',
      device_name: '/dev/sdf',
    },
    'aws_spot_instance_request.main': nodes({ subnet_id })['aws_instance.node'],
  });
  await world.converge(stack);
  const ids = [...(await world.status()).inventory, ...world.sim.inventory().instances].map(({ id }) => id);
  for (const id of ids) omit(world, id);
  const before = world.sim.calls.length;

  await world.converge(stack);

  expect(world.mutations(before)).toEqual([]);
  await world.expectCleanDestroy();
});

test('a rule that listings leave out is revoked once it shows', async ({ newWorld }) => {
  const world = await newWorld(AGED);
  const group = { ...VPC, 'aws_security_group.main': { vpc_id: '${aws_vpc.main.id}' } };
  const rule = { type: 'ingress', protocol: 'tcp', from_port: 22, to_port: 22, cidr_blocks: ['10.0.0.0/8'] };
  const security_group_id = '${aws_security_group.main.id}';
  await world.converge(world.stack({ ...group, 'aws_security_group_rule.ssh': { ...rule, security_group_id } }));
  const { SecurityGroupRules } = await world.ec2.send(new DescribeSecurityGroupRulesCommand({}));
  const id = SecurityGroupRules.find(({ FromPort }) => FromPort === 22).SecurityGroupRuleId;
  // The first read is the plan's.
  world.sim.inject({ kind: 'omit', action: 'DescribeSecurityGroupRules', id, nth: 2, times: 4 });

  await world.converge(world.stack(group));

  expect(world.sim.inventory().securityGroups[0].ingress).toEqual([]);
});

test("a NAT gateway's address is released, though EC2 first misses the gateway's interface", async ({ newWorld }) => {
  const world = await newWorld({ ...AGED, simulator: { timing: { settleMs: 1000 } } });
  const gateway = { subnet_id: '${aws_subnet.main.id}', allocation_id: '${aws_eip.main.id}' };
  await world.converge(
    world.stack({
      ...NETWORK,
      'aws_internet_gateway.main': { vpc_id: '${aws_vpc.main.id}' },
      'aws_eip.main': {},
      'aws_nat_gateway.main': { ...gateway, depends_on: ['aws_internet_gateway.main'] },
    }),
  );

  await world.expectCleanDestroy();
});

test.for([
  ['DeleteVpc', VPC],
  ['ReleaseAddress', { 'aws_eip.main': {} }],
  ['TerminateInstances', nodes({ count: 2 })],
])('%s is sent again after a "not found" that is about something else', async ([action, resources], { newWorld }) => {
  const world = await newWorld(AGED);
  await world.converge(world.stack(resources));
  const message = idsOf(world.sim.inventory().instances).join(', ');
  const code = 'InvalidNetworkInterfaceID.NotFound';
  const fault = world.sim.inject({ kind: 'refuse', action, code, message, times: 3 });

  await world.expectCleanDestroy();
  expect(fault.count).toBe(3);
});
