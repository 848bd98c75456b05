import { z } from 'zod';
import { groupBy } from '../../model/lists.js';
import { asSet, block, type Field, id, repeated, setOf, tagMap } from '../fields.js';
import { type Kind, needs } from '../kind.js';
import { matchFaults, matchFields, normalMatch, ruleAction, ruleNumber } from './acl-entry.js';
import { checked, DIRECTIONS } from './traffic.js';

const entry = block({ rule_no: ruleNumber, action: ruleAction, ...matchFields });

export type AclEntry = z.output<typeof entry>;

function inlineEntries(what: string): Field<AclEntry[] | undefined> {
  return repeated(checked(entry, matchFaults))
    .transform((entries) => asSet(entries.map((given) => ({ ...given, ...normalMatch(given) }))))
    .optional()
    .describe(`Every ${what} rule: any other is deleted. Left unset, the rules are left to other blocks.`);
}

const schema = z.object({
  vpc_id: id('vpc').describe('The VPC that it is in.'),
  subnet_ids: setOf(id('subnet'))
    .optional()
    .describe(
      "The subnets that it guards. One that leaves goes back to the ACL that it had, or else the VPC's default.",
    ),
  ingress: inlineEntries('inbound'),
  egress: inlineEntries('outbound'),
  tags: tagMap(),
});

export type NetworkAclArgs = z.output<typeof schema>;

export const networkAcl: Kind<NetworkAclArgs> = {
  type: 'aws_network_acl',
  summary: 'A network ACL. It denies whatever no rule allows.',
  schema,
  attributes: { id: 'The ACL ID.', arn: 'Its ARN.', owner_id: 'The account that owns it.' },
  createAction: 'CreateNetworkAcl',
  repeatGuard: 'token',
  updatable: ['subnet_ids', ...DIRECTIONS, 'tags'],
  keptWhenUnset: ['subnet_ids', ...DIRECTIONS],
  looseReferences: ['subnet_ids'],
  check: (args) =>
    DIRECTIONS.flatMap((direction) =>
      groupBy(args[direction] ?? [], ({ rule_no }) => String(rule_no)).flatMap(([first, second]) =>
        needs(!second, direction, `has two rules numbered ${first.rule_no}`),
      ),
    ),
};
