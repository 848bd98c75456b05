import { networkAclCases } from './network-acls.js';
import { securityGroupCases } from './security-groups.js';

export const rulesCases = [...securityGroupCases, ...networkAclCases];
