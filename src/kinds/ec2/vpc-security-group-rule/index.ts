import { type Filter, ModifySecurityGroupRulesCommand } from '@aws-sdk/client-ec2';
import type { Changing } from '../../kind.js';
import type { Observation } from '../../schema.js';
import { waitUntilReady } from '../../steps.js';
import type { Ec2 } from '../client/ec2.js';
import { readByIds } from '../client/listing.js';
import { NOT_FOUND, notShown } from '../errors.js';
import type { Ec2Kind, Ec2Schema } from '../kind.js';
import { madeBy, required, tagged, writeTags } from '../shared/calls.js';
import { type PeerSort, sortOfPeer } from '../shared/group-rule-fields.js';
import {
  authorize,
  describeRules,
  type GroupRule,
  PART_OF,
  RULES,
  revoke,
  rulesMatching,
  type Side,
} from '../shared/group-rules.js';
import type { Direction } from '../shared/traffic-fields.js';
import { permissionsOf, RULE_CONTENT, type VpcRuleArgs, vpcEgressRuleSchema, vpcIngressRuleSchema } from './schema.js';

function observe(ec2: Ec2, { id, groupId, permission, tags }: GroupRule): Observation<VpcRuleArgs> {
  const peerIf = (sort: PeerSort): string | null => (sortOfPeer(permission.peer) === sort ? permission.peer : null);
  return {
    id,
    status: 'ready',
    args: {
      security_group_id: groupId,
      ip_protocol: permission.protocol,
      from_port: permission.from_port ?? null,
      to_port: permission.to_port ?? null,
      cidr_ipv4: peerIf('ipv4'),
      cidr_ipv6: peerIf('ipv6'),
      prefix_list_id: peerIf('prefix list'),
      referenced_security_group_id: peerIf('group'),
      description: permission.description ?? null,
    },
    attributes: { security_group_rule_id: id, arn: ec2.arn(`security-group-rule/${id}`) },
    tags,
    partOf: tags[PART_OF],
  };
}

async function modify(ec2: Ec2, { id, to }: Changing<VpcRuleArgs>): Promise<void> {
  const SecurityGroupRule = {
    IpProtocol: to.ip_protocol,
    FromPort: to.from_port,
    ToPort: to.to_port,
    CidrIpv4: to.cidr_ipv4,
    CidrIpv6: to.cidr_ipv6,
    PrefixListId: to.prefix_list_id,
    ReferencedGroupId: to.referenced_security_group_id,
    Description: to.description,
  };
  await ec2.send(
    new ModifySecurityGroupRulesCommand({
      GroupId: to.security_group_id,
      SecurityGroupRules: [{ SecurityGroupRuleId: id, SecurityGroupRule }],
    }),
  );
}

function ruleKind(schema: Ec2Schema<VpcRuleArgs>, direction: Direction): Ec2Kind<VpcRuleArgs> {
  const sideOf = (args: VpcRuleArgs): Side => ({ groupId: args.security_group_id, direction });
  const observeAll = (ec2: Ec2, rules: GroupRule[]): Observation<VpcRuleArgs>[] =>
    rules.filter((rule) => rule.direction === direction).map((rule) => observe(ec2, rule));
  const search = async (ec2: Ec2, filters: Filter[]): Promise<Observation<VpcRuleArgs>[]> =>
    observeAll(ec2, await describeRules(ec2, filters));
  const read = async (ec2: Ec2, members: { id: string }[]): Promise<Observation<VpcRuleArgs>[]> =>
    observeAll(
      ec2,
      await readByIds(
        ec2,
        RULES,
        members.map(({ id }) => id),
      ),
    );
  return {
    ...schema,
    resourceType: 'security-group-rule',
    search,
    read,
    find: (ec2, attempt) => search(ec2, madeBy(attempt)),

    async create(ec2, { args, ownerTags }) {
      const permission = required(permissionsOf(args)[0], 'peer');
      const { id } = await authorize(
        ec2,
        sideOf(args),
        permission,
        tagged(ownerTags, 'security-group-rule', args.tags),
      );
      return [{ id: required(id, 'rule ID') }];
    },
    rivals: async (ec2, args) => (await rulesMatching(ec2, sideOf(args), permissionsOf(args))).map(({ id }) => id),

    steps: [waitUntilReady(), { name: 'change the rule', on: RULE_CONTENT, act: modify }, writeTags()],

    notFound: NOT_FOUND.groupRule,
    async remove(ec2, member) {
      // One that a sweep found by its tags alone has no arguments to say which group it is in.
      const groupId = member.args.security_group_id ?? (await read(ec2, [member]))[0]?.args.security_group_id;
      if (!groupId) throw notShown(member.id);
      await revoke(ec2, { groupId, direction }, member.id);
      return 'gone';
    },
  };
}

export const vpcIngressRuleKind = ruleKind(vpcIngressRuleSchema, 'ingress');
export const vpcEgressRuleKind = ruleKind(vpcEgressRuleSchema, 'egress');
