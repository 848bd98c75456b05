import type { Kind } from '../kind.js';
import { cidrReservation } from './cidr-reservation.js';
import { eip } from './eip.js';
import { eipAssociation } from './eip-association.js';
import { internetGateway } from './internet-gateway.js';
import { natGateway } from './nat-gateway.js';
import { route } from './route.js';
import { routeTable } from './route-table.js';
import { routeTableAssociation } from './route-table-association.js';
import { subnet } from './subnet.js';
import { vpc } from './vpc.js';

export const NETWORK_KINDS: readonly Kind[] = [
  vpc,
  subnet,
  cidrReservation,
  internetGateway,
  routeTable,
  route,
  routeTableAssociation,
  eip,
  eipAssociation,
  natGateway,
];
