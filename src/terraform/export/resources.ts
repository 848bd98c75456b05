// The record's blocks as resources of Terraform, with the addresses that they will have there.

import { ec2SchemaOf } from '../../kinds/ec2/schemas.js';
import type { KindSchema } from '../../kinds/schema.js';
import { HoldfastError } from '../../model/error.js';
import { orderGraph } from '../../model/graph.js';
import type { JsonObject } from '../../model/json.js';
import type { Key } from '../../model/keys.js';
import { type BlockRecord, currentMembers, type Member, membersOf } from '../../model/record.js';

export interface Resource extends Pick<BlockRecord, 'dependsOn' | 'preventDestroy'> {
  address: string;
  kind: KindSchema;
  /** Their keys are one null, the indexes from 0 up, or all text. */
  members: Member[];
  /** Its members have other addresses, or other contents, than in the stack. */
  isReshaped: boolean;
}

/** Each comes after those that it uses. */
export function resourcesOf(blocks: Record<string, BlockRecord>): Resource[] {
  const all = Object.entries(blocks);
  const { order } = orderGraph(new Map(all.map(([address, { dependsOn }]) => [address, dependsOn])));
  const taken = new Set(Object.keys(blocks));
  const unused = (address: string): string => {
    if (taken.has(address)) return unused(`${address}_`);
    taken.add(address);
    return address;
  };
  return order.flatMap((address) => {
    const block = blocks[address];
    if (!block) return [];
    const kind = ec2SchemaOf(address);
    if (!kind) throw new HoldfastError(`${address} is not of a built-in kind, so Terraform has no resource for it`);
    const members = currentMembers(membersOf(block));
    const parts = (kind.type === 'aws_security_group_rule' ? byPeers(members) : [{ suffix: '', members }]).filter(
      (part) => part.members.length > 0,
    );
    return parts.map((part, at): Resource => {
      const fits = fitsTerraform(part.members.map(({ key }) => key));
      return {
        address: at === 0 ? address : unused(address + part.suffix),
        kind,
        members: fits ? part.members : part.members.map((member) => ({ ...member, key: String(member.key) })),
        dependsOn: block.dependsOn,
        preventDestroy: block.preventDestroy,
        isReshaped: !fits || parts.length > 1,
      };
    });
  });
}

/** A count has no gaps, which a block that settled for fewer members can have. */
function fitsTerraform(keys: Key[]): boolean {
  if (keys.length === 1 && keys[0] === null) return true;
  return keys.every((key, at) => key === at) || keys.every((key) => typeof key === 'string');
}

/** The provider takes ranges, a group or `self` in one rule, but no two of them. */
function byPeers(members: Member[]): { suffix: string; members: Member[] }[] {
  const sorts = {
    _ranges: ['cidr_blocks', 'ipv6_cidr_blocks', 'prefix_list_ids'],
    _group: ['source_security_group_id'],
    _self: ['self'],
  };
  const sortsIn = ({ args }: Member): string[] =>
    Object.entries(sorts).flatMap(([sort, names]) =>
      names.some((name) => [args[name]].flat().some(Boolean)) ? sort : [],
    );
  if (members.every((member) => sortsIn(member).length <= 1)) return [{ suffix: '', members }];
  return Object.entries(sorts).map(([suffix, names]) => {
    const others = Object.values(sorts).flatMap((peers) => (peers === names ? [] : peers));
    const only = (args: JsonObject): JsonObject =>
      Object.fromEntries(Object.entries(args).filter(([name]) => !others.includes(name)));
    const having = members.filter((member) => sortsIn(member).includes(suffix));
    return { suffix, members: having.map((member) => ({ ...member, args: only(member.args) })) };
  });
}
