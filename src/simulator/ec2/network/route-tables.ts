import { Ec2Error, hasDependencies, invalidValue, notModelled } from '../../protocol/errors.js';
import type { XmlFields } from '../../protocol/xml.js';
import { describe, ownerAndTags } from '../core/describe.js';
import { partFields } from '../core/filters.js';
import { DONE, type Handlers } from '../core/handler.js';
import type { Region } from '../core/region.js';
import type { Resource } from '../core/table.js';
import { findAssociation } from './associations.js';
import type { Route, RouteTable, Subnet, Vpc } from './model.js';
import { renderRoute } from './routes.js';

const ASSOCIATED = { state: 'associated' };

export function addMainRouteTable(region: Region, vpc: Vpc): void {
  const table = addRouteTable(region, region.routeTables.implicitIdentity(), vpc);
  table.associations.add({ id: region.newId('rtbassoc'), subnet: undefined });
}

function addRouteTable(region: Region, identity: Resource, vpc: Vpc): RouteTable {
  const local: Route = { destination: vpc.cidr.text, implicit: true, target: { gatewayId: 'local' } };
  const routes = new Map([[local.destination, local]]);
  return region.routeTables.add({ ...identity, vpc, routes, associations: new Set() });
}

function associate(region: Region, table: RouteTable, subnet: Subnet): string {
  if (table.vpc !== subnet.vpc) {
    throw invalidValue(`Route table ${table.id} and subnet ${subnet.id} belong to different networks`);
  }
  const association = region.visibility.created({ id: region.newId('rtbassoc'), subnet });
  table.associations.add(association);
  return association.id;
}

function render(table: RouteTable, region: Region): XmlFields {
  const { visibility } = region;
  return {
    routeTableId: table.id,
    vpcId: table.vpc.id,
    routeSet: visibility.allShown(table.routes.values()).map((route) => renderRoute(region, table, route)),
    associationSet: visibility.allShown(table.associations).map(({ id, subnet }) => ({
      routeTableAssociationId: id,
      routeTableId: table.id,
      subnetId: subnet?.id,
      main: subnet === undefined,
      associationState: ASSOCIATED,
    })),
    propagatingVgwSet: [],
    ...ownerAndTags(table, region),
  };
}

const routeField = partFields((table: RouteTable) => table.routes.values());
const associationField = partFields((table: RouteTable) => table.associations);

export const routeTableActions: Handlers = {
  CreateRouteTable: (region, params) =>
    region.tokens.once(params, () => {
      const vpc = region.vpcs.get(params.required('VpcId'));
      const table = addRouteTable(region, region.routeTables.identityFrom(params), vpc);
      return () => ({ routeTable: render(table, region) });
    }),

  DescribeRouteTables: describe({
    table: (region) => region.routeTables,
    idParam: 'RouteTableId',
    resultSet: 'routeTableSet',
    render,
    filters: {
      'route-table-id': (table) => table.id,
      'vpc-id': (table) => table.vpc.id,
      'association.route-table-association-id': associationField(({ id }) => id),
      'association.subnet-id': associationField(({ subnet }) => subnet?.id),
      'association.main': associationField(({ subnet }) => subnet === undefined),
      'route.destination-cidr-block': routeField(({ destination }) => destination),
      'route.gateway-id': routeField(({ target }) => target.gatewayId),
      'route.nat-gateway-id': routeField(({ target }) => target.natGatewayId),
      'route.instance-id': routeField(({ target }) => target.instanceId),
    },
  }),

  DeleteRouteTable(region, params) {
    const table = region.routeTables.get(params.required('RouteTableId'));
    if (table.associations.size > 0) throw hasDependencies('routeTable', table.id);
    region.routeTables.delete(table);
    return DONE;
  },

  AssociateRouteTable(region, params) {
    if (params.has('GatewayId')) throw notModelled('route tables on gateways');
    const table = region.routeTables.get(params.required('RouteTableId'));
    const subnet = region.subnets.get(params.required('SubnetId'));
    const existing = region.routeTables.all().flatMap(({ associations }) => [...associations]);
    if (existing.some((association) => association.subnet === subnet)) {
      const message = `the specified association for route table ${table.id} conflicts with an existing association`;
      throw new Ec2Error('Resource.AlreadyAssociated', message);
    }
    return { associationId: associate(region, table, subnet), associationState: ASSOCIATED };
  },

  ReplaceRouteTableAssociation(region, params) {
    const { holder, association } = findAssociation(region, region.routeTables.all(), params.required('AssociationId'));
    const table = region.routeTables.get(params.required('RouteTableId'));
    if (!association.subnet) throw notModelled("changing a VPC's main route table");
    const newAssociationId = associate(region, table, association.subnet);
    holder.associations.delete(association);
    return { newAssociationId, associationState: ASSOCIATED };
  },

  DisassociateRouteTable(region, params) {
    const { holder, association } = findAssociation(region, region.routeTables.all(), params.required('AssociationId'));
    if (!association.subnet)
      throw invalidValue(`cannot disassociate the main route table association ${association.id}`);
    holder.associations.delete(association);
    return DONE;
  },
};
