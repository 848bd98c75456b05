import { CreateNetworkAclCommand, DeleteNetworkAclCommand } from '@aws-sdk/client-ec2';
import { asSet } from '../../../resources/fields.js';
import type { Observation } from '../../../resources/kind.js';
import { type AclEntry, type NetworkAclArgs, networkAcl } from '../../../resources/rules/network-acl.js';
import type { Ec2 } from '../../aws/ec2.js';
import { NOT_FOUND, tolerating } from '../../aws/errors.js';
import { tagsFrom } from '../../aws/filters.js';
import type { Driver, Existing } from '../../driver.js';
import { describedBy, required, waitUntilReady, writeTags } from '../common.js';
import { createEntry, deleteEntry, describeAcls, entriesOf, replaceEntry } from './acl-entries.js';
import { associationsIn, noteOrigins, sendAllBack, settleOrigins, subnetSteps } from './acl-subnets.js';
import { inlineRuleSteps } from './inline-rules.js';

const described = describedBy<NetworkAclArgs>('network-acl-id', NOT_FOUND.networkAcl, async (ec2, filters, ids) =>
  (await describeAcls(ec2, filters, ids)).map((acl) => ({
    id: acl.NetworkAclId ?? '',
    status: 'ready',
    args: {
      vpc_id: acl.VpcId,
      subnet_ids: asSet(associationsIn(acl).map(({ subnetId }) => subnetId)),
      ingress: entriesOf(acl, 'ingress'),
      egress: entriesOf(acl, 'egress'),
    },
    attributes: { arn: ec2.arn(`network-acl/${acl.NetworkAclId}`), owner_id: acl.OwnerId },
    tags: tagsFrom(acl.Tags),
  })),
);

async function read(ec2: Ec2, members: Existing<NetworkAclArgs>[]): Promise<Observation<NetworkAclArgs>[]> {
  return noteOrigins(ec2, members, await described.read(ec2, members));
}

export const networkAclDriver: Driver<NetworkAclArgs> = {
  kind: networkAcl,
  resourceType: 'network-acl',
  ...described,
  read,
  inspect: async (ec2, members) => settleOrigins(await read(ec2, members)),

  asCreated: (args) => ({
    ...args,
    subnet_ids: args.subnet_ids && [],
    ingress: args.ingress && [],
    egress: args.egress && [],
  }),
  async create(ec2, { key, args, tagged }) {
    const { NetworkAcl } = await ec2.send(
      new CreateNetworkAclCommand({
        VpcId: args.vpc_id,
        ClientToken: key,
        TagSpecifications: [tagged('network-acl', args.tags)],
      }),
    );
    return [{ id: required(NetworkAcl?.NetworkAclId, 'ACL ID') }];
  },

  // The rules come before the subnets, as an ACL without them denies everything.
  steps: [
    waitUntilReady(),
    ...inlineRuleSteps<NetworkAclArgs, AclEntry, AclEntry>({
      rulesIn: (entries) => entries,
      keyOf: ({ rule_no }) => String(rule_no),
      async put(ec2, aclId, direction, entry) {
        const added = await tolerating(/^NetworkAclEntryAlreadyExists$/, createEntry(ec2, { aclId, direction, entry }));
        if (!added) await replaceEntry(ec2, { aclId, direction, entry });
      },
      drop: (ec2, aclId, direction, entry) =>
        tolerating(NOT_FOUND.aclEntry, deleteEntry(ec2, { aclId, direction, entry })),
    }),
    ...subnetSteps,
    writeTags(),
  ],

  async remove(ec2, member) {
    await sendAllBack(ec2, member);
    await ec2.send(new DeleteNetworkAclCommand({ NetworkAclId: member.id }));
    return 'gone';
  },
  blockers: async (ec2, member) => (await described.read(ec2, [member])).flatMap(({ args }) => args.subnet_ids ?? []),
};
