import { z } from 'zod';
import { integer, matching, oneOf, tagMap } from '../../../language/fields.js';
import { claim, needs } from '../../schema.js';
import type { Ec2Schema } from '../kind.js';
import { TAG_ACTIONS } from '../shared/permissions.js';

export const STRATEGIES = ['cluster', 'partition', 'spread'] as const;

const schema = z.object({
  name: matching(/^[ -~]{1,255}$/, 'a name of at most 255 ASCII characters').describe('Unique in the region.'),
  strategy: oneOf(...STRATEGIES).describe('How its instances are placed.'),
  partition_count: integer(1, 7).optional().describe('For `partition`. Left unset, 2.'),
  spread_level: oneOf('host', 'rack').optional().describe('For `spread`. Left unset, `rack`.'),
  tags: tagMap(),
});

export type PlacementGroupArgs = z.output<typeof schema>;

export const placementGroupSchema: Ec2Schema<PlacementGroupArgs> = {
  type: 'aws_placement_group',
  summary: 'A group that places instances close together or apart.',
  schema,
  attributes: {
    id: 'Its name.',
    placement_group_id: 'The placement group ID.',
    arn: 'Its ARN.',
    partition_count: 'Its number of partitions, if it has any.',
    spread_level: 'What it spreads instances over, if it does.',
  },
  terraform: { zeroed: ['partition_count', 'spread_level'] },
  permissions: ['CreatePlacementGroup', 'DeletePlacementGroup', ...TAG_ACTIONS],
  importId: ({ args }) => String(args.name),
  inId: ['name'],
  ifUnanswered: 'find-then-resend',
  updatable: ['tags'],
  // Instances name it, and it cannot go before they have.
  aliases: ['id'],
  check: ({ strategy }, isSet) => {
    const onlyFor = (name: string, wanted: string) =>
      needs(!isSet(name) || (strategy ?? wanted) === wanted, name, `needs strategy: ${wanted}`);
    return [...onlyFor('partition_count', 'partition'), ...onlyFor('spread_level', 'spread')];
  },
  predict: (args) => ({ id: args.name }),
  claims: (args) => claim('placement group', args.name),
};
