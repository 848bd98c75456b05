import {
  DeleteInternetGatewayCommand,
  DeleteRouteCommand,
  DeleteRouteTableCommand,
  DetachInternetGatewayCommand,
  DisassociateRouteTableCommand,
} from '@aws-sdk/client-ec2';
import { expect } from 'vitest';
import { NETWORK, nodes, VPC } from '../../support/stacks.js';
import { tagChange } from './common.js';

const inVpc = { vpc_id: '${aws_vpc.main.id}' };

export const GATEWAY = { 'aws_internet_gateway.main': inVpc };
export const OTHER_VPC = { 'aws_vpc.other': { cidr_block: '10.0.0.0/20', tags: { Name: 'other' } } };
export const OTHER_SUBNET = { 'aws_subnet.other': { ...inVpc, cidr_block: '10.0.2.0/24', tags: { Name: 'other' } } };
const TABLE = { 'aws_route_table.main': inVpc };
const OTHER_TABLE = { 'aws_route_table.other': { ...inVpc, tags: { Name: 'other' } } };
const NAT = {
  ...NETWORK,
  'aws_nat_gateway.main': { subnet_id: '${aws_subnet.main.id}', connectivity_type: 'private' },
};

/** The ID of the one that is tagged as the other. */
export function other(things) {
  return things.find(({ tags }) => tags.Name === 'other').id;
}

const viaGateway = { gateway_id: '${aws_internet_gateway.main.id}' };
const viaNat = { nat_gateway_id: '${aws_nat_gateway.main.id}' };

/** Routes as sorted lines, each with the sort of its target. */
function linesOf({ routes }) {
  return routes.map((route) => `${route.destination} ${(route.gatewayId ?? route.natGatewayId).slice(0, 3)}`).sort();
}

const internetGateway = {
  type: 'aws_internet_gateway',
  base: VPC,
  args: inVpc,
  inventory: ({ vpcs, internetGateways }) => expect(internetGateways).toMatchObject([{ vpcId: vpcs[0].id }]),
  async deleteOutside(ec2, { internetGateways: [{ id, vpcId }] }) {
    await ec2.send(new DetachInternetGatewayCommand({ InternetGatewayId: id, VpcId: vpcId }));
    await ec2.send(new DeleteInternetGatewayCommand({ InternetGatewayId: id }));
  },
  exclusive: true,
  changes: {
    vpc_id: [
      {
        base: OTHER_VPC,
        to: { vpc_id: '${aws_vpc.other.id}' },
        how: 'replace',
        inventory: ({ vpcs, internetGateways }) => expect(internetGateways).toMatchObject([{ vpcId: other(vpcs) }]),
      },
      {
        from: { vpc_id: null },
        to: inVpc,
        how: 'update',
        inventory: { internetGateways: [{ vpcId: expect.any(String) }] },
      },
    ],
    tags: tagChange('internetGateways'),
  },
};

const routeTable = {
  type: 'aws_route_table',
  base: { ...VPC, ...GATEWAY },
  args: {
    ...inVpc,
    route: [
      { cidr_block: '192.0.2.7/24', ...viaGateway },
      { cidr_block: '0.0.0.0/0', ...viaGateway },
    ],
  },
  inventory: (inventory) => expect(linesOf(inventory)).toEqual(['0.0.0.0/0 igw', '192.0.2.0/24 igw']),
  deleteOutside: (ec2, { routeTables }) => ec2.send(new DeleteRouteTableCommand({ RouteTableId: routeTables[0].id })),
  changes: {
    vpc_id: {
      base: OTHER_VPC,
      from: { route: null },
      to: { vpc_id: '${aws_vpc.other.id}' },
      how: 'replace',
      inventory: ({ vpcs, routeTables }) => expect(routeTables).toMatchObject([{ vpcId: other(vpcs) }]),
    },
    route: [
      {
        base: NAT,
        to: {
          route: [
            { cidr_block: '0.0.0.0/0', ...viaNat },
            { cidr_block: '198.51.100.0/24', ...viaGateway },
          ],
        },
        how: 'update',
        inventory: (inventory) => expect(linesOf(inventory)).toEqual(['0.0.0.0/0 nat', '198.51.100.0/24 igw']),
      },
      { to: { route: [] }, how: 'update', inventory: { routes: [] } },
    ],
    tags: tagChange('routeTables'),
  },
};

const route = {
  type: 'aws_route',
  base: { ...VPC, ...GATEWAY, ...TABLE },
  args: { route_table_id: '${aws_route_table.main.id}', destination_cidr_block: '0.0.0.0/0', ...viaGateway },
  inventory: (inventory) => expect(linesOf(inventory)).toEqual(['0.0.0.0/0 igw']),
  deleteOutside: (ec2, { routes: [{ routeTableId, destination }] }) =>
    ec2.send(new DeleteRouteCommand({ RouteTableId: routeTableId, DestinationCidrBlock: destination })),
  exclusive: true,
  changes: {
    route_table_id: {
      base: OTHER_TABLE,
      to: { route_table_id: '${aws_route_table.other.id}' },
      how: 'replace',
      inventory: ({ routes, routeTables }) => expect(routes).toMatchObject([{ routeTableId: other(routeTables) }]),
    },
    destination_cidr_block: {
      to: { destination_cidr_block: '192.0.2.7/24' },
      how: 'replace',
      inventory: { routes: [{ destination: '192.0.2.0/24' }] },
    },
    gateway_id: 'a VPC has one internet gateway, so this changes only along with another target, as below',
    nat_gateway_id: {
      base: NAT,
      to: { gateway_id: null, ...viaNat },
      how: 'update',
      inventory: (inventory) => expect(linesOf(inventory)).toEqual(['0.0.0.0/0 nat']),
    },
    network_interface_id: {
      base: { ...NETWORK, ...nodes({ subnet_id: '${aws_subnet.main.id}' }) },
      to: { gateway_id: null, network_interface_id: '${aws_instance.node.primary_network_interface_id}' },
      how: 'update',
      inventory: ({ routes, instances }) => expect(routes).toMatchObject([{ instanceId: instances[0].id }]),
    },
  },
};

const association = {
  type: 'aws_route_table_association',
  base: { ...NETWORK, ...TABLE },
  args: { subnet_id: '${aws_subnet.main.id}', route_table_id: '${aws_route_table.main.id}' },
  inventory: ({ subnets, routeTables }) => expect(routeTables).toMatchObject([{ subnetIds: [subnets[0].id] }]),
  deleteOutside: (ec2, { routeTableAssociations: [{ id }] }) =>
    ec2.send(new DisassociateRouteTableCommand({ AssociationId: id })),
  exclusive: true,
  changes: {
    subnet_id: {
      base: OTHER_SUBNET,
      to: { subnet_id: '${aws_subnet.other.id}' },
      how: 'replace',
      inventory: ({ subnets, routeTables }) => expect(routeTables).toMatchObject([{ subnetIds: [other(subnets)] }]),
    },
    route_table_id: {
      base: OTHER_TABLE,
      to: { route_table_id: '${aws_route_table.other.id}' },
      how: 'update',
      inventory: ({ routeTables, routeTableAssociations }) =>
        expect(routeTableAssociations).toMatchObject([{ routeTableId: other(routeTables) }]),
    },
  },
};

export const routingCases = [internetGateway, routeTable, route, association];
