import { ANY, listType, setType } from '../../../language/values/types.js';
import type { TerraformView } from '../../terraform-view.js';
import { launchView } from '../instance/terraform.js';

export const spotInstanceRequestView: TerraformView = {
  ...launchView,
  lacks: [
    ...launchView.lacks,
    ['the instance could be terminated', { disable_api_termination: false }],
    ['it would launch on its own', { launch_group: '' }],
    ['it could be interrupted at any time', { block_duration_minutes: 0 }],
    ['it would use no reservation', { capacity_reservation_specification: [] }],
    ["it would have only its image's disks", { ebs_block_device: [] }],
    [
      "its metadata service would be as its image's",
      { metadata_options: [{ http_endpoint: 'enabled', http_protocol_ipv6: 'disabled' }] },
    ],
  ],
  // The provider too replaces a request for any change to its user data.
  inert: ['user_data_replace_on_change'],
  // The provider reads little of a request's instance back, so its blocks stay empty and its settings null.
  unreadable: launchView.unreadable.filter((name) => name !== 'credit_specification'),
  constants: { ...launchView.constants, metadata_options: [] },
  types: {
    ...launchView.types,
    capacity_reservation_specification: listType(ANY),
    credit_specification: listType(ANY),
    ebs_block_device: setType(ANY),
    metadata_options: listType(ANY),
  },
  nulled: [
    'disable_api_stop',
    'disable_api_termination',
    'enable_primary_ipv6',
    'enclave_options',
    'hibernation',
    'host_id',
    'host_resource_group_arn',
    'instance_initiated_shutdown_behavior',
    'maintenance_options',
    'placement_group_id',
    'placement_partition_number',
    'tenancy',
  ],
};
