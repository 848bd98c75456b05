import {
  DeleteNatGatewayCommand,
  DeleteSubnetCidrReservationCommand,
  DescribeAddressesCommand,
  DisassociateAddressCommand,
  ReleaseAddressCommand,
} from '@aws-sdk/client-ec2';
import { expect } from 'vitest';
import { NETWORK, nodes } from '../../support/stacks.js';
import { eventually } from '../../support/world.js';
import { tagChange } from './common.js';
import { GATEWAY, OTHER_SUBNET, other } from './routing.js';

export const OTHER_NODE = { 'aws_instance.other': nodes({ tags: { Name: 'other' } })['aws_instance.node'] };
const OTHER_ADDRESS = { 'aws_eip.other': { tags: { Name: 'other' } } };

const disassociate = (ec2, { addresses }) =>
  ec2.send(new DisassociateAddressCommand({ AssociationId: addresses[0].associationId }));
const heldByNode = ({ addresses, instances }) => expect(addresses).toMatchObject([{ instanceId: instances[0].id }]);

/** A change that gives the address to another instance. */
function move(to) {
  return {
    base: OTHER_NODE,
    to,
    how: 'update',
    inventory: ({ addresses, instances }) => expect(addresses).toMatchObject([{ instanceId: other(instances) }]),
  };
}

const reservation = {
  type: 'aws_ec2_subnet_cidr_reservation',
  base: NETWORK,
  args: { subnet_id: '${aws_subnet.main.id}', cidr_block: '10.0.1.16/28', reservation_type: 'prefix' },
  inventory: { cidrReservations: [{ cidrBlock: '10.0.1.16/28', reservationType: 'prefix' }] },
  deleteOutside: (ec2, { cidrReservations: [{ id }] }) =>
    ec2.send(new DeleteSubnetCidrReservationCommand({ SubnetCidrReservationId: id })),
  exclusive: true,
  changes: {
    subnet_id: {
      base: OTHER_SUBNET,
      to: { subnet_id: '${aws_subnet.other.id}', cidr_block: '10.0.2.16/28' },
      how: 'replace',
      inventory: ({ subnets, cidrReservations }) =>
        expect(cidrReservations).toMatchObject([{ subnetId: other(subnets) }]),
    },
    cidr_block: {
      to: { cidr_block: '10.0.1.17/27' },
      how: 'replace',
      inventory: { cidrReservations: [{ cidrBlock: '10.0.1.0/27' }] },
    },
    reservation_type: {
      to: { reservation_type: 'explicit' },
      how: 'replace',
      inventory: { cidrReservations: [{ reservationType: 'explicit' }] },
    },
    description: {
      to: { description: 'pods' },
      how: 'replace',
      inventory: { cidrReservations: [{ description: 'pods' }] },
    },
  },
};

const eip = {
  type: 'aws_eip',
  base: nodes(),
  args: { domain: 'vpc', instance: '${aws_instance.node.id}' },
  inventory: heldByNode,
  async deleteOutside(ec2, inventory) {
    await disassociate(ec2, inventory);
    await ec2.send(new ReleaseAddressCommand({ AllocationId: inventory.addresses[0].id }));
  },
  exclusive: true,
  changes: {
    domain: 'it has only one value',
    instance: [
      move({ instance: '${aws_instance.other.id}' }),
      {
        to: { instance: null },
        how: 'update',
        inventory: ({ addresses }) => expect(addresses.map(({ associationId }) => associationId)).toEqual([undefined]),
      },
    ],
    network_interface: move({
      instance: null,
      network_interface: '${aws_instance.other.primary_network_interface_id}',
    }),
    tags: tagChange('addresses'),
  },
};

const association = {
  type: 'aws_eip_association',
  base: { ...nodes(), 'aws_eip.main': {} },
  args: { allocation_id: '${aws_eip.main.id}', instance_id: '${aws_instance.node.id}' },
  inventory: heldByNode,
  deleteOutside: disassociate,
  exclusive: true,
  changes: {
    allocation_id: {
      base: OTHER_ADDRESS,
      to: { allocation_id: '${aws_eip.other.allocation_id}' },
      how: 'replace',
      inventory: ({ addresses }) =>
        expect(addresses.filter(({ instanceId }) => instanceId)).toMatchObject([{ id: other(addresses) }]),
    },
    instance_id: move({ instance_id: '${aws_instance.other.id}' }),
    network_interface_id: move({
      instance_id: null,
      network_interface_id: '${aws_instance.other.primary_network_interface_id}',
    }),
  },
};

const natGateway = {
  type: 'aws_nat_gateway',
  base: { ...NETWORK, ...GATEWAY, 'aws_eip.main': { depends_on: ['aws_internet_gateway.main'] } },
  args: { subnet_id: '${aws_subnet.main.id}', allocation_id: '${aws_eip.main.id}' },
  inventory: ({ natGateways, addresses }) =>
    expect(natGateways).toMatchObject([{ state: 'available', allocationId: addresses[0].id }]),
  async deleteOutside(ec2, { natGateways }) {
    await ec2.send(new DeleteNatGatewayCommand({ NatGatewayId: natGateways[0].id }));
    await eventually(async () => {
      const { Addresses } = await ec2.send(new DescribeAddressesCommand({}));
      expect(Addresses[0].AssociationId).toBeUndefined();
    });
  },
  exclusive: true,
  changes: {
    subnet_id: {
      base: OTHER_SUBNET,
      to: { subnet_id: '${aws_subnet.other.id}' },
      how: 'replace',
      inventory: ({ subnets, natGateways }) => expect(natGateways).toMatchObject([{ subnetId: other(subnets) }]),
    },
    connectivity_type: {
      to: { connectivity_type: 'private', allocation_id: null },
      how: 'replace',
      inventory: { natGateways: [{ connectivityType: 'private' }] },
    },
    allocation_id: {
      base: OTHER_ADDRESS,
      to: { allocation_id: '${aws_eip.other.id}' },
      how: 'replace',
      inventory: ({ addresses, natGateways }) =>
        expect(natGateways).toMatchObject([{ allocationId: other(addresses) }]),
    },
    private_ip: {
      to: { private_ip: '10.0.1.77' },
      how: 'replace',
      inventory: { natGateways: [{ state: 'available', privateIp: '10.0.1.77' }] },
    },
    tags: tagChange('natGateways'),
  },
};

export const addressCases = [reservation, eip, association, natGateway];
