import { Ec2Error, hasDependencies, notModelled } from '../../protocol/errors.js';
import type { XmlFields } from '../../protocol/xml.js';
import { describe, ownerAndTags } from '../core/describe.js';
import { DONE, type Handlers } from '../core/handler.js';
import type { Region } from '../core/region.js';
import type { Resource } from '../core/table.js';
import { AddressPool } from './address-pool.js';
import { type Cidr, readNetworkCidr } from './cidr.js';
import type { Subnet, Vpc } from './model.js';
import { joinDefaultAcl } from './network-acls.js';

/** An implicit subnet is the default one of its zone. */
export function addSubnet(region: Region, identity: Resource, vpc: Vpc, cidr: Cidr, zone: string): Subnet {
  const subnet = region.subnets.add({
    ...identity,
    state: identity.implicit ? 'available' : 'pending',
    vpc,
    cidr,
    zone,
    pool: new AddressPool(cidr),
    mapPublicIpOnLaunch: identity.implicit,
  });
  joinDefaultAcl(region, subnet);
  return subnet;
}

function render(subnet: Subnet, region: Region): XmlFields {
  return {
    subnetId: subnet.id,
    subnetArn: region.arn('subnet', subnet.id),
    state: subnet.state,
    vpcId: subnet.vpc.id,
    cidrBlock: subnet.cidr.text,
    availableIpAddressCount: subnet.pool.available,
    availabilityZone: subnet.zone,
    availabilityZoneId: region.zoneId(subnet.zone),
    defaultForAz: subnet.implicit,
    mapPublicIpOnLaunch: subnet.mapPublicIpOnLaunch,
    assignIpv6AddressOnCreation: false,
    enableDns64: false,
    ipv6Native: false,
    privateDnsNameOptionsOnLaunch: {
      hostnameType: 'ip-name',
      enableResourceNameDnsARecord: false,
      enableResourceNameDnsAAAARecord: false,
    },
    ...ownerAndTags(subnet, region),
  };
}

export const subnetActions: Handlers = {
  CreateSubnet(region, params) {
    if (params.has('Ipv6CidrBlock')) throw notModelled('IPv6 in a subnet');
    const vpc = region.vpcs.get(params.required('VpcId'));
    const cidr = readNetworkCidr(params, 'InvalidSubnet.Range');
    // Left to choose, EC2 may pick any zone.
    const zone = region.zoneFrom(params) ?? region.world.disorder.pick(region.zones);
    if (!vpc.cidr.contains(cidr)) throw new Ec2Error('InvalidSubnet.Range', `The CIDR '${cidr.text}' is invalid.`);
    if (region.subnets.all().some((other) => other.vpc === vpc && other.cidr.overlaps(cidr))) {
      throw new Ec2Error('InvalidSubnet.Conflict', `The CIDR '${cidr.text}' conflicts with another subnet`);
    }
    const subnet = addSubnet(region, region.subnets.identityFrom(params), vpc, cidr, zone);
    region.settle(() => {
      subnet.state = 'available';
    });
    return { subnet: render(subnet, region) };
  },

  DescribeSubnets: describe({
    table: (region) => region.subnets,
    idParam: 'SubnetId',
    resultSet: 'subnetSet',
    render,
    filters: {
      'subnet-id': (subnet) => subnet.id,
      'vpc-id': (subnet) => subnet.vpc.id,
      state: (subnet) => subnet.state,
      cidr: (subnet) => subnet.cidr.text,
      'cidr-block': (subnet) => subnet.cidr.text,
      cidrBlock: (subnet) => subnet.cidr.text,
      'availability-zone': (subnet) => subnet.zone,
      availabilityZone: (subnet) => subnet.zone,
      'availability-zone-id': (subnet, region) => region.zoneId(subnet.zone),
      'default-for-az': (subnet) => subnet.implicit,
      defaultForAz: (subnet) => subnet.implicit,
      'map-public-ip-on-launch': (subnet) => subnet.mapPublicIpOnLaunch,
      'owner-id': (_, region) => region.account,
    },
  }),

  DeleteSubnet(region, params) {
    const subnet = region.subnets.get(params.required('SubnetId'));
    if (subnet.pool.isInUse) throw hasDependencies('subnet', subnet.id);
    const holders: { associations: Set<{ subnet: Subnet | undefined }> }[] = [
      ...region.routeTables.all(),
      ...region.networkAcls.all(),
    ];
    for (const { associations } of holders) {
      for (const association of associations) if (association.subnet === subnet) associations.delete(association);
    }
    for (const reservation of region.cidrReservations.all()) {
      if (reservation.subnet === subnet) region.cidrReservations.delete(reservation);
    }
    region.subnets.delete(subnet);
    return DONE;
  },

  ModifySubnetAttribute(region, params) {
    const subnet = region.subnets.get(params.required('SubnetId'));
    const value = params.boolean('MapPublicIpOnLaunch.Value');
    if (value === undefined) throw notModelled('subnet attributes other than MapPublicIpOnLaunch');
    subnet.mapPublicIpOnLaunch = value;
    return DONE;
  },
};
