import {
  DeleteNetworkAclCommand,
  DeleteNetworkAclEntryCommand,
  DescribeNetworkAclsCommand,
  ReplaceNetworkAclAssociationCommand,
} from '@aws-sdk/client-ec2';
import { expect } from 'vitest';
import { NETWORK, VPC } from '../../support/stacks.js';
import { tagChange } from './common.js';

const HTTPS = { protocol: 'tcp', from_port: 443, to_port: 443, cidr_block: '10.0.0.0/8' };
const INBOUND = { rule_no: 100, action: 'allow', ...HTTPS };

/** Moves a subnet as someone else would. Without an ACL, it goes to the default one. */
export async function moveSubnet(ec2, subnetId, aclId) {
  const { NetworkAcls } = await ec2.send(new DescribeNetworkAclsCommand({}));
  const isIts = ({ SubnetId }) => SubnetId === subnetId;
  const holder = NetworkAcls.find(({ Associations = [] }) => Associations.some(isIts));
  const fallback = NetworkAcls.find(({ IsDefault, VpcId }) => IsDefault && VpcId === holder.VpcId);
  await ec2.send(
    new ReplaceNetworkAclAssociationCommand({
      AssociationId: holder.Associations.find(isIts).NetworkAclAssociationId,
      NetworkAclId: aclId ?? fallback.NetworkAclId,
    }),
  );
}

function entriesAre(...entries) {
  const inOrder = (a, b) => a.egress - b.egress || a.ruleNumber - b.ruleNumber;
  return ({ networkAclEntries }) => expect(networkAclEntries.toSorted(inOrder)).toMatchObject(entries);
}

const acl = {
  type: 'aws_network_acl',
  base: NETWORK,
  args: { vpc_id: '${aws_vpc.main.id}', subnet_ids: ['${aws_subnet.main.id}'], ingress: INBOUND },
  inventory: ({ networkAcls, subnets }) =>
    expect(networkAcls).toMatchObject([
      { subnetIds: [subnets[0].id], entries: [{ ruleNumber: 100, egress: false, protocol: '6' }] },
    ]),
  async deleteOutside(ec2, { networkAcls: [{ id, subnetIds }] }) {
    await moveSubnet(ec2, subnetIds[0]);
    await ec2.send(new DeleteNetworkAclCommand({ NetworkAclId: id }));
  },
  changes: {
    vpc_id: {
      base: { 'aws_vpc.other': { cidr_block: '10.1.0.0/16' } },
      to: { vpc_id: '${aws_vpc.other.id}', subnet_ids: [] },
      how: 'replace',
      inventory: ({ vpcs, networkAcls }) =>
        expect(networkAcls).toMatchObject([{ vpcId: vpcs.find(({ cidrBlock }) => cidrBlock === '10.1.0.0/16').id }]),
    },
    subnet_ids: {
      base: { 'aws_subnet.other': { vpc_id: '${aws_vpc.main.id}', cidr_block: '10.0.2.0/24' } },
      to: { subnet_ids: ['${aws_subnet.other.id}'] },
      how: 'update',
      inventory: ({ subnets, networkAcls }) =>
        expect(networkAcls[0].subnetIds).toEqual([subnets.find(({ cidrBlock }) => cidrBlock === '10.0.2.0/24').id]),
    },
    ingress: {
      from: { ingress: [INBOUND, { ...INBOUND, rule_no: 200 }] },
      to: {
        ingress: [
          { ...INBOUND, action: 'deny' },
          { ...INBOUND, rule_no: 300 },
        ],
      },
      how: 'update',
      inventory: entriesAre({ ruleNumber: 100, ruleAction: 'deny' }, { ruleNumber: 300 }),
    },
    egress: {
      to: {
        egress: { rule_no: 100, action: 'allow', protocol: -1, from_port: 0, to_port: 0, cidr_block: '0.0.0.0/0' },
      },
      how: 'update',
      inventory: entriesAre({ egress: false }, { egress: true, protocol: '-1' }),
    },
    tags: tagChange('networkAcls'),
  },
};

const updating = (to, entry, from) => ({ from, to, how: 'update', inventory: entriesAre(entry) });
const PING = { protocol: 'icmp', icmp_type: 8, icmp_code: -1 };

const rule = {
  type: 'aws_network_acl_rule',
  base: { ...VPC, 'aws_network_acl.main': { vpc_id: '${aws_vpc.main.id}' } },
  args: { network_acl_id: '${aws_network_acl.main.id}', rule_number: 100, rule_action: 'allow', ...HTTPS },
  inventory: entriesAre({ ruleNumber: 100, egress: false, protocol: '6', portRange: { from: 443, to: 443 } }),
  deleteOutside: (ec2, { networkAcls: [{ id }] }) =>
    ec2.send(new DeleteNetworkAclEntryCommand({ NetworkAclId: id, RuleNumber: 100, Egress: false })),
  exclusive: true,
  changes: {
    network_acl_id: {
      base: { 'aws_network_acl.other': { vpc_id: '${aws_vpc.main.id}', tags: { Name: 'other' } } },
      to: { network_acl_id: '${aws_network_acl.other.id}' },
      how: 'replace',
      inventory: ({ networkAcls, networkAclEntries }) =>
        expect(networkAclEntries).toMatchObject([{ networkAclId: networkAcls.find(({ tags }) => tags.Name).id }]),
    },
    rule_number: { to: { rule_number: 110 }, how: 'replace', inventory: entriesAre({ ruleNumber: 110 }) },
    egress: { to: { egress: true }, how: 'replace', inventory: entriesAre({ egress: true }) },
    rule_action: updating({ rule_action: 'deny' }, { ruleAction: 'deny' }),
    protocol: updating({ protocol: 'all' }, { protocol: '-1' }),
    cidr_block: updating({ cidr_block: '10.1.0.7/16' }, { cidrBlock: '10.1.0.0/16' }),
    ipv6_cidr_block: updating(
      { cidr_block: null, ipv6_cidr_block: '2001:db8::/32' },
      { ipv6CidrBlock: '2001:db8::/32' },
    ),
    from_port: updating({ from_port: 80 }, { portRange: { from: 80, to: 443 } }),
    to_port: updating({ to_port: 444 }, { portRange: { from: 443, to: 444 } }),
    icmp_type: updating({ icmp_type: 3 }, { icmpTypeCode: { type: 3, code: -1 } }, PING),
    icmp_code: updating({ icmp_code: 0 }, { icmpTypeCode: { type: 8, code: 0 } }, PING),
  },
};

export const networkAclCases = [acl, rule];
