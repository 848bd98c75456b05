import type { TerraformView } from '../../terraform-view.js';

export const natGatewayView: TerraformView = {
  lacks: [
    ['it would serve one zone', { availability_mode: 'zonal', availability_zone_address: [], vpc_id: '' }],
    [
      'it would have one address',
      { secondary_allocation_ids: [], secondary_private_ip_address_count: 0, secondary_private_ip_addresses: [] },
    ],
  ],
  unreadable: ['availability_zone_address', 'vpc_id'],
  sets: ['secondary_allocation_ids', 'secondary_private_ip_addresses'],
  zeroed: ['allocation_id'],
};
