import {
  CreateSubnetCommand,
  DeleteSubnetCommand,
  DescribeSubnetsCommand,
  type Filter,
  ModifySubnetAttributeCommand,
  type Subnet,
} from '@aws-sdk/client-ec2';
import { cidrsOverlap } from '../../../language/cidr.js';
import { waitUntilReady } from '../../steps.js';
import type { Ec2 } from '../client/ec2.js';
import { exactly, tagsFrom } from '../client/filters.js';
import { NOT_FOUND } from '../errors.js';
import type { Ec2Kind } from '../kind.js';
import { describedBy, interfacesMatching, required, tagged, writeTags } from '../shared/calls.js';
import type { SubnetArgs } from './schema.js';
import { subnetSchema } from './schema.js';

export function describeSubnets(ec2: Ec2, Filters: Filter[], SubnetIds?: string[]): Promise<Subnet[]> {
  return ec2.list(
    (NextToken) => new DescribeSubnetsCommand({ Filters, SubnetIds, NextToken }),
    (page) => page.Subnets,
  );
}

export const subnetKind: Ec2Kind<SubnetArgs> = {
  ...subnetSchema,
  resourceType: 'subnet',
  ...describedBy<SubnetArgs>('subnet-id', NOT_FOUND.subnet, async (ec2, filters, ids) =>
    (await describeSubnets(ec2, filters, ids)).map((found) => {
      const zone = { availability_zone: found.AvailabilityZone, availability_zone_id: found.AvailabilityZoneId };
      return {
        id: found.SubnetId ?? '',
        status: found.State === 'available' ? 'ready' : found.State?.startsWith('failed') ? 'failed' : 'pending',
        code: found.State,
        args: {
          ...zone,
          vpc_id: found.VpcId,
          cidr_block: found.CidrBlock,
          map_public_ip_on_launch: found.MapPublicIpOnLaunch,
        },
        attributes: { ...zone, arn: ec2.arn(`subnet/${found.SubnetId}`), owner_id: found.OwnerId },
        tags: tagsFrom(found.Tags),
      };
    }),
  ),

  asCreated: (args) => ({ ...args, map_public_ip_on_launch: false }),
  async create(ec2, { args, ownerTags }) {
    const { Subnet } = await ec2.send(
      new CreateSubnetCommand({
        VpcId: args.vpc_id,
        CidrBlock: args.cidr_block,
        AvailabilityZone: args.availability_zone,
        AvailabilityZoneId: args.availability_zone_id,
        TagSpecifications: [tagged(ownerTags, 'subnet', args.tags)],
      }),
    );
    return [{ id: required(Subnet?.SubnetId, 'subnet ID') }];
  },
  async rivals(ec2, args) {
    const siblings = await describeSubnets(ec2, exactly({ 'vpc-id': args.vpc_id }));
    return siblings
      .filter(({ CidrBlock = '' }) => cidrsOverlap(CidrBlock, args.cidr_block))
      .map(({ SubnetId, CidrBlock }) => `${SubnetId} (${CidrBlock})`);
  },

  steps: [
    waitUntilReady(),
    {
      name: 'set public addressing',
      on: ['map_public_ip_on_launch'],
      mayFollowCreate: true,
      async act(ec2, { id, to }) {
        await ec2.send(
          new ModifySubnetAttributeCommand({
            SubnetId: id,
            MapPublicIpOnLaunch: { Value: to.map_public_ip_on_launch },
          }),
        );
      },
    },
    writeTags(),
  ],

  async remove(ec2, { id }) {
    await ec2.send(new DeleteSubnetCommand({ SubnetId: id }));
    return 'gone';
  },
  blockers: (ec2, { id }) => interfacesMatching(ec2, exactly({ 'subnet-id': id })),
};
