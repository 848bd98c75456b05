// The steps that keep the inline rules of a security group or a network ACL. New rules are in place, and have been
// seen, before old ones go, so that traffic which both allow is never cut.
import { canonical } from '../../../model/json.js';
import type { Args } from '../../../model/record.js';
import type { Changing, Verdict } from '../../kind.js';
import type { Ec2 } from '../client/ec2.js';
import type { Ec2Step } from '../kind.js';
import { DIRECTIONS, type Direction } from '../shared/traffic-fields.js';

export interface InlineRules<Written, Rule> {
  /** The rules of the parent with this ID, as EC2 counts them. */
  rulesIn(written: Written[], id: string): Rule[];
  /** Two rules with one key cannot both exist. */
  keyOf(rule: Rule): string;
  /** What a new parent may have come with. It goes even where the stack leaves that direction unset. */
  builtIn?: Partial<Record<Direction, Rule[]>>;
  /** Adds the rule, or overwrites the one that has its key. */
  put(ec2: Ec2, id: string, direction: Direction, rule: Rule): Promise<void>;
  /** Succeeds where there is no such rule. */
  drop(ec2: Ec2, id: string, direction: Direction, rule: Rule): Promise<void>;
}

type Holder<Written> = Partial<Record<Direction, Written[] | null>>;

const ADD = 'add rules';
const REMOVE = 'remove old rules';

export function inlineRuleSteps<A extends Args & Holder<Written>, Written, Rule>(
  rules: InlineRules<Written, Rule>,
): Ec2Step<A>[] {
  const on = [...DIRECTIONS];
  const onCreate = rules.builtIn !== undefined;
  const listed = (holder: Holder<Written>, direction: Direction, id: string): Rule[] =>
    rules.rulesIn(holder[direction] ?? [], id);

  /** The wanted rules that `holder` lacks, or has otherwise. */
  const missingFrom = (holder: Holder<Written>, { id, to }: Changing<A>, direction: Direction): Rule[] => {
    const held = new Set(listed(holder, direction, id).map(canonical));
    return listed(to, direction, id).filter((rule) => !held.has(canonical(rule)));
  };
  const outgoing = ({ id, from, to, fresh }: Changing<A>, direction: Direction): Map<string, Rule> => {
    const old = [...listed(from, direction, id), ...((fresh && rules.builtIn?.[direction]) || [])];
    const byKey = new Map(old.map((rule) => [rules.keyOf(rule), rule]));
    for (const rule of listed(to, direction, id)) byKey.delete(rules.keyOf(rule));
    return byKey;
  };
  const unless = (isPending: (direction: Direction) => boolean, backTo: string): Verdict =>
    DIRECTIONS.some(isPending) ? { state: 'waiting', code: 'RulesPending', backTo } : { state: 'done' };

  return [
    {
      name: ADD,
      on,
      mayFollowCreate: true,
      async act(ec2, member) {
        for (const direction of DIRECTIONS) {
          for (const rule of missingFrom(member.from, member, direction))
            await rules.put(ec2, member.id, direction, rule);
        }
      },
    },
    {
      name: 'wait for the new rules',
      on,
      until: (seen, member) =>
        unless((direction) => {
          const unseen = new Set(missingFrom(seen.args, member, direction).map(rules.keyOf));
          return missingFrom(member.from, member, direction).some((rule) => unseen.has(rules.keyOf(rule)));
        }, ADD),
    },
    {
      name: REMOVE,
      on,
      onCreate,
      mayFollowCreate: true,
      async act(ec2, member) {
        for (const direction of DIRECTIONS) {
          for (const rule of outgoing(member, direction).values()) await rules.drop(ec2, member.id, direction, rule);
        }
      },
    },
    {
      // A removal that found nothing may have been ahead of the rule that it was meant for.
      name: 'wait for the old rules to go',
      on,
      onCreate,
      until: (seen, member) =>
        unless((direction) => {
          const old = outgoing(member, direction);
          return listed(seen.args, direction, member.id).some((rule) => old.has(rules.keyOf(rule)));
        }, REMOVE),
    },
  ];
}
