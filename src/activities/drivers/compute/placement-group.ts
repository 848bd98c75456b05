import {
  CreatePlacementGroupCommand,
  DeletePlacementGroupCommand,
  DescribePlacementGroupsCommand,
  type Filter,
} from '@aws-sdk/client-ec2';
import { indexById } from '../../../model/lists.js';
import { type PlacementGroupArgs, placementGroup, STRATEGIES } from '../../../resources/compute/placement-group.js';
import type { Observation } from '../../../resources/kind.js';
import type { Ec2 } from '../../aws/ec2.js';
import { notShown } from '../../aws/errors.js';
import { exactly, tagsFrom } from '../../aws/filters.js';
import type { Driver } from '../../driver.js';
import { madeBy, required, waitUntilReady, writeTags } from '../common.js';
import { describeInstances } from './instance/read.js';

const STATUSES = { pending: 'pending', available: 'ready', deleting: 'deleting', deleted: 'gone' } as const;

async function search(ec2: Ec2, Filters?: Filter[]): Promise<Observation<PlacementGroupArgs>[]> {
  const { PlacementGroups = [] } = await ec2.send(new DescribePlacementGroupsCommand({ Filters }));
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
async function read(ec2: Ec2, members: { id: string }[]): Promise<Observation<PlacementGroupArgs>[]> {
  const wanted = indexById(members);
  return (await search(ec2)).filter(({ id }) => wanted.has(id));
}

export const placementGroupDriver: Driver<PlacementGroupArgs> = {
  kind: placementGroup,
  resourceType: 'placement-group',
  search,
  read,
  find: (ec2, attempt) => search(ec2, madeBy(attempt)),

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
    const [ours] = await read(ec2, [member]);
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
