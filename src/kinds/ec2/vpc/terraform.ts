import type { TerraformView } from '../../terraform-view.js';
import { empty } from '../shared/terraform.js';

export const vpcView: TerraformView = {
  lacks: [
    ['its range would not come from a pool', { ipv4_ipam_pool_id: '', ipv4_netmask_length: 0 }],
    [
      'it would get no IPv6 range',
      {
        assign_generated_ipv6_cidr_block: false,
        ipv6_netmask_length: 0,
        ...empty('ipv6_cidr_block', 'ipv6_cidr_block_network_border_group', 'ipv6_ipam_pool_id'),
      },
    ],
    ['its use of addresses would not be measured', { enable_network_address_usage_metrics: false }],
    ['ClassicLink would stay off', { enable_classiclink: false, enable_classiclink_dns_support: false }],
  ],
  constants: empty('ipv6_association_id'),
  derived: { default_route_table_id: { from: ['main_route_table_id'], value: (vpc) => vpc.main_route_table_id } },
  nulled: ['ipv4_ipam_pool_id', 'ipv4_netmask_length'],
};
