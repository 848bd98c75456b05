import {
  CreateNatGatewayCommand,
  DeleteNatGatewayCommand,
  DescribeNatGatewaysCommand,
  type NatGateway,
  type NatGatewayState,
} from '@aws-sdk/client-ec2';
import type { Observation } from '../../schema.js';
import { waitUntilReady } from '../../steps.js';
import { tagsFrom } from '../client/filters.js';
import { NOT_FOUND } from '../errors.js';
import type { Ec2Kind } from '../kind.js';
import { describedBy, required, tagged, writeTags } from '../shared/calls.js';
import type { NatGatewayArgs } from './schema.js';
import { natGatewaySchema } from './schema.js';

const STATUS: Record<NatGatewayState, Observation['status']> = {
  pending: 'pending',
  available: 'ready',
  failed: 'failed',
  deleting: 'deleting',
  deleted: 'gone',
};

function observe(found: NatGateway): Observation<NatGatewayArgs> {
  const { NatGatewayId = '', State = 'pending', NatGatewayAddresses = [] } = found;
  const address = NatGatewayAddresses.find(({ IsPrimary }) => IsPrimary) ?? NatGatewayAddresses[0];
  return {
    id: NatGatewayId,
    status: STATUS[State],
    code: found.FailureCode || State,
    message: found.FailureMessage,
    args: {
      subnet_id: found.SubnetId,
      connectivity_type: found.ConnectivityType,
      allocation_id: address?.AllocationId,
      private_ip: address?.PrivateIp,
    },
    attributes: {
      vpc_id: found.VpcId,
      network_interface_id: address?.NetworkInterfaceId,
      private_ip: address?.PrivateIp,
      public_ip: address?.PublicIp ?? '',
      association_id: address?.AssociationId ?? '',
    },
    tags: tagsFrom(found.Tags),
  };
}

const described = describedBy<NatGatewayArgs>(
  'nat-gateway-id',
  NOT_FOUND.natGateway,
  async (ec2, Filter, NatGatewayIds) => {
    const gateways = await ec2.list(
      (NextToken) => new DescribeNatGatewaysCommand({ Filter, NatGatewayIds, NextToken }),
      (page) => page.NatGateways,
    );
    return gateways.map(observe);
  },
);

export const natGatewayKind: Ec2Kind<NatGatewayArgs> = {
  ...natGatewaySchema,
  resourceType: 'natgateway',
  ...described,

  async create(ec2, { key, args, ownerTags }) {
    const { NatGateway } = await ec2.send(
      new CreateNatGatewayCommand({
        SubnetId: args.subnet_id,
        ConnectivityType: args.connectivity_type,
        AllocationId: args.allocation_id,
        PrivateIpAddress: args.private_ip,
        ClientToken: key,
        TagSpecifications: [tagged(ownerTags, 'natgateway', args.tags)],
      }),
    );
    return [{ id: required(NatGateway?.NatGatewayId, 'NAT gateway ID') }];
  },

  steps: [waitUntilReady(), writeTags()],

  async remove(ec2, member) {
    // A failed one holds nothing, and stays listed as failed for about an hour whether or not it is deleted.
    const [seen] = await described.read(ec2, [member]);
    if (seen?.status === 'failed' || seen?.status === 'gone') return 'gone';
    await ec2.send(new DeleteNatGatewayCommand({ NatGatewayId: member.id }));
    return 'going';
  },
};
