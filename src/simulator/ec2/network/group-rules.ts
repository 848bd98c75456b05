import { Ec2Error, invalidValue, PartialFailure } from '../../protocol/errors.js';
import type { Params } from '../../protocol/params.js';
import type { XmlFields } from '../../protocol/xml.js';
import { describe } from '../core/describe.js';
import { DONE, type Handler, type Handlers } from '../core/handler.js';
import type { Region } from '../core/region.js';
import { renderTags } from '../core/tags.js';
import type { GroupRule, Permission, SecurityGroup } from './model.js';
import {
  peerOf,
  permissionKey,
  readFlatPermission,
  readGroupText,
  readPermissions,
  renderPermissions,
} from './permissions.js';
import { addRule, groupFrom, removeRule } from './security-groups.js';

/** The rules of one direction of one group. */
interface Side {
  group: SecurityGroup;
  egress: boolean;
}

function rulesOn({ group, egress }: Side): GroupRule[] {
  return [...group.rules].filter((rule) => rule.egress === egress);
}

function ruleMatching(side: Side, permission: Permission): GroupRule | undefined {
  const key = permissionKey(permission);
  return rulesOn(side).find((rule) => permissionKey(rule.permission) === key);
}

function ruleById(region: Region, candidates: Iterable<GroupRule>, id: string): GroupRule {
  const rule = region.groupRules.get(id);
  if (![...candidates].includes(rule)) throw region.groupRules.notFound(id);
  return rule;
}

function checkPeer(region: Region, group: SecurityGroup, { peerKind, peer }: Permission): void {
  if (peerKind === 'group' && region.groups.get(peer).vpc !== group.vpc) {
    throw new Ec2Error('InvalidGroup.NotFound', 'You have specified two resources that belong to different networks.');
  }
}

function duplicate(permission: Permission, Failure = Ec2Error): Ec2Error {
  return new Failure('InvalidPermission.Duplicate', `the specified rule "${permissionKey(permission)}" already exists`);
}

function noSuchPermission(): Ec2Error {
  return new Ec2Error('InvalidPermission.NotFound', 'The specified rule does not exist in this security group.');
}

/**
 * AWS does not say what becomes of the other rules in a call that has a duplicate. Here those before it are added and
 * those after it are not, so that a client can assume neither.
 */
function authorize(region: Region, params: Params, side: Side): XmlFields {
  const permissions = readPermissions(params);
  if (permissions.length === 0) params.missing('IpPermissions');
  if (new Set(permissions.map(permissionKey)).size < permissions.length) {
    throw invalidValue('The same permission must not appear multiple times');
  }
  for (const permission of permissions) checkPeer(region, side.group, permission);
  const fresh = permissions.filter((permission) => !ruleMatching(side, permission));
  if (rulesOn(side).length + fresh.length > region.world.quotas.rulesPerGroup) {
    throw new Ec2Error('RulesPerSecurityGroupLimitExceeded', 'The maximum number of rules has been reached.');
  }
  const rules = permissions.map((permission, index) => {
    if (!fresh.includes(permission)) throw duplicate(permission, index > 0 ? PartialFailure : Ec2Error);
    return addRule(region, { ...region.groupRules.identityFrom(params), ...side, permission });
  });
  return { ...DONE, securityGroupRuleSet: rules.map((rule) => render(rule, region)) };
}

/** One rule that matches nothing fails the whole call, except in the default VPC, where it is only reported. */
function revoke(region: Region, params: Params, side: Side): XmlFields {
  const rules = params.list('SecurityGroupRuleId').map((id) => ruleById(region, rulesOn(side), id));
  const unknown: Permission[] = [];
  for (const permission of readPermissions(params)) {
    const rule = region.visibility.seen(ruleMatching(side, permission));
    if (rule) rules.push(rule);
    else unknown.push(permission);
  }
  if (rules.length + unknown.length === 0) params.missing('IpPermissions');
  if (unknown.length > 0 && !side.group.vpc.isDefault) throw noSuchPermission();
  for (const rule of rules) removeRule(region, rule);
  return {
    ...DONE,
    revokedSecurityGroupRuleSet: rules.map((rule) => render(rule, region)),
    unknownIpPermissionSet: unknown.length > 0 ? renderPermissions(unknown, region.account) : undefined,
  };
}

function updateDescriptions(region: Region, params: Params, side: Side): XmlFields {
  const byId = params.structs('SecurityGroupRuleDescription').map((entry) => ({
    rule: ruleById(region, rulesOn(side), entry.required('SecurityGroupRuleId')),
    description: readGroupText(entry, 'Description') || undefined,
  }));
  const byPermission = readPermissions(params).map((permission) => {
    const rule = region.visibility.seen(ruleMatching(side, permission));
    if (!rule) throw noSuchPermission();
    return { rule, description: permission.description };
  });
  for (const { rule, description } of [...byId, ...byPermission]) rule.permission = { ...rule.permission, description };
  return DONE;
}

/** Makes the `…Ingress` and `…Egress` actions from one implementation. */
function bothWays(action: string, handle: (region: Region, params: Params, side: Side) => XmlFields): Handlers {
  const going =
    (egress: boolean): Handler =>
    (region, params) =>
      handle(region, params, { group: groupFrom(region, params), egress });
  return { [`${action}Ingress`]: going(false), [`${action}Egress`]: going(true) };
}

function render({ id, group, egress, permission, tags }: GroupRule, region: Region): XmlFields {
  const referencedGroupId = peerOf(permission, 'group');
  return {
    securityGroupRuleId: id,
    securityGroupRuleArn: region.arn('security-group-rule', id),
    groupId: group.id,
    groupOwnerId: region.account,
    isEgress: egress,
    ipProtocol: permission.protocol,
    fromPort: permission.fromPort,
    toPort: permission.toPort,
    cidrIpv4: peerOf(permission, 'ipv4'),
    cidrIpv6: peerOf(permission, 'ipv6'),
    prefixListId: peerOf(permission, 'prefix-list'),
    referencedGroupInfo: referencedGroupId && { groupId: referencedGroupId, userId: region.account },
    description: permission.description,
    tagSet: renderTags(region.visibility, tags),
  };
}

export const groupRuleActions: Handlers = {
  ...bothWays('AuthorizeSecurityGroup', authorize),
  ...bothWays('RevokeSecurityGroup', revoke),
  ...bothWays('UpdateSecurityGroupRuleDescriptions', updateDescriptions),

  DescribeSecurityGroupRules: describe({
    table: (region) => region.groupRules,
    idParam: 'SecurityGroupRuleId',
    resultSet: 'securityGroupRuleSet',
    render,
    filters: { 'security-group-rule-id': (rule) => rule.id, 'group-id': (rule) => rule.group.id },
  }),

  ModifySecurityGroupRules(region, params) {
    const group = groupFrom(region, params);
    const changes = params.structs('SecurityGroupRule').map((entry) => {
      const rule = ruleById(region, group.rules, entry.required('SecurityGroupRuleId'));
      const permission = readFlatPermission(entry.at('SecurityGroupRule'));
      if (permission.peerKind !== rule.permission.peerKind) {
        throw invalidValue(`The kind of source or destination of rule ${rule.id} cannot be changed.`);
      }
      checkPeer(region, group, permission);
      if ((ruleMatching(rule, permission) ?? rule) !== rule) throw duplicate(permission);
      return { rule, permission };
    });
    for (const { rule, permission } of changes) rule.permission = permission;
    return DONE;
  },
};
