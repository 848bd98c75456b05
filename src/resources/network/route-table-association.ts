import { z } from 'zod';
import { id } from '../fields.js';
import { claim, type Kind } from '../kind.js';

const schema = z.object({
  subnet_id: id('subnet').describe('The subnet, which must not be associated with a table yet.'),
  route_table_id: id('rtb').describe("The table that it uses instead of the VPC's main one."),
});

export type RouteTableAssociationArgs = z.output<typeof schema>;

export const routeTableAssociation: Kind<RouteTableAssociationArgs> = {
  type: 'aws_route_table_association',
  summary: "A subnet's choice of route table.",
  schema,
  attributes: { id: 'The association ID, which changes with the table.' },
  createAction: 'AssociateRouteTable',
  livesIn: ['subnet_id', 'route_table_id'],
  repeatGuard: 'unique',
  updatable: ['route_table_id'],
  claims: (args) => claim('route table association', args.subnet_id),
  updateEffects: (paths) => ({ effects: [], changing: paths.length > 0 ? ['id'] : [] }),
};
