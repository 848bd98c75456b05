import { z } from 'zod';
import { flag, id } from '../fields.js';
import { claim, type Kind } from '../kind.js';
import { matchFaults, matchFields, normalMatch, ruleAction, ruleNumber } from './acl-entry.js';

const schema = z.object({
  network_acl_id: id('acl').describe('The ACL that it is in.'),
  rule_number: ruleNumber,
  egress: flag().default(false).describe('Whether it is for outbound traffic.'),
  rule_action: ruleAction,
  ...matchFields,
});

export type NetworkAclRuleArgs = z.output<typeof schema>;

/** The arguments that ReplaceNetworkAclEntry sets, all at once. */
export const ENTRY_CONTENT = ['rule_action', ...Object.keys(matchFields)];

export const networkAclRule: Kind<NetworkAclRuleArgs> = {
  type: 'aws_network_acl_rule',
  summary: 'One rule of a network ACL. The ACL must not set that direction inline.',
  schema,
  attributes: { id: 'Its ACL, direction and number, as EC2 gives it no ID.' },
  createAction: 'CreateNetworkAclEntry',
  livesIn: ['network_acl_id'],
  repeatGuard: 'unique',
  updatable: ENTRY_CONTENT,
  check: matchFaults,
  normalise: normalMatch,
  inlineIn: (args) => ({ id: args.network_acl_id, argument: args.egress ? 'egress' : 'ingress' }),
  claims: (args) => claim('ACL rule', args.network_acl_id, args.egress, args.rule_number),
};
