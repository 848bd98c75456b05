// EC2 holds one rule, here called a part, for each peer. Every part is made with a tag that holds the member's ID, and
// only parts with that tag are ever changed or revoked.

import type { TagSpecification } from '@aws-sdk/client-ec2';
import { sortBy, uniq } from 'es-toolkit';
import { digestOf } from '../../../language/digests.js';
import { pick } from '../../../model/json.js';
import { groupBy } from '../../../model/lists.js';
import { OwnerTag } from '../../../model/tags.js';
import { notYet, ProblemError, tolerating } from '../../errors.js';
import type { Changing, Existing } from '../../kind.js';
import type { Observation } from '../../schema.js';
import { doneIf, waitUntilReady } from '../../steps.js';
import type { Ec2 } from '../client/ec2.js';
import { tagList } from '../client/filters.js';
import { notShown } from '../errors.js';
import type { Ec2Kind } from '../kind.js';
import { madeBy, required, tagged } from '../shared/calls.js';
import { type Permission, peerListsOf, peersOfSort, permissionKey } from '../shared/group-rule-fields.js';
import {
  ALREADY_ALLOWED,
  ALREADY_REVOKED,
  authorize,
  describeRules,
  type GroupRule,
  isAmong,
  PART_OF,
  revoke,
  rulesMatching,
  type Side,
  setDescription,
} from '../shared/group-rules.js';
import { partsOf } from './parts.js';
import {
  PEER_ARGUMENTS,
  peersOf,
  permissionsOf,
  type SecurityGroupRuleArgs,
  securityGroupRuleSchema,
} from './schema.js';

type RuleArgs = SecurityGroupRuleArgs;

function sideOf(args: RuleArgs): Side {
  return { groupId: args.security_group_id, direction: args.type };
}

function takenBy({ id, groupId, permission }: GroupRule): ProblemError {
  const message = `${groupId} already has a rule for ${permissionKey(permission)} (held by ${id})`;
  return new ProblemError('conflict', 'InvalidPermission.Duplicate', message);
}

/** A part whose traffic someone has changed no longer counts for its peer, so the next apply puts that right. */
function observe({ id, args }: Existing<RuleArgs>, parts: GroupRule[]): Observation<RuleArgs> {
  const intact = parts
    .map(({ permission }) => permission)
    .filter((part) => permissionKey(part) === permissionKey({ ...args, peer: part.peer }));
  const peers = intact.map(({ peer }) => peer);
  const { security_group_id: own, source_security_group_id: source } = args;
  const groups = peersOfSort(peers, 'group');
  const reworded = intact.find(({ description }) => description !== args.description);
  return {
    id,
    status: 'ready',
    args: {
      security_group_id: own,
      ...peerListsOf(peers),
      self: groups.includes(own) && (args.self || source !== own),
      source_security_group_id:
        groups.find((group) => group === source) ?? groups.find((group) => group !== own) ?? null,
      description: (reworded ?? args).description ?? null,
    },
    attributes: { security_group_rule_id: parts.length === 1 ? parts[0]?.id : '' },
  };
}

/** The create call makes only the first part. */
function partsToAdd({ from, to, fresh }: Changing<RuleArgs>): Permission[] {
  const isMade = isAmong(permissionsOf(from).slice(0, fresh ? 1 : undefined));
  return permissionsOf(to).filter((permission) => !isMade(permission));
}

async function addParts(ec2: Ec2, member: Changing<RuleArgs>): Promise<void> {
  const side = sideOf(member.to);
  const missing = partsToAdd(member);
  if (missing.length === 0) return;
  // Parts are added before any is revoked, so there is always one to take the owner's tags from.
  const [sibling] = await partsOf(ec2, [{ id: member.id, args: member.from }]);
  if (!sibling) throw notShown(member.id);
  const Tags = tagList(pick(sibling.tags, [...Object.values(OwnerTag), PART_OF]));
  const tags: TagSpecification = { ResourceType: 'security-group-rule', Tags };
  for (const permission of missing) {
    if (await tolerating(ALREADY_ALLOWED, authorize(ec2, side, permission, tags))) continue;
    const [holder] = await rulesMatching(ec2, side, [permission]);
    if (!holder) throw notYet('RulesPending', `EC2 does not yet show whose the rule for ${permission.peer} is`);
    if (holder.tags[PART_OF] !== member.id) throw takenBy(holder);
  }
}

async function revokeParts(ec2: Ec2, parts: GroupRule[]): Promise<void> {
  for (const part of parts) await tolerating(ALREADY_REVOKED, revoke(ec2, part, part.id));
}

/** Whether a part that does not show may only be lagging. */
async function mayHaveMore(
  ec2: Ec2,
  { id, args, attributes }: Existing<RuleArgs>,
  shown: GroupRule[],
): Promise<boolean> {
  if (shown.length === 0) return true;
  // No further part is added until the first has been read, which gives the attributes.
  if (attributes.security_group_rule_id === undefined) return false;
  // Parts are added in order, and none after one that someone else has.
  const isShown = isAmong(shown.map(({ permission }) => permission));
  const next = permissionsOf(args).find((permission) => !isShown(permission));
  if (!next) return false;
  const [holder] = await rulesMatching(ec2, sideOf(args), [next]);
  return !holder || holder.tags[PART_OF] === id;
}

export const securityGroupRuleKind: Ec2Kind<RuleArgs> = {
  ...securityGroupRuleSchema,
  resourceType: 'security-group-rule',
  partTag: PART_OF,

  async search(ec2, filters) {
    const parts = (await describeRules(ec2, filters)).filter(({ tags }) => tags[PART_OF]);
    return groupBy(parts, ({ tags }) => tags[PART_OF] ?? '').map((own) => {
      const [{ groupId, direction, permission, tags }] = own;
      const { peer: _peer, ...traffic } = permission;
      const args = { ...traffic, ...peerListsOf([]), security_group_id: groupId, type: direction, self: false };
      const seen = observe({ id: tags[PART_OF] ?? '', args, attributes: {} }, own);
      return { ...seen, args: { ...args, ...seen.args }, tags };
    });
  },

  /** Terraform's ID for it is a hash, so it is known by its arguments. */
  async locate(ec2, _given, args) {
    // EC2 lists them in any order, and an import has to find what its survey found.
    const parts = sortBy(await rulesMatching(ec2, sideOf(args), permissionsOf(args)), ['id']);
    const [first] = parts;
    if (!first) return undefined;
    const id = first.tags[PART_OF] ?? `sgrule-${digestOf(first.id).slice(0, 17)}`;
    const tags = Object.fromEntries(parts.flatMap((part) => Object.entries(part.tags)));
    return { seen: { ...observe({ id, args, attributes: {} }, parts), tags }, parts: parts.map((part) => part.id) };
  },

  // The tags prove what is ours. This only keeps a rule that cannot be made whole from being made in part.
  async checkVacant(ec2, args) {
    const [holder] = await rulesMatching(ec2, sideOf(args), permissionsOf(args));
    if (holder) throw takenBy(holder);
    return {};
  },
  async create(ec2, { key, args, ownerTags }) {
    const id = `sgrule-${digestOf(key).slice(0, 17)}`;
    const first = required(permissionsOf(args)[0], 'peer');
    await authorize(ec2, sideOf(args), first, tagged(ownerTags, 'security-group-rule', { [PART_OF]: id }));
    return [{ id }];
  },
  async find(ec2, attempt) {
    const parts = await describeRules(ec2, madeBy(attempt));
    return uniq(parts.flatMap(({ tags }) => tags[PART_OF] ?? [])).map((id) => ({ id, status: 'ready' }));
  },
  async read(ec2, members) {
    const found = groupBy(await partsOf(ec2, members), ({ tags }) => tags[PART_OF] ?? '');
    const byMember = new Map(found.map((parts) => [parts[0].tags[PART_OF], parts]));
    return members.flatMap((member) => {
      const parts = byMember.get(member.id);
      return parts ? [observe(member, parts)] : [];
    });
  },

  steps: [
    waitUntilReady(),
    { name: 'add peers', on: PEER_ARGUMENTS, onCreate: true, act: addParts },
    {
      name: 'wait for the new peers',
      on: PEER_ARGUMENTS,
      onCreate: true,
      until(seen, member) {
        const shown = peersOf(seen.args);
        const areShown = partsToAdd(member).every(({ peer }) => shown.includes(peer));
        return doneIf(areShown, { ...seen, code: 'RulesPending' });
      },
    },
    {
      name: 'revoke old peers',
      on: PEER_ARGUMENTS,
      async act(ec2, { id, from, to }) {
        const isWanted = isAmong(permissionsOf(to));
        const old = (await partsOf(ec2, [{ id, args: from }])).filter(({ permission }) => !isWanted(permission));
        await revokeParts(ec2, old);
      },
    },
    {
      name: 'set the description',
      on: ['description'],
      async act(ec2, { id, to }) {
        const { description } = to;
        for (const part of await partsOf(ec2, [{ id, args: to }]))
          await setDescription(ec2, part, { ...part.permission, description });
      },
    },
    { name: 'read the rule back', on: PEER_ARGUMENTS, until: () => ({ state: 'done' }) },
  ],

  async remove(ec2, member) {
    const parts = await partsOf(ec2, [member]);
    await revokeParts(ec2, parts);
    if (await mayHaveMore(ec2, member, parts)) throw notShown(`every rule of ${member.id}`);
    return 'gone';
  },
};
