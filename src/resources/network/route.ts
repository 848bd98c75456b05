import { z } from 'zod';
import { cidr, id } from '../fields.js';
import { claim, exactlyOneOf, type Kind } from '../kind.js';
import { ROUTE_TARGETS, routeTarget } from './route-target.js';

const schema = z.object({
  route_table_id: id('rtb').describe('The table that it is in, which must not set `route` itself.'),
  destination_cidr_block: cidr(4).describe('The destination.'),
  ...routeTarget.shape,
});

export type RouteArgs = z.output<typeof schema>;

export const route: Kind<RouteArgs> = {
  type: 'aws_route',
  summary: 'One route of a route table, with exactly one target.',
  schema,
  attributes: {
    id: 'The table ID and the destination, joined by `_`.',
    state: '`active`, or `blackhole` if its target was gone when it was last read.',
    instance_id: 'The instance that its network interface belongs to, or empty text.',
  },
  createAction: 'CreateRoute',
  livesIn: ['route_table_id'],
  repeatGuard: 'unique',
  updatable: ROUTE_TARGETS,
  looseReferences: ROUTE_TARGETS,
  followsBatches: true,
  check: (_args, isSet) => exactlyOneOf(ROUTE_TARGETS, isSet),
  inlineIn: (args) => ({ id: args.route_table_id, argument: 'route' }),
  claims: (args) => claim('route', args.route_table_id, args.destination_cidr_block),
  updateEffects: (paths) => ({ effects: [], changing: paths.length > 0 ? ['state', 'instance_id'] : [] }),
};
