import type { Kind } from '../kind.js';
import { networkAcl } from './network-acl.js';
import { networkAclRule } from './network-acl-rule.js';
import { securityGroup } from './security-group.js';
import { securityGroupRule } from './security-group-rule.js';
import { vpcEgressRule, vpcIngressRule } from './vpc-security-group-rule.js';

export const RULES_KINDS: readonly Kind[] = [
  securityGroup,
  securityGroupRule,
  vpcIngressRule,
  vpcEgressRule,
  networkAcl,
  networkAclRule,
];
