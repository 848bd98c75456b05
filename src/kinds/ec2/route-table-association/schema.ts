import { z } from 'zod';
import { id } from '../../../language/fields.js';
import { claim } from '../../schema.js';
import type { Ec2Schema } from '../kind.js';

const schema = z.object({
  subnet_id: id('subnet').describe('The subnet, which must not be associated with a table yet.'),
  route_table_id: id('rtb').describe("The table that it uses instead of the VPC's main one."),
});

export type RouteTableAssociationArgs = z.output<typeof schema>;

export const routeTableAssociationSchema: Ec2Schema<RouteTableAssociationArgs> = {
  type: 'aws_route_table_association',
  summary: "A subnet's choice of route table.",
  schema,
  attributes: { id: 'The association ID, which changes with the table.' },
  terraform: { lacks: [['the gateway would not use the table', { gateway_id: '' }]] },
  permissions: ['AssociateRouteTable', 'ReplaceRouteTableAssociation', 'DisassociateRouteTable'],
  importId: ({ args }) => `${args.subnet_id}/${args.route_table_id}`,
  livesIn: ['subnet_id', 'route_table_id'],
  inId: ['subnet_id'],
  ifUnanswered: 'find-then-resend',
  updatable: ['route_table_id'],
  claims: (args) => claim('route table association', args.subnet_id),
  updateEffects: (paths) => ({ effects: [], changing: paths.length > 0 ? ['id'] : [] }),
};
