// Ordinary edits that involve several kinds at once.
import { expect } from 'vitest';
import { cluster, NETWORK, nodes, VPC } from '../support/stacks.js';
import { test } from '../support/world.js';

const GROUP = { vpc_id: '${aws_vpc.main.id}', name: 'web' };
const RULE = { security_group_id: '${aws_security_group.web.id}', ip_protocol: 'tcp', cidr_ipv4: '10.0.0.0/8' };

function openPorts(world) {
  return world.sim
    .inventory()
    .securityGroups[0].ingress.map(({ fromPort }) => fromPort)
    .sort((a, b) => a - b);
}

function standalone(world, ports) {
  const port = '${var.ports[count.index]}';
  const rule = { ...RULE, count: ports.length, from_port: port, to_port: port };
  return world.stack(
    { ...VPC, 'aws_security_group.web': GROUP, 'aws_vpc_security_group_ingress_rule.port': rule },
    { variables: { ports } },
  );
}

test('a rule that moves into its group is never revoked, and one that the list leaves out is', async ({ newWorld }) => {
  const world = await newWorld();
  await world.converge(standalone(world, [22, 443]));
  const ingress = [{ protocol: 'tcp', from_port: 443, to_port: 443, cidr_blocks: ['10.0.0.0/8'] }];
  const inline = world.stack({ ...VPC, 'aws_security_group.web': { ...GROUP, ingress } });

  await world.converge(inline);

  expect(openPorts(world)).toEqual([443]);
  expect(world.callsTo('RevokeSecurityGroupIngress')).toHaveLength(1);
  await world.expectRecovery(inline);
});

test('a port can be put into the middle of a counted list of rules', async ({ newWorld }) => {
  const world = await newWorld();
  await world.converge(standalone(world, [22, 443]));

  await world.converge(standalone(world, [22, 80, 443]));

  expect(openPorts(world)).toEqual([22, 80, 443]);
  await world.expectRecovery(standalone(world, [22, 80, 443]));
});

test('an instance is replaced without its disk, which takes its zone from it, being lost or detached from it', async ({
  newWorld,
}) => {
  const world = await newWorld();
  const stack = (user_data, prevent_destroy = true) =>
    world.stack({
      ...cluster({ user_data }),
      'aws_ebs_volume.data': {
        availability_zone: '${aws_instance.node.availability_zone}',
        size: 10,
        lifecycle: { prevent_destroy },
      },
      'aws_volume_attachment.data': {
        device_name: '/dev/sdf',
        volume_id: '${aws_ebs_volume.data.id}',
        instance_id: '${aws_instance.node.id}',
      },
    });
  await world.converge(stack('old'));
  const { id } = world.sim.inventory().volumes.find(({ size }) => size === 10);
  const since = world.sim.calls.length;

  await world.converge(stack('new'));

  const { instances, volumes } = world.sim.inventory();
  expect(instances).toMatchObject([{ userData: 'new' }]);
  expect(volumes).toContainEqual(expect.objectContaining({ id, instanceId: instances[0].id }));
  expect(
    world
      .mutations(since)
      .map(({ action }) => action)
      .slice(0, 2),
  ).toEqual(['RunInstances', 'TerminateInstances']);

  await world.converge(stack('new', false));
  const beforeDestroy = world.sim.calls.length;
  await world.expectCleanDestroy();
  expect(world.mutations(beforeDestroy)[0].action).toBe('TerminateInstances');
});

test('renaming a gateway that public addresses need is refused before anything is touched', async ({ newWorld }) => {
  const world = await newWorld();
  const stack = (name) =>
    world.stack({
      ...cluster({ associate_public_ip_address: true }),
      [`aws_internet_gateway.${name}`]: { vpc_id: '${aws_vpc.main.id}' },
    });
  await world.converge(stack('old'));
  const since = world.sim.calls.length;

  expect((await world.apply(stack('new'))).failure.message).toContain('aws_instance.node has a public address');

  expect(world.mutations(since)).toEqual([]);
});

test('the replacement of a server that an unfinished resize left stopped runs', async ({ newWorld }) => {
  const world = await newWorld({ profile: { removalMs: 3000 } });
  await world.converge(world.stack({ ...NETWORK, ...nodes({ instance_type: 'm5.large' }) }));
  const full = world.sim.inject({
    action: 'StartInstances',
    kind: 'refuse',
    code: 'InsufficientInstanceCapacity',
    times: 'always',
  });
  const resize = await world.holdfast.apply(world.stack({ ...NETWORK, ...nodes({ instance_type: 'c5.large' }) }));
  await full.fired;
  await resize.cancel();
  expect((await resize.result()).outcome).toBe('needs-attention');

  await world.converge(world.stack(cluster({ instance_type: 'c5.large' })));

  expect(world.sim.inventory().instances).toMatchObject([{ instanceType: 'c5.large', state: 'running' }]);
});
