import {
  AssociateRouteTableCommand,
  DisassociateRouteTableCommand,
  ReplaceRouteTableAssociationCommand,
  type RouteTable,
  type RouteTableAssociation,
} from '@aws-sdk/client-ec2';
import { ProblemError } from '../../errors.js';
import type { Ec2 } from '../client/ec2.js';
import { byIds } from '../client/filters.js';
import { readOmitted } from '../client/listing.js';
import { NOT_FOUND, notShown } from '../errors.js';
import type { Ec2Kind } from '../kind.js';
import { describeRouteTables, ROUTE_TABLES } from '../shared/routing.js';
import { waitUntilShown } from '../shared/visibility.js';
import type { RouteTableAssociationArgs } from './schema.js';
import { routeTableAssociationSchema } from './schema.js';

/** EC2 gives an association a new ID whenever its table changes, so the record knows it by its subnet. */
function idOf({ subnet_id }: RouteTableAssociationArgs): string {
  return `${subnet_id}_route-table`;
}

function bySubnet(tables: RouteTable[]): Map<string, RouteTableAssociation> {
  const associations = tables
    .flatMap(({ Associations = [] }) => Associations)
    .filter(({ AssociationState }) => !AssociationState?.State?.startsWith('disassociat'));
  return new Map(associations.map((association) => [association.SubnetId ?? '', association]));
}

/** Where a subnet seems to have no table, the one that it should have is asked for by ID. */
async function associationsBySubnet(
  ec2: Ec2,
  wanted: RouteTableAssociationArgs[],
): Promise<Map<string, RouteTableAssociation>> {
  const subnetIds = wanted.map(({ subnet_id }) => subnet_id);
  const tables = await byIds('association.subnet-id', subnetIds, (filters) => describeRouteTables(ec2, filters));
  const listed = bySubnet(tables);
  const expected = wanted.filter(({ subnet_id }) => !listed.has(subnet_id)).map((args) => args.route_table_id);
  return bySubnet([...(await readOmitted(ec2, ROUTE_TABLES, tables, expected)), ...tables]);
}

async function associationOf(ec2: Ec2, args: RouteTableAssociationArgs): Promise<RouteTableAssociation | undefined> {
  return (await associationsBySubnet(ec2, [args])).get(args.subnet_id);
}

export const routeTableAssociationKind: Ec2Kind<RouteTableAssociationArgs> = {
  ...routeTableAssociationSchema,

  async checkVacant(ec2, args) {
    const found = await associationOf(ec2, args);
    if (!found) return {};
    const message = `${args.subnet_id} already uses ${found.RouteTableId} (${found.RouteTableAssociationId})`;
    throw new ProblemError('conflict', 'Resource.AlreadyAssociated', message);
  },
  async create(ec2, { args }) {
    await ec2.send(new AssociateRouteTableCommand({ SubnetId: args.subnet_id, RouteTableId: args.route_table_id }));
    return [{ id: idOf(args) }];
  },
  async find(ec2, { args }) {
    if (!args.subnet_id) return [];
    const found = await associationOf(ec2, args);
    return found?.RouteTableId === args.route_table_id ? [{ id: idOf(args), status: 'ready' }] : [];
  },

  async read(ec2, members) {
    const associations = await associationsBySubnet(
      ec2,
      members.map(({ args }) => args),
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
        const AssociationId = (await associationOf(ec2, to))?.RouteTableAssociationId;
        if (!AssociationId) throw notShown(id);
        // Sent even if the table reads as right. If that read is stale, so is the ID, and EC2 says so.
        await ec2.send(new ReplaceRouteTableAssociationCommand({ AssociationId, RouteTableId: to.route_table_id }));
      },
    },
    waitUntilShown(['route_table_id']),
  ],

  notFound: NOT_FOUND.association,
  async remove(ec2, { id, args, attributes }) {
    // An association with another table is someone else's.
    const found = await associationOf(ec2, args);
    const AssociationId = found?.RouteTableId === args.route_table_id ? found.RouteTableAssociationId : attributes.id;
    if (typeof AssociationId !== 'string') throw notShown(id);
    await ec2.send(new DisassociateRouteTableCommand({ AssociationId }));
    return 'gone';
  },
};
