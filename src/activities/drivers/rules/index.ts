import type { Driver } from '../../driver.js';
import { networkAclDriver } from './network-acl.js';
import { networkAclRuleDriver } from './network-acl-rule.js';
import { securityGroupDriver } from './security-group.js';
import { securityGroupRuleDriver } from './security-group-rule.js';
import { vpcEgressRuleDriver, vpcIngressRuleDriver } from './vpc-security-group-rule.js';

export const RULES_DRIVERS: readonly Driver[] = [
  securityGroupDriver,
  securityGroupRuleDriver,
  vpcIngressRuleDriver,
  vpcEgressRuleDriver,
  networkAclDriver,
  networkAclRuleDriver,
];
