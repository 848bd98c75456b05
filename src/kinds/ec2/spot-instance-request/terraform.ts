import { ANY, listType, setType } from '../../../language/values/types.js';
import type { TerraformView } from '../../terraform-view.js';
import { FILLED_IN } from '../instance/filled-in.js';
import { launchView } from '../instance/terraform.js';
import { orElse } from '../shared/terraform.js';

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
  inert: [...launchView.inert, 'user_data_replace_on_change'],
  // The provider reads little of a request's instance back, so its blocks stay empty and its settings null.
  unreadable: launchView.unreadable.filter((name) => name !== 'credit_specification'),
  constants: { ...launchView.constants, enclave_options: [], maintenance_options: [], metadata_options: [] },
  filledIn: {
    associate_public_ip_address: FILLED_IN.associate_public_ip_address,
    root_block_device: FILLED_IN.root_block_device,
    vpc_security_group_ids: orElse('security_group_ids'),
  },
  hidden: ['security_group_ids', 'root_device_name', 'root_volume_id'],
  types: {
    ...launchView.types,
    enclave_options: listType(ANY),
    maintenance_options: listType(ANY),
    root_block_device: listType(ANY),
    capacity_reservation_specification: listType(ANY),
    credit_specification: listType(ANY),
    ebs_block_device: setType(ANY),
    metadata_options: listType(ANY),
  },
  nulled: [
    'disable_api_stop',
    'disable_api_termination',
    'enable_primary_ipv6',
    'hibernation',
    'host_id',
    'host_resource_group_arn',
    'instance_initiated_shutdown_behavior',
    'placement_group_id',
    'placement_partition_number',
    'tenancy',
  ],
};
