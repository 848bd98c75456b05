import {
  AuthorizeSecurityGroupIngressCommand,
  CreateNetworkAclCommand,
  CreateNetworkAclEntryCommand,
  CreateNetworkInterfaceCommand,
  CreateSecurityGroupCommand,
  CreateSubnetCommand,
  CreateVpcCommand,
  DeleteNetworkAclCommand,
  ReplaceNetworkAclEntryCommand,
} from '@aws-sdk/client-ec2';
import { describe, expect } from 'vitest';
import { moveSubnet } from '../kinds/cases/network-acls.js';
import { failingAfter, NETWORK } from '../support/stacks.js';
import { eventually, test } from '../support/world.js';

const HTTPS = { protocol: 'tcp', from_port: 443, to_port: 443 };
const [A, B, C] = ['10.1.0.0/16', '10.2.0.0/16', '10.3.0.0/16'];

const peers = ({ sim }) =>
  sim
    .inventory()
    .securityGroupRules.map(({ peer }) => peer)
    .sort();
const actionsSince = (world, start) => world.mutations(start).map(({ action }) => action);
const ruleIn = (security_group_id, cidr_blocks) => ({ security_group_id, type: 'ingress', ...HTTPS, cidr_blocks });

/** Adds a rule as someone else would. */
function allow({ ec2 }, GroupId, peer) {
  const from = peer.startsWith('sg-') ? { UserIdGroupPairs: [{ GroupId: peer }] } : { IpRanges: [{ CidrIp: peer }] };
  const IpPermissions = [{ IpProtocol: 'tcp', FromPort: 443, ToPort: 443, ...from }];
  return ec2.send(new AuthorizeSecurityGroupIngressCommand({ GroupId, IpPermissions }));
}

async function foreignGroup({ ec2 }) {
  return (await ec2.send(new CreateSecurityGroupCommand({ GroupName: 'theirs', Description: 'Theirs' }))).GroupId;
}

/** Someone else's subnet, behind an ACL of their own. */
async function foreignNetwork({ ec2 }) {
  const { VpcId } = (await ec2.send(new CreateVpcCommand({ CidrBlock: '10.0.0.0/16' }))).Vpc;
  const { SubnetId } = (await ec2.send(new CreateSubnetCommand({ VpcId, CidrBlock: '10.0.1.0/24' }))).Subnet;
  const { NetworkAclId } = (await ec2.send(new CreateNetworkAclCommand({ VpcId }))).NetworkAcl;
  await moveSubnet(ec2, SubnetId, NetworkAclId);
  return { vpc_id: VpcId, subnetId: SubnetId, aclId: NetworkAclId };
}

/** Undefined for the default one. */
const aclOf = ({ sim }, subnetId) => sim.inventory().networkAcls.find((acl) => acl.subnetIds.includes(subnetId))?.id;

describe('a security group', () => {
  const GROUPS = { 'aws_security_group.a': {}, 'aws_security_group.b': {} };

  test('loses its default egress rule, and leaves standalone rules alone until it sets its own', async ({
    newWorld,
  }) => {
    const world = await newWorld();
    const stackWith = (args, more) =>
      world.stack({
        'aws_security_group.a': args,
        'aws_security_group_rule.in': ruleIn('${aws_security_group.a.id}', [A]),
        ...more,
      });
    await world.converge(stackWith({}));
    await world.converge(stackWith({ tags: { changed: 'yes' } }));
    expect(await world.holdfast.plan(stackWith({ tags: { changed: 'yes' } }))).toMatchObject({
      changes: [],
      drift: [],
    });
    expect(world.sim.inventory().securityGroups).toMatchObject([{ ingress: [{ peer: A }], egress: [] }]);

    const inline = { ingress: { ...HTTPS, cidr_blocks: [A, B] } };
    expect((await world.apply(stackWith(inline, failingAfter('aws_security_group.a')))).outcome).toBe('failed');
    expect(peers(world)).toEqual([A]);
  });

  test('goes together with one that it refers to and that refers to it', async ({ newWorld }) => {
    const world = await newWorld();
    const referring = (from, to) => ({
      ...ruleIn(`\${aws_security_group.${from}.id}`),
      cidr_blocks: [],
      source_security_group_id: `\${aws_security_group.${to}.id}`,
    });
    const rules = {
      'aws_security_group_rule.ab': referring('a', 'b'),
      'aws_security_group_rule.ba': referring('b', 'a'),
    };
    await world.converge(world.stack({ ...GROUPS, ...rules }));
    await world.expectCleanDestroy();
  });

  test('does so too when the rules that tie them were added outside', async ({ newWorld }) => {
    const world = await newWorld({ profile: { blockedMs: 3000 } });
    await world.converge(world.stack(GROUPS));
    const [a, b] = world.sim.inventory().securityGroups;
    await Promise.all([allow(world, a.id, b.id), allow(world, b.id, a.id)]);
    await world.expectCleanDestroy();
  });

  test("keeps its rules while someone else's interface keeps it from going", async ({ newWorld }) => {
    const world = await newWorld({ profile: { blockedMs: 300 } });
    const { vpc_id, subnetId: SubnetId } = await foreignNetwork(world);
    const ingress = { ...HTTPS, security_groups: ['${aws_security_group.b.id}'] };
    await world.converge(
      world.stack({ 'aws_security_group.a': { vpc_id, ingress }, 'aws_security_group.b': { vpc_id } }),
    );
    const [{ groupId, peer }] = world.sim.inventory().securityGroupRules;
    const { NetworkInterface } = await world.ec2.send(
      new CreateNetworkInterfaceCommand({ SubnetId, Groups: [groupId] }),
    );

    expect(JSON.stringify(await world.destroy())).toContain(NetworkInterface.NetworkInterfaceId);
    expect(peers(world)).toEqual([peer]);
  });
});

describe('rules', () => {
  const entry = (rule_no) => ({ rule_no, action: 'allow', ...HTTPS, cidr_block: A });

  test('are added before old ones go', async ({ newWorld }) => {
    const world = await newWorld();
    const stackWith = (cidr, number) =>
      world.stack({
        'aws_vpc.main': NETWORK['aws_vpc.main'],
        'aws_security_group.a': { egress: { ...HTTPS, cidr_blocks: [cidr] } },
        'aws_security_group_rule.in': ruleIn('${aws_security_group.a.id}', [cidr]),
        'aws_network_acl.a': { vpc_id: '${aws_vpc.main.id}', ingress: entry(number) },
      });
    await world.converge(stackWith(A, 100));
    const start = world.sim.calls.length;
    await world.converge(stackWith(B, 200));

    const calls = (pattern) => actionsSince(world, start).filter((action) => pattern.test(action));
    expect(calls(/Egress/)).toEqual(['AuthorizeSecurityGroupEgress', 'RevokeSecurityGroupEgress']);
    expect(calls(/Ingress/)).toEqual(['AuthorizeSecurityGroupIngress', 'RevokeSecurityGroupIngress']);
    expect(calls(/Acl/)).toEqual(['CreateNetworkAclEntry', 'DeleteNetworkAclEntry']);
  });

  test('that are spelt differently but equal plan empty', async ({ newWorld }) => {
    const world = await newWorld();
    const stackWith = ({ tcp, all, range, ingress }) => {
      const security_group_id = '${aws_security_group.a.id}';
      const { protocol: ip_protocol, ...ports } = all;
      return world.stack({
        'aws_vpc.main': NETWORK['aws_vpc.main'],
        'aws_security_group.a': { ingress },
        'aws_security_group_rule.out': { ...ruleIn(security_group_id, [range]), type: 'egress', protocol: tcp },
        'aws_vpc_security_group_egress_rule.out': { security_group_id, ip_protocol, ...ports, cidr_ipv4: range },
        'aws_network_acl.a': {
          vpc_id: '${aws_vpc.main.id}',
          egress: { ...entry(1), protocol: tcp, cidr_block: range },
        },
        'aws_network_acl_rule.in': {
          network_acl_id: '${aws_network_acl.a.id}',
          rule_number: 1,
          rule_action: 'deny',
          ...all,
          cidr_block: range,
        },
      });
    };
    const plain = stackWith({
      tcp: 'tcp',
      all: { protocol: 'all' },
      range: A,
      ingress: [
        { ...HTTPS, cidr_blocks: [A, B], self: true },
        { protocol: 'all', cidr_blocks: [C] },
      ],
    });
    const respelt = stackWith({
      tcp: 6,
      all: { protocol: -1, from_port: 0, to_port: 65535 },
      range: '10.1.2.3/16',
      ingress: [
        { protocol: -1, from_port: 0, to_port: 0, cidr_blocks: [C], description: '' },
        { ...HTTPS, protocol: 6, cidr_blocks: [B] },
        { ...HTTPS, protocol: 'TCP', self: true },
        { ...HTTPS, cidr_blocks: ['10.1.2.3/16', A] },
      ],
    });
    await world.converge(respelt);
    for (const stack of [plain, respelt])
      expect(await world.holdfast.plan(stack)).toMatchObject({ changes: [], drift: [] });
  });
});

describe("a rule in someone else's group", () => {
  const stackWith = (world, group, cidrs) => world.stack({ 'aws_security_group_rule.in': ruleIn(group, cidrs) });

  test('is not begun when they have one of its ranges', async ({ newWorld }) => {
    const world = await newWorld();
    const group = await foreignGroup(world);
    const { SecurityGroupRules } = await allow(world, group, B);
    const start = world.sim.calls.length;

    const { failure } = await world.apply(stackWith(world, group, [A, B, C]));
    expect(failure.message).toContain(SecurityGroupRules[0].SecurityGroupRuleId);
    expect(actionsSince(world, start)).toEqual([]);
  });

  test('leaves only theirs when they add one of its ranges at the same time', async ({ newWorld }) => {
    const world = await newWorld();
    const group = await foreignGroup(world);
    const held = world.sim.inject({ action: 'AuthorizeSecurityGroupIngress', kind: 'hang' });
    const operation = await world.holdfast.apply(stackWith(world, group, [A, B, C]));
    await held.fired;
    await allow(world, group, B);
    held.release();

    expect(await operation.result()).toMatchObject({
      outcome: 'failed',
      failure: { code: 'InvalidPermission.Duplicate' },
    });
    expect(peers(world)).toEqual([B]);
  });

  test('leaves nothing when it is cancelled before one of its ranges reads back', async ({ newWorld }) => {
    const world = await newWorld();
    const group = await foreignGroup(world);
    const lag = world.sim.inject({ action: 'AuthorizeSecurityGroupIngress', nth: 2, kind: 'lag' });
    const operation = await world.holdfast.apply(stackWith(world, group, [A, B]));
    await lag.fired;
    await operation.cancel();
    await world.sim.until(() => !peers(world).includes(A));
    lag.release();

    await operation.result();
    await eventually(() => expect(peers(world)).toEqual([]));
  });

  test('leaves theirs alone when an update runs into it', async ({ newWorld }) => {
    const world = await newWorld();
    const group = await foreignGroup(world);
    await allow(world, group, C);
    const foreign = world.sim.leftovers();
    await world.converge(stackWith(world, group, [A]));

    expect((await world.apply(stackWith(world, group, [B, C]))).failure?.code).toBe('InvalidPermission.Duplicate');
    expect(peers(world)).toEqual([A, C]);
    await world.expectCleanDestroy(foreign);
  });
});

describe('a network ACL', () => {
  test("gives a subnet back to the default ACL, even one that it took from another of the stack's", async ({
    newWorld,
  }) => {
    const world = await newWorld();
    const acl = (has) => ({ vpc_id: '${aws_vpc.main.id}', subnet_ids: has ? ['${aws_subnet.main.id}'] : [] });
    const stackWith = (holder) =>
      world.stack({ ...NETWORK, 'aws_network_acl.a': acl(holder === 'a'), 'aws_network_acl.b': acl(holder === 'b') });
    await world.converge(stackWith('a'));
    // The second takes it before the first lets go.
    const resources = stackWith('b').submission.document.resources;
    await world.converge(
      world.stack({ ...resources, 'aws_network_acl.a': { ...acl(false), depends_on: ['aws_network_acl.b'] } }),
    );
    await world.converge(stackWith());
    expect(aclOf(world, world.sim.inventory().subnets[0].id)).toBeUndefined();
  });

  test("gives someone else's subnet back to the ACL that it had, while that exists", async ({ newWorld }) => {
    const world = await newWorld();
    const { vpc_id, subnetId, aclId } = await foreignNetwork(world);
    const stackWith = (subnet_ids, more) => world.stack({ 'aws_network_acl.a': { vpc_id, subnet_ids }, ...more });
    for (const undone of ['a create', 'an update']) {
      expect((await world.apply(stackWith([subnetId], failingAfter('aws_network_acl.a')))).outcome).toBe('failed');
      expect(aclOf(world, subnetId), undone).toBe(aclId);
      await world.converge(stackWith([]));
    }

    await world.converge(stackWith([subnetId]));
    await world.ec2.send(new DeleteNetworkAclCommand({ NetworkAclId: aclId }));
    await world.expectCleanDestroy([`vpc ${vpc_id}`, `subnet ${subnetId}`]);
  });

  test('gives a subnet back to the ACL that it had before the block was renamed', async ({ newWorld }) => {
    const world = await newWorld();
    const { vpc_id, subnetId, aclId } = await foreignNetwork(world);
    const acl = (name, subnet_ids = [subnetId]) => ({ [`aws_network_acl.${name}`]: { vpc_id, subnet_ids } });
    for (const name of ['a', 'b', 'c']) await world.converge(world.stack(acl(name)));
    await world.converge(world.stack(acl('c', [])));
    expect(aclOf(world, subnetId)).toBe(aclId);

    // This time its successor exists already, and no plan comes between the move and the destroy.
    await world.converge(world.stack({ ...acl('c'), ...acl('d', []) }));
    await world.converge(world.stack(acl('d')));
    await world.destroy();
    expect(aclOf(world, subnetId)).toBe(aclId);
  });

  test('gives a subnet back when it is cancelled before the move reads back', async ({ newWorld }) => {
    const world = await newWorld();
    const { vpc_id, subnetId, aclId } = await foreignNetwork(world);
    const stackWith = (subnet_ids) => world.stack({ 'aws_network_acl.a': { vpc_id, subnet_ids } });
    await world.converge(stackWith([]));
    const lag = world.sim.inject({ action: 'ReplaceNetworkAclAssociation', kind: 'lag' });
    const operation = await world.holdfast.apply(stackWith([subnetId]));
    await lag.fired;
    const refused = world.sim.nextCall('ReplaceNetworkAclAssociation', ({ error }) => error !== undefined);
    await operation.cancel();
    const result = operation.result();
    await Promise.race([refused, result]);
    lag.release();

    expect((await result).outcome).toBe('cancelled');
    expect(aclOf(world, subnetId)).toBe(aclId);
  });

  test('names a subnet that someone else put in it, and does not move it', async ({ newWorld }) => {
    const world = await newWorld({ profile: { blockedMs: 300 } });
    const { vpc_id, subnetId, aclId } = await foreignNetwork(world);
    await world.converge(world.stack({ 'aws_network_acl.a': { vpc_id } }));
    const ours = world.sim.inventory().networkAcls.find(({ id }) => id !== aclId).id;
    await moveSubnet(world.ec2, subnetId, ours);

    expect(JSON.stringify(await world.destroy())).toContain(subnetId);
    expect(aclOf(world, subnetId)).toBe(ours);
  });

  test("rule neither takes nor deletes someone else's under its number", async ({ newWorld }) => {
    const world = await newWorld();
    const { aclId } = await foreignNetwork(world);
    const rule = { network_acl_id: aclId, rule_action: 'allow', protocol: 'all', cidr_block: A };
    const stackWith = (rule_number) => world.stack({ 'aws_network_acl_rule.in': { ...rule, rule_number } });
    const theirs = { NetworkAclId: aclId, Egress: false, RuleAction: 'deny', Protocol: '-1', CidrBlock: B };
    await world.ec2.send(new CreateNetworkAclEntryCommand({ ...theirs, RuleNumber: 1 }));
    expect((await world.apply(stackWith(1))).failure.message).toContain(`deny ${B}`);

    await world.converge(stackWith(2));
    await world.ec2.send(new ReplaceNetworkAclEntryCommand({ ...theirs, RuleNumber: 2 }));
    await world.expectCleanDestroy(world.sim.leftovers());
  });
});

test("a rule in someone else's ACL is deleted although its update was left half-way", async ({ newWorld }) => {
  const world = await newWorld();
  const theirs = {
    'aws_vpc.main': { cidr_block: '10.0.0.0/16' },
    'aws_network_acl.main': { vpc_id: '${aws_vpc.main.id}' },
  };
  await world.converge(world.stack(theirs, { name: `${world.name}-theirs` }));
  const rule = {
    network_acl_id: world.sim.inventory().networkAcls[0].id,
    rule_number: 100,
    protocol: '-1',
    cidr_block: '10.0.0.0/8',
  };
  const stack = (rule_action) => world.stack({ 'aws_network_acl_rule.it': { ...rule, rule_action } });
  await world.converge(stack('deny'));
  world.sim.inject({ action: 'ReplaceNetworkAclEntry', kind: 'drop-reply' });
  world.sim.inject({
    action: 'ReplaceNetworkAclEntry',
    kind: 'refuse',
    code: 'UnauthorizedOperation',
    nth: 2,
    times: 'always',
  });
  expect((await world.apply(stack('allow'))).outcome).toBe('needs-attention');
  expect(world.sim.inventory().networkAclEntries).toMatchObject([{ ruleAction: 'allow' }]);

  await world.destroy();

  expect(world.sim.inventory().networkAclEntries).toEqual([]);
});
