import type { TerraformView } from '../../terraform-view.js';
import { empty, OTHER_ROUTE_TARGETS } from '../shared/terraform.js';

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
  unreadable: ['route.instance_id'],
  sets: ['route', 'propagating_vgws'],
  zeroed: ['route'],
};
