import { bodiesIn, isEmpty, type Plain, type PlainMap } from '../../../language/plain.js';
import { BOOL, listType, STRING } from '../../../language/values/types.js';
import { mapValues } from '../../../model/json.js';
import type { TerraformView } from '../../terraform-view.js';
import { partitionOf } from '../partitions.js';
import { fromRegion, THE_REGION } from '../shared/terraform.js';

/** For a lookup that takes `filter`, given the provider's arguments that each stand for one of EC2's filters. */
function filtering(filterNames: Record<string, string> = {}): TerraformView {
  return {
    spellings: mapValues(filterNames, () => ['filter']),
    respell(given): PlainMap {
      const added = Object.entries(filterNames).flatMap(([argument, name]): Plain[] =>
        isEmpty(given[argument]) ? [] : [{ name, values: [given[argument] ?? null] }],
      );
      return added.length > 0 ? { filter: [...added, ...bodiesIn(given.filter)] } : {};
    },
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
  unreadable: ['tags', 'uefi_data'],
  derived: {
    arn: fromRegion(['id'], (region, { id }) => `arn:${partitionOf(region).name}:ec2:${region}::image/${id}`),
  },
};

export const vpcView = filtering({ state: 'state', dhcp_options_id: 'dhcp-options-id' });

export const subnetView: TerraformView = {
  ...filtering({
    state: 'state',
    availability_zone_id: 'availability-zone-id',
    ipv6_cidr_block: 'ipv6-cidr-block-association.ipv6-cidr-block',
  }),
  types: { map_public_ip_on_launch: BOOL },
};

export const subnetsView: TerraformView = {
  // As the provider's former `aws_subnet_ids` took it.
  ...filtering({ vpc_id: 'vpc-id' }),
  derived: { id: THE_REGION },
  types: { ids: listType(STRING) },
};

export const securityGroupView = filtering();

export const zonesView: TerraformView = {
  ...filtering(),
  lacks: [
    ['zones that the account has not opted in to would be left out', { all_availability_zones: false }],
    ['those zones would be listed: use exclude_names', { exclude_zone_ids: [] }],
  ],
  derived: { id: THE_REGION },
  types: { names: listType(STRING), zone_ids: listType(STRING) },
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
