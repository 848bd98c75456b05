import {
  CreatePlacementGroupCommand,
  DeletePlacementGroupCommand,
  DescribePlacementGroupsCommand,
  type Filter,
} from '@aws-sdk/client-ec2';
import { type PlacementGroupArgs, placementGroup, STRATEGIES } from '../../../resources/compute/placement-group.js';
import type { Observation } from '../../../resources/kind.js';
import type { Ec2 } from '../../aws/ec2.js';
import { NOT_FOUND, notShown } from '../../aws/errors.js';
import { exactly, tagsFrom } from '../../aws/filters.js';
import type { Driver } from '../../driver.js';
import { describedBy, required, waitUntilReady, writeTags } from '../common.js';
import { describeInstances } from './instance/read.js';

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

export const placementGroupDriver: Driver<PlacementGroupArgs> = {
  kind: placementGroup,
  resourceType: 'placement-group',
  ...described,

  async create(ec2, { args, tagged }) {
    const { PlacementGroup } = await ec2.send(
      new CreatePlacementGroupCommand({
        GroupName: args.name,
        Strategy: args.strategy,
        PartitionCount: args.partition_count,
        SpreadLevel: args.spread_level,
        TagSpecifications: [tagged('placement-group', args.tags)],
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
