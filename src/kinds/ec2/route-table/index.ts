import {
  CreateRouteCommand,
  CreateRouteTableCommand,
  DeleteRouteCommand,
  DeleteRouteTableCommand,
  ReplaceRouteCommand,
  type RouteTable,
} from '@aws-sdk/client-ec2';
import { asSet } from '../../../language/fields.js';
import { equal } from '../../../model/json.js';
import { tolerating } from '../../errors.js';
import type { Changing } from '../../kind.js';
import { doneIf } from '../../steps.js';
import type { Ec2 } from '../client/ec2.js';
import { exactly, tagsFrom } from '../client/filters.js';
import { NOT_FOUND } from '../errors.js';
import type { Ec2Kind } from '../kind.js';
import { describedBy, required, tagged, writeTags } from '../shared/calls.js';
import { describeRouteTables, routeRequest, targetOf } from '../shared/routing.js';
import type { InlineRoute, RouteTableArgs } from './schema.js';
import { routeTableSchema } from './schema.js';

/** A route that a stack cannot express is left out, and so left alone: an undo could not put it back. */
function inlineRoutesOf({ Routes = [] }: RouteTable): InlineRoute[] {
  return asSet(
    Routes.flatMap((route) => {
      const [cidr_block, target] = [route.DestinationCidrBlock, targetOf(route)];
      return cidr_block && Object.keys(target).length > 0 ? [{ cidr_block, ...target }] : [];
    }),
  );
}

function notIn(others: InlineRoute[], routes: InlineRoute[]): InlineRoute[] {
  return routes.filter((route) => !others.some((other) => equal(route, other)));
}

function routeChanges({ from, to }: Changing<RouteTableArgs>): { put: InlineRoute[]; dropped: string[] } {
  const [old, wanted] = [from.route ?? [], to.route ?? []];
  const destinations = new Set(wanted.map(({ cidr_block }) => cidr_block));
  return {
    put: notIn(old, wanted),
    dropped: old.map(({ cidr_block }) => cidr_block).filter((destination) => !destinations.has(destination)),
  };
}

async function setRoutes(ec2: Ec2, member: Changing<RouteTableArgs>): Promise<void> {
  const { put, dropped } = routeChanges(member);
  for (const route of put) {
    const request = routeRequest(member.id, route.cidr_block, route);
    const made = await tolerating(/^RouteAlreadyExists$/, ec2.send(new CreateRouteCommand(request)));
    if (!made) await ec2.send(new ReplaceRouteCommand(request));
  }
  for (const DestinationCidrBlock of dropped) {
    await tolerating(
      NOT_FOUND.route,
      ec2.send(new DeleteRouteCommand({ RouteTableId: member.id, DestinationCidrBlock })),
    );
  }
}

export const routeTableKind: Ec2Kind<RouteTableArgs> = {
  ...routeTableSchema,
  resourceType: 'route-table',
  ...describedBy<RouteTableArgs>('route-table-id', NOT_FOUND.routeTable, async (ec2, filters, ids) =>
    (await describeRouteTables(ec2, filters, ids)).map((found) => ({
      id: found.RouteTableId ?? '',
      status: 'ready',
      args: { vpc_id: found.VpcId, route: inlineRoutesOf(found) },
      attributes: { arn: ec2.arn(`route-table/${found.RouteTableId}`), owner_id: found.OwnerId },
      tags: tagsFrom(found.Tags),
    })),
  ),

  asCreated: (args) => (args.route ? { ...args, route: [] } : args),
  async create(ec2, { key, args, ownerTags }) {
    const { RouteTable } = await ec2.send(
      new CreateRouteTableCommand({
        VpcId: args.vpc_id,
        ClientToken: key,
        TagSpecifications: [tagged(ownerTags, 'route-table', args.tags)],
      }),
    );
    return [{ id: required(RouteTable?.RouteTableId, 'route table ID') }];
  },

  steps: [
    { name: 'set routes', on: ['route'], mayFollowCreate: true, act: setRoutes },
    {
      name: 'wait until ready',
      on: ['route'],
      onCreate: true,
      until(seen, member) {
        const { put, dropped } = routeChanges(member);
        const shown = seen.args.route ?? [];
        return doneIf(notIn(shown, put).length === 0 && !shown.some(({ cidr_block }) => dropped.includes(cidr_block)), {
          status: 'pending',
          message: 'EC2 does not show the new routes yet',
        });
      },
    },
    writeTags(),
  ],

  async remove(ec2, { id }) {
    await ec2.send(new DeleteRouteTableCommand({ RouteTableId: id }));
    return 'gone';
  },
  async blockers(ec2, { id }) {
    const [table] = await describeRouteTables(ec2, exactly({ 'route-table-id': id }));
    return (table?.Associations ?? []).map(
      ({ RouteTableAssociationId, SubnetId, GatewayId }) =>
        `association ${RouteTableAssociationId} (${SubnetId ?? GatewayId ?? 'main table'})`,
    );
  },
};
