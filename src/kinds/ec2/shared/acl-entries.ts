// The calls on a network ACL's entries.

import {
  CreateNetworkAclEntryCommand,
  type CreateNetworkAclEntryRequest,
  DeleteNetworkAclEntryCommand,
  DescribeNetworkAclsCommand,
  type Filter,
  type NetworkAcl,
  ReplaceNetworkAclEntryCommand,
} from '@aws-sdk/client-ec2';
import { asSet } from '../../../language/fields.js';
import type { Ec2 } from '../client/ec2.js';
import type { Listing } from '../client/listing.js';
import { NOT_FOUND } from '../errors.js';
import type { AclEntry } from '../network-acl/schema.js';
import { LAST_RULE_NUMBER, normalMatch } from './acl-fields.js';
import { type Direction, hasPorts, isIcmp, protocolNumber } from './traffic-fields.js';

export function describeAcls(ec2: Ec2, Filters: Filter[], NetworkAclIds?: string[]): Promise<NetworkAcl[]> {
  return ec2.list(
    (NextToken) => new DescribeNetworkAclsCommand({ Filters, NetworkAclIds, NextToken }),
    (page) => page.NetworkAcls,
  );
}

export const ACLS: Listing<NetworkAcl> = {
  idFilter: 'network-acl-id',
  notFound: NOT_FOUND.networkAcl,
  idOf: ({ NetworkAclId }) => NetworkAclId,
  describe: describeAcls,
};

/** In normal form, and without the fixed ones at the end. */
export function entriesOf({ Entries = [] }: NetworkAcl, direction: Direction): AclEntry[] {
  const entries = Entries.filter(({ Egress = false }) => Egress === (direction === 'egress')).map(
    (entry): AclEntry => ({
      rule_no: entry.RuleNumber ?? 0,
      action: entry.RuleAction ?? 'deny',
      protocol: protocolNumber(entry.Protocol ?? '-1'),
      cidr_block: entry.CidrBlock,
      ipv6_cidr_block: entry.Ipv6CidrBlock,
      from_port: entry.PortRange?.From,
      to_port: entry.PortRange?.To,
      icmp_type: entry.IcmpTypeCode?.Type,
      icmp_code: entry.IcmpTypeCode?.Code,
    }),
  );
  return asSet(
    entries.filter(({ rule_no }) => rule_no <= LAST_RULE_NUMBER).map((entry) => ({ ...entry, ...normalMatch(entry) })),
  );
}

export interface PlacedEntry {
  aclId: string;
  direction: Direction;
  entry: AclEntry;
}

function requestFor({ aclId, direction, entry }: PlacedEntry): CreateNetworkAclEntryRequest {
  return {
    NetworkAclId: aclId,
    Egress: direction === 'egress',
    RuleNumber: entry.rule_no,
    RuleAction: entry.action,
    Protocol: entry.protocol,
    CidrBlock: entry.cidr_block,
    Ipv6CidrBlock: entry.ipv6_cidr_block,
    PortRange: hasPorts(entry.protocol) ? { From: entry.from_port, To: entry.to_port } : undefined,
    IcmpTypeCode: isIcmp(entry.protocol) ? { Type: entry.icmp_type, Code: entry.icmp_code } : undefined,
  };
}

export function createEntry(ec2: Ec2, placed: PlacedEntry): Promise<object> {
  return ec2.send(new CreateNetworkAclEntryCommand(requestFor(placed)));
}

export async function replaceEntry(ec2: Ec2, placed: PlacedEntry): Promise<void> {
  await ec2.send(new ReplaceNetworkAclEntryCommand(requestFor(placed)));
}

export async function deleteEntry(ec2: Ec2, placed: PlacedEntry): Promise<void> {
  const { NetworkAclId, Egress, RuleNumber } = requestFor(placed);
  await ec2.send(new DeleteNetworkAclEntryCommand({ NetworkAclId, Egress, RuleNumber }));
}
