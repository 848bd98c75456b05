import { bodiesIn, isMap, type Plain, type PlainMap } from '../../../language/plain.js';
import type { TerraformView } from '../../terraform-view.js';
import { allOf, beyond } from '../shared/beyond.js';
import { isOtherGateway, natAsGateway, OTHER_GATEWAY } from '../shared/gateways.js';
import { empty, OTHER_ROUTE_TARGETS } from '../shared/terraform.js';

function natsAsGateways({ route }: PlainMap): PlainMap {
  const routes = bodiesIn(route);
  const hasNat = (one: Plain): one is PlainMap => isMap(one) && 'nat_gateway_id' in natAsGateway(one);
  return routes.some(hasNat)
    ? { route: routes.map((one) => (hasNat(one) ? { ...one, ...natAsGateway(one) } : one)) }
    : {};
}

export const routeTableView: TerraformView = {
  lacks: [
    ['no gateway would add its routes', { propagating_vgws: [] }],
    [
      'that route would not be made',
      empty(
        ...[...OTHER_ROUTE_TARGETS, 'destination_prefix_list_id', 'ipv6_cidr_block', 'instance_id'].map(
          (name) => `route.${name}`,
        ),
      ),
    ],
  ],
  respell: allOf(
    natsAsGateways,
    beyond(
      'route',
      (routes) => bodiesIn(routes).some((route) => isMap(route) && isOtherGateway(route.gateway_id)),
      `its gateway_id ${OTHER_GATEWAY}`,
    ),
  ),
  unreadable: ['route.instance_id'],
  sets: ['route', 'propagating_vgws'],
  zeroed: ['route'],
};
