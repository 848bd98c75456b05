import {
  AssociateRouteTableCommand,
  DisassociateRouteTableCommand,
  ReplaceRouteTableAssociationCommand,
  type RouteTableAssociation,
} from '@aws-sdk/client-ec2';
import {
  type RouteTableAssociationArgs,
  routeTableAssociation,
} from '../../../resources/network/route-table-association.js';
import type { Ec2 } from '../../aws/ec2.js';
import { notShown, ProblemError } from '../../aws/errors.js';
import { byIds } from '../../aws/filters.js';
import type { Driver } from '../../driver.js';
import { describeRouteTables } from './routing.js';
import { waitUntilShown } from './visibility.js';

/** EC2 gives an association a new ID whenever its table changes, so the record knows it by its subnet. */
function idOf({ subnet_id }: RouteTableAssociationArgs): string {
  return `${subnet_id}_route-table`;
}

async function associationsBySubnet(ec2: Ec2, subnetIds: string[]): Promise<Map<string, RouteTableAssociation>> {
  const tables = await byIds('association.subnet-id', subnetIds, (filters) => describeRouteTables(ec2, filters));
  const associations = tables
    .flatMap(({ Associations = [] }) => Associations)
    .filter(({ AssociationState }) => !AssociationState?.State?.startsWith('disassociat'));
  return new Map(associations.map((association) => [association.SubnetId ?? '', association]));
}

async function associationOf(ec2: Ec2, subnetId: string): Promise<RouteTableAssociation | undefined> {
  return (await associationsBySubnet(ec2, [subnetId])).get(subnetId);
}

export const routeTableAssociationDriver: Driver<RouteTableAssociationArgs> = {
  kind: routeTableAssociation,

  async survey(ec2, { subnet_id }) {
    const found = await associationOf(ec2, subnet_id);
    if (!found) return {};
    const message = `${subnet_id} already uses ${found.RouteTableId} (${found.RouteTableAssociationId})`;
    throw new ProblemError('conflict', 'Resource.AlreadyAssociated', message);
  },
  async create(ec2, { args }) {
    await ec2.send(new AssociateRouteTableCommand({ SubnetId: args.subnet_id, RouteTableId: args.route_table_id }));
    return [{ id: idOf(args) }];
  },
  async find(ec2, { args }) {
    if (!args.subnet_id) return [];
    const found = await associationOf(ec2, args.subnet_id);
    return found?.RouteTableId === args.route_table_id ? [{ id: idOf(args), status: 'ready' }] : [];
  },

  async read(ec2, members) {
    const associations = await associationsBySubnet(
      ec2,
      members.map(({ args }) => args.subnet_id),
    );
    return members.flatMap(({ id, args }) => {
      const found = associations.get(args.subnet_id);
      if (!found) return [];
      const attributes = { id: found.RouteTableAssociationId };
      return [{ id, status: 'ready', args: { route_table_id: found.RouteTableId }, attributes }];
    });
  },

  steps: [
    {
      name: 'change the table',
      on: ['route_table_id'],
      async act(ec2, { id, to }) {
        const AssociationId = (await associationOf(ec2, to.subnet_id))?.RouteTableAssociationId;
        if (!AssociationId) throw notShown(id);
        // Sent even if the table reads as right. If that read is stale, so is the ID, and EC2 says so.
        await ec2.send(new ReplaceRouteTableAssociationCommand({ AssociationId, RouteTableId: to.route_table_id }));
      },
    },
    waitUntilShown(['route_table_id']),
  ],

  async remove(ec2, { id, args, attributes }) {
    // An association with another table is someone else's.
    const found = await associationOf(ec2, args.subnet_id);
    const AssociationId = found?.RouteTableId === args.route_table_id ? found.RouteTableAssociationId : attributes.id;
    if (typeof AssociationId !== 'string') throw notShown(id);
    await ec2.send(new DisassociateRouteTableCommand({ AssociationId }));
    return 'gone';
  },
};
