import { equal } from '../../../model/json.js';
import { ProblemError } from '../../errors.js';
import type { Observation } from '../../schema.js';
import { doneIf } from '../../steps.js';
import type { Ec2 } from '../client/ec2.js';
import { readByIds } from '../client/listing.js';
import { NOT_FOUND, notShown } from '../errors.js';
import type { Ec2Kind } from '../kind.js';
import type { AclEntry } from '../network-acl/schema.js';
import { ACLS, createEntry, deleteEntry, entriesOf, type PlacedEntry, replaceEntry } from '../shared/acl-entries.js';
import { DIRECTIONS } from '../shared/traffic-fields.js';
import { ENTRY_CONTENT, type NetworkAclRuleArgs, networkAclRuleSchema } from './schema.js';

type RuleArgs = NetworkAclRuleArgs;

function placed({ network_acl_id, egress, rule_number, rule_action, ...match }: RuleArgs): PlacedEntry {
  return {
    aclId: network_acl_id,
    direction: egress ? 'egress' : 'ingress',
    entry: { rule_no: rule_number, action: rule_action, ...match },
  };
}

function idOf({ aclId, direction, entry }: PlacedEntry): string {
  return `${aclId}/${direction}/${entry.rule_no}`;
}

/** Every entry of the ACLs that these rules are in, by ID. */
async function entriesAround(ec2: Ec2, rules: RuleArgs[]): Promise<Map<string, AclEntry>> {
  // A lookup for a lost workflow's attempts has no arguments, and nothing else could show that an entry is ours.
  const aclIds = rules.flatMap(({ network_acl_id }) => network_acl_id ?? []);
  const acls = await readByIds(ec2, ACLS, aclIds);
  const all = acls.flatMap((acl) =>
    DIRECTIONS.flatMap((direction) =>
      entriesOf(acl, direction).map((entry) => ({ aclId: acl.NetworkAclId ?? '', direction, entry })),
    ),
  );
  return new Map(all.map((found) => [idOf(found), found.entry]));
}

async function occupantOf(ec2: Ec2, args: RuleArgs): Promise<AclEntry | undefined> {
  return (await entriesAround(ec2, [args])).get(idOf(placed(args)));
}

async function isInPlace(ec2: Ec2, args: RuleArgs): Promise<boolean> {
  return equal(await occupantOf(ec2, args), placed(args).entry);
}

function contentOf(entry: AclEntry): Observation<RuleArgs>['args'] {
  return {
    rule_action: entry.action,
    protocol: entry.protocol,
    cidr_block: entry.cidr_block ?? null,
    ipv6_cidr_block: entry.ipv6_cidr_block ?? null,
    from_port: entry.from_port ?? null,
    to_port: entry.to_port ?? null,
    icmp_type: entry.icmp_type ?? null,
    icmp_code: entry.icmp_code ?? null,
  };
}

export const networkAclRuleKind: Ec2Kind<RuleArgs> = {
  ...networkAclRuleSchema,

  async checkVacant(ec2, args) {
    const holder = await occupantOf(ec2, args);
    if (!holder) return {};
    const { aclId, direction } = placed(args);
    const what = `${holder.action} ${holder.cidr_block ?? holder.ipv6_cidr_block}`;
    const message = `${aclId} already has an ${direction} rule numbered ${holder.rule_no} (${what})`;
    throw new ProblemError('conflict', 'NetworkAclEntryAlreadyExists', message);
  },
  async create(ec2, { args }) {
    await createEntry(ec2, placed(args));
    return [{ id: idOf(placed(args)) }];
  },
  find: async (ec2, { args }) => ((await isInPlace(ec2, args)) ? [{ id: idOf(placed(args)), status: 'ready' }] : []),
  async read(ec2, members) {
    const entries = await entriesAround(
      ec2,
      members.map(({ args }) => args),
    );
    return members.flatMap(({ id }): Observation<RuleArgs>[] => {
      const entry = entries.get(id);
      return entry ? [{ id, status: 'ready', args: contentOf(entry), attributes: {} }] : [];
    });
  },

  steps: [
    { name: 'change the rule', on: ENTRY_CONTENT, act: (ec2, { to }) => replaceEntry(ec2, placed(to)) },
    {
      // A removal goes by what the entry holds, so a change is not over until it reads back.
      name: 'wait for the rule',
      on: ENTRY_CONTENT,
      onCreate: true,
      until: (seen, { to }) => doneIf(equal(seen.args, contentOf(placed(to).entry)), { ...seen, code: 'RulesPending' }),
    },
  ],

  notFound: NOT_FOUND.aclEntry,
  async remove(ec2, { id, args }) {
    const occupant = await occupantOf(ec2, args);
    if (!occupant) throw notShown(id);
    // EC2 deletes by number alone, and another rule under this one's number is someone else's.
    if (equal(occupant, placed(args).entry)) await deleteEntry(ec2, placed(args));
    return 'gone';
  },
};
