import { bodiesIn, isEmpty, isMap, type Plain, type PlainMap } from '../../../language/plain.js';
import { BOOL, listType, mapType, NUMBER, STRING, setType } from '../../../language/values/types.js';
import { mapValues } from '../../../model/json.js';
import type { TerraformView } from '../../terraform-view.js';
import { partitionOf } from '../partitions.js';
import { allOf, beyond, type Respell, textLike } from '../shared/beyond.js';
import { bodyType, fromRegion, THE_REGION } from '../shared/terraform.js';

const NO_VALUE = 'a filter with no values, or with empty text among them, is not supported';

function hasNoValue(filter: Plain): boolean {
  return isMap(filter) && Array.isArray(filter.values) && (filter.values.length === 0 || filter.values.includes(''));
}

/** For a lookup that takes `filter`, given the provider's arguments that each stand for one of EC2's filters. */
function filtering(filterNames: Record<string, string> = {}, ...more: Respell[]): TerraformView {
  const asFilters = (given: PlainMap): PlainMap => {
    const added = Object.entries(filterNames).flatMap(([argument, name]): Plain[] =>
      isEmpty(given[argument]) ? [] : [{ name, values: [given[argument] ?? null] }],
    );
    return added.length > 0 ? { filter: [...added, ...bodiesIn(given.filter)] } : {};
  };
  return {
    spellings: mapValues(filterNames, () => ['filter']),
    respell: allOf(
      asFilters,
      beyond('filter', (filters) => bodiesIn(filters).some(hasNoValue), NO_VALUE),
      ...more,
    ),
    sets: ['filter', 'filter.values', 'exclude_names', 'exclude_zone_ids'],
  };
}

export const amiView: TerraformView = {
  ...filtering(),
  lacks: [
    [
      'images would not be narrowed down by it: use a filter',
      { executable_users: [], name_regex: '', tags: {}, uefi_data: '' },
    ],
    ['deprecated images would be left out', { include_deprecated: false }],
    ['most_recent would still need owners', { allow_unsafe_filter: false }],
  ],
  nulled: ['uefi_data'],
  types: {
    block_device_mappings: setType(
      bodyType({ device_name: STRING, virtual_name: STRING, no_device: STRING, ebs: mapType(STRING) }),
    ),
    ena_support: BOOL,
    product_codes: setType(bodyType({ product_code_id: STRING, product_code_type: STRING })),
    public: BOOL,
    state_reason: mapType(STRING),
    tags: mapType(STRING),
  },
  derived: {
    arn: fromRegion(['id'], (region, { id }) => `arn:${partitionOf(region).name}:ec2:${region}::image/${id}`),
  },
};

export const vpcView: TerraformView = {
  ...filtering({ state: 'state', dhcp_options_id: 'dhcp-options-id' }),
  types: {
    cidr_block_associations: listType(bodyType({ association_id: STRING, cidr_block: STRING, state: STRING })),
    enable_dns_hostnames: BOOL,
    enable_dns_support: BOOL,
    enable_network_address_usage_metrics: BOOL,
  },
};

export const subnetView: TerraformView = {
  ...filtering({
    state: 'state',
    availability_zone_id: 'availability-zone-id',
    ipv6_cidr_block: 'ipv6-cidr-block-association.ipv6-cidr-block',
  }),
  types: {
    assign_ipv6_address_on_creation: BOOL,
    available_ip_address_count: NUMBER,
    enable_dns64: BOOL,
    enable_lni_at_device_index: NUMBER,
    enable_resource_name_dns_a_record_on_launch: BOOL,
    enable_resource_name_dns_aaaa_record_on_launch: BOOL,
    ipv6_native: BOOL,
    map_customer_owned_ip_on_launch: BOOL,
    map_public_ip_on_launch: BOOL,
  },
};

export const subnetsView: TerraformView = {
  // As the provider's former `aws_subnet_ids` took it.
  ...filtering({ vpc_id: 'vpc-id' }),
  derived: { id: THE_REGION },
  types: { ids: listType(STRING) },
};

export const securityGroupView = filtering();

export const zonesView: TerraformView = {
  ...filtering({}, beyond('state', textLike(/^constrained$/), 'is not supported as constrained: use a filter')),
  lacks: [
    ['zones that the account has not opted in to would be left out', { all_availability_zones: false }],
    ['those zones would be listed: use exclude_names', { exclude_zone_ids: [] }],
  ],
  derived: { id: THE_REGION },
  types: { names: listType(STRING), zone_ids: listType(STRING), group_names: setType(STRING) },
};

export const regionView: TerraformView = {
  lacks: [["it would give the stack's region all the same", { endpoint: '' }]],
  spellings: { name: [] },
  respell({ name }, refuse, { region }) {
    if (typeof name === 'string' && name !== '' && name !== (region ?? name))
      refuse('name', `is not the stack's region, which is ${region}`);
    return {};
  },
};
