import { CreateNetworkAclCommand, DeleteNetworkAclCommand } from '@aws-sdk/client-ec2';
import { asSet } from '../../../language/fields.js';
import { tolerating } from '../../errors.js';
import type { Existing } from '../../kind.js';
import type { Observation } from '../../schema.js';
import { waitUntilReady } from '../../steps.js';
import type { Ec2 } from '../client/ec2.js';
import { tagsFrom } from '../client/filters.js';
import { NOT_FOUND } from '../errors.js';
import type { Ec2Kind } from '../kind.js';
import { inlineRuleSteps } from '../security-group/inline-rules.js';
import { createEntry, deleteEntry, describeAcls, entriesOf, replaceEntry } from '../shared/acl-entries.js';
import { describedBy, required, tagged, writeTags } from '../shared/calls.js';
import type { AclEntry, NetworkAclArgs } from './schema.js';
import { networkAclSchema } from './schema.js';
import { associationsIn, noteOrigins, sendAllBack, settleOrigins, subnetSteps } from './subnets.js';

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

export const networkAclKind: Ec2Kind<NetworkAclArgs> = {
  ...networkAclSchema,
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
  async create(ec2, { key, args, ownerTags }) {
    const { NetworkAcl } = await ec2.send(
      new CreateNetworkAclCommand({
        VpcId: args.vpc_id,
        ClientToken: key,
        TagSpecifications: [tagged(ownerTags, 'network-acl', args.tags)],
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
