import { ANY, setType } from '../../../language/values/types.js';
import type { TerraformView } from '../../terraform-view.js';

export const natGatewayView: TerraformView = {
  lacks: [
    ['it would serve one zone', { availability_mode: 'zonal', availability_zone_address: [], vpc_id: '' }],
    [
      'it would have one address',
      { secondary_allocation_ids: [], secondary_private_ip_address_count: 0, secondary_private_ip_addresses: [] },
    ],
  ],
  // These are a regional gateway's.
  constants: {
    auto_provision_zones: null,
    auto_scaling_ips: null,
    regional_nat_gateway_address: [],
    regional_nat_gateway_auto_mode: null,
    route_table_id: null,
  },
  types: { availability_zone_address: setType(ANY), regional_nat_gateway_address: setType(ANY) },
  sets: ['secondary_allocation_ids', 'secondary_private_ip_addresses'],
  zeroed: ['allocation_id'],
};
