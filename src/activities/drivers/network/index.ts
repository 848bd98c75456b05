import type { Driver } from '../../driver.js';
import { cidrReservationDriver } from './cidr-reservation.js';
import { eipDriver } from './eip.js';
import { eipAssociationDriver } from './eip-association.js';
import { internetGatewayDriver } from './internet-gateway.js';
import { natGatewayDriver } from './nat-gateway.js';
import { routeDriver } from './route.js';
import { routeTableDriver } from './route-table.js';
import { routeTableAssociationDriver } from './route-table-association.js';
import { subnetDriver } from './subnet.js';
import { vpcDriver } from './vpc.js';

export const NETWORK_DRIVERS: readonly Driver[] = [
  vpcDriver,
  subnetDriver,
  cidrReservationDriver,
  internetGatewayDriver,
  routeTableDriver,
  routeDriver,
  routeTableAssociationDriver,
  eipDriver,
  eipAssociationDriver,
  natGatewayDriver,
];
