import {
  CreateRouteCommand,
  DeleteRouteCommand,
  ReplaceRouteCommand,
  type Route,
  type RouteTable,
} from '@aws-sdk/client-ec2';
import { ProblemError } from '../../errors.js';
import type { Ec2 } from '../client/ec2.js';
import { readByIds } from '../client/listing.js';
import { NOT_FOUND, notShown } from '../errors.js';
import type { Ec2Kind } from '../kind.js';
import { ROUTE_TARGETS } from '../shared/route-fields.js';
import { ROUTE_TABLES, routeRequest, targetOf } from '../shared/routing.js';
import { waitUntilShown } from '../shared/visibility.js';
import type { RouteArgs } from './schema.js';
import { routeSchema } from './schema.js';

const NO_TARGET = { gateway_id: null, nat_gateway_id: null, network_interface_id: null };

function idOf(args: RouteArgs): string {
  return `${args.route_table_id}_${args.destination_cidr_block}`;
}

function tablesOf(ec2: Ec2, routes: RouteArgs[]): Promise<RouteTable[]> {
  const ids = routes.map(({ route_table_id }) => route_table_id);
  return readByIds(ec2, ROUTE_TABLES, ids);
}

/** Whichever route has this table and destination. */
function occupant(tables: RouteTable[], args: RouteArgs): Route | undefined {
  return tables
    .find(({ RouteTableId }) => RouteTableId === args.route_table_id)
    ?.Routes?.find(({ DestinationCidrBlock }) => DestinationCidrBlock === args.destination_cidr_block);
}

function hasSameTarget(found: Route, args: RouteArgs): boolean {
  const target = targetOf(found);
  return ROUTE_TARGETS.every((name) => target[name] === args[name]);
}

function requestFor(args: RouteArgs): ReturnType<typeof routeRequest> {
  return routeRequest(args.route_table_id, args.destination_cidr_block, args);
}

export const routeKind: Ec2Kind<RouteArgs> = {
  ...routeSchema,

  async checkVacant(ec2, args) {
    const tables = await tablesOf(ec2, [args]);
    if (tables.length === 0) throw notShown(args.route_table_id);
    const found = occupant(tables, args);
    if (!found) return {};
    const [target = found.GatewayId ?? 'another target'] = Object.values(targetOf(found));
    const message = `${args.route_table_id} already routes ${args.destination_cidr_block} to ${target}`;
    throw new ProblemError('conflict', 'RouteAlreadyExists', message);
  },
  async create(ec2, { args }) {
    await ec2.send(new CreateRouteCommand(requestFor(args)));
    return [{ id: idOf(args) }];
  },
  async find(ec2, { args }) {
    if (!args.route_table_id) return [];
    const found = occupant(await tablesOf(ec2, [args]), args);
    return found && hasSameTarget(found, args) ? [{ id: idOf(args), status: 'ready' }] : [];
  },

  async read(ec2, members) {
    const tables = await tablesOf(
      ec2,
      members.map(({ args }) => args),
    );
    return members.flatMap(({ id, args }) => {
      const found = occupant(tables, args);
      if (!found) return [];
      const attributes = {
        state: found.State,
        instance_id: found.InstanceId ?? '',
        instance_owner_id: found.InstanceOwnerId ?? '',
      };
      return [{ id, status: 'ready', args: { ...NO_TARGET, ...targetOf(found) }, attributes }];
    });
  },

  steps: [
    {
      name: 'change the target',
      on: ROUTE_TARGETS,
      async act(ec2, { to }) {
        await ec2.send(new ReplaceRouteCommand(requestFor(to)));
      },
    },
    waitUntilShown(ROUTE_TARGETS),
  ],

  notFound: NOT_FOUND.route,
  async remove(ec2, { id, args }) {
    // A route has no ID of its own. One that now leads elsewhere may be someone else's.
    const found = occupant(await tablesOf(ec2, [args]), args);
    if (found && !hasSameTarget(found, args)) throw notShown(`${id} with the target that it was given`);
    await ec2.send(
      new DeleteRouteCommand({ RouteTableId: args.route_table_id, DestinationCidrBlock: args.destination_cidr_block }),
    );
    return 'gone';
  },
};
