import {
  CreatePlacementGroupCommand,
  DeletePlacementGroupCommand,
  DescribePlacementGroupsCommand,
  type Filter,
} from '@aws-sdk/client-ec2';
import type { Observation } from '../../schema.js';
import { waitUntilReady } from '../../steps.js';
import type { Ec2 } from '../client/ec2.js';
import { exactly, tagsFrom } from '../client/filters.js';
import { NOT_FOUND, notShown } from '../errors.js';
import { describeInstances } from '../instance/read.js';
import type { Ec2Kind } from '../kind.js';
import { describedBy, required, tagged, writeTags } from '../shared/calls.js';
import { type PlacementGroupArgs, placementGroupSchema, STRATEGIES } from './schema.js';

const STATUSES = { pending: 'pending', available: 'ready', deleting: 'deleting', deleted: 'gone' } as const;

async function search(ec2: Ec2, Filters?: Filter[], GroupIds?: string[]): Promise<Observation<PlacementGroupArgs>[]> {
  const { PlacementGroups = [] } = await ec2.send(new DescribePlacementGroupsCommand({ Filters, GroupIds }));
  return PlacementGroups.map((found) => {
    const layout = { partition_count: found.PartitionCount, spread_level: found.SpreadLevel };
    return {
      id: found.GroupId ?? '',
      status: STATUSES[found.State ?? 'pending'],
      code: found.State,
      args: { ...layout, name: found.GroupName, strategy: STRATEGIES.find((known) => known === found.Strategy) },
      attributes: {
        ...layout,
        id: found.GroupName,
        placement_group_id: found.GroupId,
        arn: ec2.arn(`placement-group/${found.GroupName}`),
      },
      tags: tagsFrom(found.Tags),
    };
  });
}

/** There is no filter on IDs, but one call lists all the groups that a region can hold. */
const described = describedBy(undefined, NOT_FOUND.placementGroup, search);

export const placementGroupKind: Ec2Kind<PlacementGroupArgs> = {
  ...placementGroupSchema,
  resourceType: 'placement-group',
  ...described,

  async create(ec2, { args, ownerTags }) {
    const { PlacementGroup } = await ec2.send(
      new CreatePlacementGroupCommand({
        GroupName: args.name,
        Strategy: args.strategy,
        PartitionCount: args.partition_count,
        SpreadLevel: args.spread_level,
        TagSpecifications: [tagged(ownerTags, 'placement-group', args.tags)],
      }),
    );
    return [{ id: required(PlacementGroup?.GroupId, 'placement group ID') }];
  },
  async locate(ec2, given) {
    const seen = (await search(ec2)).find(
      ({ id, args, status }) => status !== 'gone' && (id === given || args.name === given),
    );
    return seen && { seen };
  },

  rivals: async (ec2, args) => (await search(ec2, exactly({ 'group-name': args.name }))).map(({ id }) => id),

  steps: [waitUntilReady(), writeTags()],

  async remove(ec2, member) {
    // EC2 deletes only by name, and the name may since have passed to someone else's group.
    const [ours] = await described.read(ec2, [member]);
    if (!ours?.args.name) throw notShown(member.id);
    if (ours.status === 'gone') return 'gone';
    await ec2.send(new DeletePlacementGroupCommand({ GroupName: ours.args.name }));
    return 'gone';
  },
  async blockers(ec2, { args }) {
    const placed = await describeInstances(ec2, exactly({ 'placement-group-name': args.name }));
    return placed.filter(({ State }) => State?.Name !== 'terminated').map(({ InstanceId }) => `instance ${InstanceId}`);
  },
};
