import { bodiesIn, isMap } from '../../../language/plain.js';
import { ANY, BOOL, listType, NUMBER, STRING, setType } from '../../../language/values/types.js';
import type { TerraformView } from '../../terraform-view.js';
import { allOf, beyond, textLike } from '../shared/beyond.js';
import { bodyType, type Derived, empty } from '../shared/terraform.js';
import { FILLED_IN } from './filled-in.js';
import { respellLaunch } from './respell.js';

/** What holds for every way of launching an instance. */
export const launchView = {
  lacks: [
    ['the instance could be stopped', { disable_api_stop: false }],
    ['its protection would still hold back a destroy', { force_destroy: false }],
    ['its password would not be read', { get_password_data: false }],
    ['it could not hibernate', { hibernation: false }],
    ['a shutdown from inside would only stop it', { instance_initiated_shutdown_behavior: 'stop' }],
    ['it could not forward traffic', { source_dest_check: true }],
    ['it would run on shared hardware', { tenancy: 'default', ...empty('host_id', 'host_resource_group_arn') }],
    ['it would be placed by placement_group alone', { placement_group_id: '', placement_partition_number: 0 }],
    ['it would ask for no IPv6 address', { enable_primary_ipv6: false, ipv6_address_count: 0, ipv6_addresses: [] }],
    ['it would have one private address', { secondary_private_ips: [] }],
    ['it would have one interface, of its own', { network_interface: [], secondary_network_interface: [] }],
    ["it would have its type's processors", { cpu_options: [], cpu_core_count: 0, cpu_threads_per_core: 0 }],
    ["its CPU credits would follow the account's default", { credit_specification: [] }],
    ['it could run no enclave', { enclave_options: [{ enabled: false }] }],
    ['no instance store would be mapped', { ephemeral_block_device: [] }],
    ['the template would not be used', { launch_template: [] }],
    ['it would recover as its type does by default', { maintenance_options: [{ auto_recovery: 'default' }] }],
    ["its host name would follow its subnet's settings", { private_dns_name_options: [] }],
    ['the disk would not get them: use volume_tags', { 'root_block_device.tags': {} }],
  ],
  inert: ['root_block_device.tags_all', 'ebs_block_device.tags_all'],
  spellings: { user_data_base64: ['user_data'], security_groups: ['vpc_security_group_ids'] },
  respell: allOf(
    respellLaunch,
    beyond('ami', textLike(/^resolve:ssm:/), 'is supported only as an ID, and not as a parameter to resolve'),
  ),
  constants: empty('outpost_arn', 'password_data'),
  unreadable: ['cpu_core_count', 'cpu_threads_per_core', 'credit_specification', 'root_block_device.tags'],
  computedBlocks: ['root_block_device', 'metadata_options', 'capacity_reservation_specification'],
  sets: ['vpc_security_group_ids', 'secondary_private_ips'],
  types: {
    cpu_options: listType(
      bodyType({ core_count: NUMBER, threads_per_core: NUMBER, amd_sev_snp: STRING, nested_virtualization: STRING }),
    ),
    ephemeral_block_device: setType(ANY),
    launch_template: listType(ANY),
    network_interface: setType(ANY),
    placement_partition_number: NUMBER,
    primary_network_interface: listType(bodyType({ network_interface_id: STRING, delete_on_termination: BOOL })),
    private_dns_name_options: listType(
      bodyType({
        hostname_type: STRING,
        enable_resource_name_dns_a_record: BOOL,
        enable_resource_name_dns_aaaa_record: BOOL,
      }),
    ),
    secondary_network_interface: setType(ANY),
  },
  derived: {
    primary_network_interface: {
      from: ['primary_network_interface_id'],
      value: ({ primary_network_interface_id: id }) =>
        id ? [{ network_interface_id: id, delete_on_termination: true }] : [],
    },
  },
  zeroed: ['iam_instance_profile', 'key_name', 'placement_group'],
} satisfies TerraformView;

const isOtherMarket = textLike(/^(capacity-block|interruptible-capacity-reservation)$/);

/** A map among the kind's attributes, which the provider has as a nested block. */
function asBlock(name: string): Derived {
  return { from: [name], value: (member) => bodiesIn(member[name]) };
}

export const instanceView: TerraformView = {
  ...launchView,
  lacks: [
    ...launchView.lacks,
    ['that disk would not get them: use volume_tags', { 'ebs_block_device.tags': {} }],
    ['it would get an interface of its own', { primary_network_interface: [] }],
  ],
  unreadable: [...launchView.unreadable, 'ebs_block_device.tags'],
  respell: allOf(
    launchView.respell,
    beyond(
      'instance_market_options',
      (options) => bodiesIn(options).some((one) => isMap(one) && isOtherMarket(one.market_type)),
      'its market_type is supported only as spot',
    ),
  ),
  defaults: { user_data_replace_on_change: false },
  derived: {
    ...launchView.derived,
    cpu_options: asBlock('cpu_options'),
    private_dns_name_options: asBlock('private_dns_name_options'),
    instance_lifecycle: {
      from: ['spot_instance_request_id'],
      value: ({ spot_instance_request_id: request }) => (request ? 'spot' : ''),
    },
  },
  filledIn: FILLED_IN,
  hidden: ['is_ebs_optimized', 'metadata_service', 'root_device_name', 'root_volume_id', 'ebs_volume_ids'],
  computedBlocks: [...launchView.computedBlocks, 'ebs_block_device'],
  // A disk has only the parts that are known of it.
  types: { ...launchView.types, root_block_device: listType(ANY), ebs_block_device: setType(ANY) },
  nulled: ['host_resource_group_arn', 'enable_primary_ipv6'],
};
