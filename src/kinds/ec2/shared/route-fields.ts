// Where a route leads, whether it is inline or a resource of its own.
import { z } from 'zod';
import { id } from '../../../language/fields.js';

export const routeTarget = z.object({
  gateway_id: id('igw').optional().describe('An internet gateway to send the traffic to.'),
  nat_gateway_id: id('nat').optional().describe('A NAT gateway to send the traffic to.'),
  network_interface_id: id('eni').optional().describe('A network interface to send the traffic to.'),
});

export type RouteTarget = z.output<typeof routeTarget>;

export const ROUTE_TARGETS: [keyof RouteTarget, ...(keyof RouteTarget)[]] = [
  'gateway_id',
  'nat_gateway_id',
  'network_interface_id',
];
