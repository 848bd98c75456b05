// Turns the IDs in a record back into references.

import { type Accessor, accessed, type Expression, literal, reference } from '../../language/syntax/ast.js';
import { own } from '../../model/json.js';
import type { Key } from '../../model/keys.js';
import { type Member, memberValue } from '../../model/record.js';
import type { Resource } from './resources.js';

/** The attributes that are the ID of a resource, or of something that came with it. */
const IDS = [
  'id',
  'default_security_group_id',
  'default_network_acl_id',
  'main_route_table_id',
  'primary_network_interface_id',
  'spot_instance_id',
  'key_pair_id',
  'placement_group_id',
];

/** The kinds whose `id` is a name, which could be any text, and the one argument that means them by it. */
const NAMED_BY: Record<string, string> = { aws_key_pair: 'key_name', aws_placement_group: 'placement_group' };

export function memberReference(address: string, key: Key, ...path: Accessor[]): Expression {
  return accessed(reference(address), key === null ? path : [{ is: 'index', key: literal(key) }, ...path]);
}

export class References {
  private readonly targets = new Map<string, { address: string; value: Expression }>();
  private readonly uses = new Map<string, Set<string>>();

  constructor(resources: Resource[]) {
    for (const resource of resources) {
      this.uses.set(resource.address, new Set());
      for (const member of resource.members) this.offer(resource, member);
    }
  }

  /** A reference to what has this ID or name, or else the text itself. */
  resolve(from: string, argument: string, text: string): Expression {
    const target = this.targets.get(`${argument} ${text}`) ?? this.targets.get(text);
    return target && this.link(from, target.address) ? target.value : literal(text);
  }

  /** Those of its dependencies that no reference implies. */
  dependenciesOf({ address, dependsOn }: Resource): string[] {
    return dependsOn.filter((other) => !this.reaches(address, other) && this.link(address, other));
  }

  private offer({ address, kind }: Resource, member: Member): void {
    const value = memberValue(member);
    for (const name of IDS) {
      const text = value[name];
      if (typeof text !== 'string' || text === '') continue;
      const argument = name === 'id' ? own(NAMED_BY, kind.type) : undefined;
      const target = { address, value: memberReference(address, member.key, { is: 'attribute', name }) };
      this.targets.set(argument ? `${argument} ${text}` : text, target);
    }
  }

  /** Refuses what would make a cycle, as between two groups that name each other by ID. */
  private link(from: string, to: string): boolean {
    const uses = this.uses.get(from);
    if (!uses?.has(to) && (!this.uses.has(to) || this.reaches(to, from))) return false;
    uses?.add(to);
    return true;
  }

  private reaches(from: string, to: string): boolean {
    const seen = new Set([from]);
    for (const address of seen) for (const next of this.uses.get(address) ?? []) seen.add(next);
    return seen.has(to);
  }
}
