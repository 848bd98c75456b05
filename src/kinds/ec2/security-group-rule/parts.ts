// Finds the parts of an `aws_security_group_rule`. The record does not hold their IDs, so their group is the second read.

import { NOT_VISIBLE, notYet } from '../../errors.js';
import type { Ec2 } from '../client/ec2.js';
import { byIds } from '../client/filters.js';
import { readByIds } from '../client/listing.js';
import { permissionKey } from '../shared/group-rule-fields.js';
import {
  describeRules,
  fromIpPermissions,
  GROUPS,
  type GroupRule,
  isAmong,
  PART_OF,
  rulesMatching,
} from '../shared/group-rules.js';
import { permissionsOf, type SecurityGroupRuleArgs } from './schema.js';

interface Member {
  id: string;
  args: SecurityGroupRuleArgs;
}

/** Throws rather than leave out a part while the group still allows its traffic by a rule that does not show. */
export async function partsOf(ec2: Ec2, members: Member[]): Promise<GroupRule[]> {
  const ids = members.map(({ id }) => id);
  const parts = await byIds(`tag:${PART_OF}`, ids, (filters) => describeRules(ec2, filters));
  // One that a sweep found by its tags alone has no arguments.
  const incomplete = members
    .filter(({ args }) => args.security_group_id)
    .map(({ id, args }) => {
      const isShown = isAmong(parts.filter(({ tags }) => tags[PART_OF] === id).map(({ permission }) => permission));
      return { id, args, missing: permissionsOf(args).filter((permission) => !isShown(permission)) };
    })
    .filter(({ missing }) => missing.length > 0);
  const groups = await readByIds(
    ec2,
    GROUPS,
    incomplete.map(({ args }) => args.security_group_id),
  );

  for (const { id, args, missing } of incomplete) {
    const { security_group_id: groupId, type: direction } = args;
    const group = groups.find(({ GroupId }) => GroupId === groupId);
    const held = fromIpPermissions(direction === 'egress' ? group?.IpPermissionsEgress : group?.IpPermissions);
    const allowed = missing.filter(isAmong(held));
    if (allowed.length === 0) continue;
    const holders = await rulesMatching(ec2, { groupId, direction }, allowed);
    const hasHolder = isAmong(holders.map(({ permission }) => permission));
    const unexplained = allowed.find((permission) => !hasHolder(permission));
    if (unexplained)
      throw notYet(NOT_VISIBLE, `EC2 does not show the rule of ${groupId} for ${permissionKey(unexplained)}`);
    parts.push(...holders.filter((rule) => rule.tags[PART_OF] === id && !parts.some((part) => part.id === rule.id)));
  }
  return parts;
}
