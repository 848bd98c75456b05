import type { TerraformView } from '../../terraform-view.js';
import { empty } from '../shared/terraform.js';

export const subnetView: TerraformView = {
  lacks: [
    ['its range would not come from a pool', { ipv4_ipam_pool_id: '', ipv4_netmask_length: 0 }],
    [
      'it would have no IPv6',
      {
        assign_ipv6_address_on_creation: false,
        enable_dns64: false,
        ipv6_native: false,
        ipv6_netmask_length: 0,
        ...empty('ipv6_cidr_block', 'ipv6_ipam_pool_id'),
      },
    ],
    [
      'its instances would be named by their addresses alone',
      {
        enable_resource_name_dns_a_record_on_launch: false,
        enable_resource_name_dns_aaaa_record_on_launch: false,
        private_dns_hostname_type_on_launch: 'ip-name',
      },
    ],
    [
      'it would not be on an Outpost',
      {
        enable_lni_at_device_index: 0,
        map_customer_owned_ip_on_launch: false,
        ...empty('customer_owned_ipv4_pool', 'outpost_arn'),
      },
    ],
  ],
  nulled: ['ipv4_ipam_pool_id', 'ipv4_netmask_length', 'ipv6_ipam_pool_id', 'ipv6_netmask_length'],
  constants: empty('ipv6_cidr_block_association_id'),
};
