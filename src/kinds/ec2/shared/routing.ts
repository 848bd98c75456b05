// What route tables, routes and associations share.

import { DescribeRouteTablesCommand, type Filter, type Route, type RouteTable } from '@aws-sdk/client-ec2';
import type { Ec2 } from '../client/ec2.js';
import type { Listing } from '../client/listing.js';
import { NOT_FOUND } from '../errors.js';
import type { RouteTarget } from './route-fields.js';

export function describeRouteTables(ec2: Ec2, Filters: Filter[], RouteTableIds?: string[]): Promise<RouteTable[]> {
  return ec2.list(
    (NextToken) => new DescribeRouteTablesCommand({ Filters, RouteTableIds, NextToken }),
    (page) => page.RouteTables,
  );
}

export const ROUTE_TABLES: Listing<RouteTable> = {
  idFilter: 'route-table-id',
  notFound: NOT_FOUND.routeTable,
  idOf: ({ RouteTableId }) => RouteTableId,
  describe: describeRouteTables,
};

/** Empty for a target that a stack cannot name, such as `local` or a peering connection. */
export function targetOf({ GatewayId, NatGatewayId, NetworkInterfaceId }: Route): RouteTarget {
  if (NatGatewayId) return { nat_gateway_id: NatGatewayId };
  if (NetworkInterfaceId) return { network_interface_id: NetworkInterfaceId };
  return GatewayId?.startsWith('igw-') ? { gateway_id: GatewayId } : {};
}

type RouteRequest = Pick<Route, 'DestinationCidrBlock' | 'GatewayId' | 'NatGatewayId' | 'NetworkInterfaceId'> & {
  RouteTableId: string;
};

/** The parameters of CreateRoute and of ReplaceRoute. */
export function routeRequest(RouteTableId: string, DestinationCidrBlock: string, target: RouteTarget): RouteRequest {
  return {
    RouteTableId,
    DestinationCidrBlock,
    GatewayId: target.gateway_id,
    NatGatewayId: target.nat_gateway_id,
    NetworkInterfaceId: target.network_interface_id,
  };
}
