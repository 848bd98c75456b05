import { z } from 'zod';
import { unique } from '../../model/lists.js';
import { asSet, block, cidr, id, repeated, tagMap } from '../fields.js';
import type { Kind } from '../kind.js';
import { ROUTE_TARGETS, routeTarget } from './route-target.js';

const inlineRoute = block({ cidr_block: cidr(4).describe('The destination.'), ...routeTarget.shape }).refine(
  (route) => ROUTE_TARGETS.filter((name) => route[name] !== undefined).length === 1,
  `set exactly one of ${ROUTE_TARGETS.join(', ')}`,
);

const schema = z.object({
  vpc_id: id('vpc').describe('The VPC that it is in.'),
  route: repeated(inlineRoute)
    .overwrite(asSet)
    .refine(
      (routes) => unique(routes.map(({ cidr_block }) => cidr_block)).length === routes.length,
      'has two routes with the same cidr_block',
    )
    .optional()
    .describe(
      'Its routes. Any other IPv4 route to one of these kinds of target is deleted, and `[]` deletes them all. ' +
        'Left unset, its routes are left alone, as `aws_route` needs.',
    ),
  tags: tagMap(),
});

export type InlineRoute = z.output<typeof inlineRoute>;
export type RouteTableArgs = z.output<typeof schema>;

export const routeTable: Kind<RouteTableArgs> = {
  type: 'aws_route_table',
  summary: 'A route table of a VPC.',
  schema,
  attributes: { id: 'The route table ID.', arn: 'Its ARN.', owner_id: 'The account that owns it.' },
  createAction: 'CreateRouteTable',
  repeatGuard: 'token',
  updatable: ['route', 'tags'],
  keptWhenUnset: ['route'],
  looseReferences: ['route'],
};
