import {
  AttachInternetGatewayCommand,
  CreateInternetGatewayCommand,
  DeleteInternetGatewayCommand,
  DescribeInternetGatewaysCommand,
  DetachInternetGatewayCommand,
  type Filter,
} from '@aws-sdk/client-ec2';
import { tolerating } from '../../errors.js';
import type { Observation } from '../../schema.js';
import type { Ec2 } from '../client/ec2.js';
import { exactly, tagsFrom } from '../client/filters.js';
import { NOT_FOUND } from '../errors.js';
import type { Ec2Kind } from '../kind.js';
import { describedBy, interfacesMatching, required, tagged, writeTags } from '../shared/calls.js';
import { waitUntilShown } from '../shared/visibility.js';
import type { InternetGatewayArgs } from './schema.js';
import { internetGatewaySchema } from './schema.js';

async function search(
  ec2: Ec2,
  Filters: Filter[],
  InternetGatewayIds?: string[],
): Promise<Observation<InternetGatewayArgs>[]> {
  const gateways = await ec2.list(
    (NextToken) => new DescribeInternetGatewaysCommand({ Filters, InternetGatewayIds, NextToken }),
    (page) => page.InternetGateways,
  );
  return gateways.map(({ InternetGatewayId = '', Attachments, OwnerId, Tags }) => ({
    id: InternetGatewayId,
    status: 'ready',
    args: { vpc_id: Attachments?.find(({ State }) => State !== 'detached')?.VpcId ?? null },
    attributes: { arn: ec2.arn(`internet-gateway/${InternetGatewayId}`), owner_id: OwnerId },
    tags: tagsFrom(Tags),
  }));
}

const described = describedBy('internet-gateway-id', NOT_FOUND.internetGateway, search);

/** The record misses an attachment that was cut short, and a read can miss a new one, so both are asked. */
async function vpcOf(ec2: Ec2, id: string, recorded: InternetGatewayArgs): Promise<string | undefined> {
  const [seen] = await described.read(ec2, [{ id, args: recorded, attributes: {} }]);
  return seen?.args.vpc_id ?? recorded.vpc_id;
}

async function detach(ec2: Ec2, InternetGatewayId: string, VpcId: string): Promise<void> {
  await tolerating(
    /^(Gateway\.NotAttached|InvalidVpcID\.NotFound)$/,
    ec2.send(new DetachInternetGatewayCommand({ InternetGatewayId, VpcId })),
  );
}

export const internetGatewayKind: Ec2Kind<InternetGatewayArgs> = {
  ...internetGatewaySchema,
  resourceType: 'internet-gateway',
  ...described,

  asCreated: ({ tags }) => ({ tags }),
  async create(ec2, { args, ownerTags }) {
    const { InternetGateway } = await ec2.send(
      new CreateInternetGatewayCommand({ TagSpecifications: [tagged(ownerTags, 'internet-gateway', args.tags)] }),
    );
    return [{ id: required(InternetGateway?.InternetGatewayId, 'gateway ID') }];
  },

  steps: [
    {
      name: 'attach',
      on: ['vpc_id'],
      async act(ec2, { id, from, to }) {
        const current = await vpcOf(ec2, id, from);
        if (current !== undefined && current !== to.vpc_id) await detach(ec2, id, current);
        if (to.vpc_id === undefined) return;
        await tolerating(
          /^Resource\.AlreadyAssociated$/,
          ec2.send(new AttachInternetGatewayCommand({ InternetGatewayId: id, VpcId: to.vpc_id })),
        );
      },
    },
    waitUntilShown(['vpc_id']),
    writeTags(),
  ],

  async remove(ec2, { id, args }) {
    const vpcId = await vpcOf(ec2, id, args);
    if (vpcId !== undefined) await detach(ec2, id, vpcId);
    await ec2.send(new DeleteInternetGatewayCommand({ InternetGatewayId: id }));
    return 'gone';
  },
  async blockers(ec2, { id, args }) {
    const vpcId = await vpcOf(ec2, id, args);
    if (vpcId === undefined) return [];
    return interfacesMatching(ec2, [...exactly({ 'vpc-id': vpcId }), { Name: 'association.public-ip', Values: ['*'] }]);
  },
};
