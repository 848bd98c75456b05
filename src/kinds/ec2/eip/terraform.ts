import type { TerraformView } from '../../terraform-view.js';
import { partitionOf } from '../partitions.js';
import { allOf, beyond, notBeside, textLike } from '../shared/beyond.js';
import { type Derived, empty, fromRegion, HOLDING, orElse, THE_REGION } from '../shared/terraform.js';

/** The provider too makes these names up from the address. */
function hostName(prefix: string, attribute: string, domainIn: (region: string) => string): Derived {
  return fromRegion([attribute], (region, { [attribute]: address }) =>
    address ? `${prefix}-${String(address).replaceAll('.', '-')}.${domainIn(region)}` : '',
  );
}

export const eipView: TerraformView = {
  lacks: [
    [
      "it would be any address of Amazon's for the region",
      {
        public_ipv4_pool: 'amazon',
        ...empty('address', 'customer_owned_ipv4_pool', 'ipam_pool_id', 'network_border_group'),
      },
    ],
    ["it would lead to its holder's primary address", empty('associate_with_private_ip')],
    ['it would be for a VPC all the same', { vpc: true }],
  ],
  respell: allOf(
    beyond('domain', textLike(/^standard$/), 'is supported only as vpc'),
    notBeside('network_interface', 'instance'),
  ),
  // Reading a reverse DNS name would take a call of its own, and an address has none until another resource gives it one.
  constants: empty('carrier_ip', 'customer_owned_ip', 'ptr_record'),
  derived: {
    network_border_group: THE_REGION,
    public_dns: hostName(
      'ec2',
      'public_ip',
      (region) => `${region === 'us-east-1' ? 'compute-1' : `${region}.compute`}.${partitionOf(region).dnsSuffix}`,
    ),
    private_dns: hostName('ip', 'private_ip', (region) =>
      region === 'us-east-1' ? 'ec2.internal' : `${region}.compute.internal`,
    ),
  },
  filledIn: { instance: orElse('holding_instance_id'), network_interface: orElse('holding_interface_id') },
  hidden: HOLDING,
  nulled: ['address', 'associate_with_private_ip'],
};
