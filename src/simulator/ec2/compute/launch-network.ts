import { Ec2Error, invalidCombination, invalidValue, notModelled } from '../../protocol/errors.js';
import type { Params } from '../../protocol/params.js';
import type { Region } from '../core/region.js';
import { readPrivateIp } from '../network/interfaces.js';
import type { NetworkInterface, Subnet } from '../network/model.js';
import { groupNamed, groupsFor } from '../network/security-groups.js';
import type { NetworkSpec } from './model.js';

const INSTANCE_LEVEL_PARAMS = ['SubnetId', 'SecurityGroupId', 'SecurityGroup', 'PrivateIpAddress'];

/** The zone that a launch names, directly or through its subnet or interface. It is the scope of its client token. */
export function namedZone(region: Region, params: Params): string | undefined {
  const source = networkParams(params);
  const subnet =
    region.subnets.peek(source.text('SubnetId') ?? '') ??
    region.interfaces.peek(source.text('NetworkInterfaceId') ?? '')?.subnet;
  return subnet?.zone ?? region.zoneFrom(params.at('Placement'));
}

export function readNetwork(region: Region, params: Params): NetworkSpec {
  const source = networkParams(params);
  const existingInterface = readExistingInterface(region, source);
  const subnetId = source.text('SubnetId');
  const subnet = existingInterface?.subnet ?? (subnetId ? region.subnets.get(subnetId) : undefined);
  const subnets = candidateSubnets(region, subnet, region.zoneFrom(params.at('Placement')));

  const groupNames = params.list('SecurityGroup');
  if (subnet && groupNames.length > 0) throw invalidCombination('Group names cannot be used with a subnet');
  const groupIds = [...source.list('SecurityGroupId'), ...groupNames.map((name) => groupNamed(region, name).id)];
  return {
    subnets,
    groups: groupsFor(region, subnets[0].vpc, groupIds),
    privateIp: readPrivateIp(source),
    publicIp: existingInterface ? false : source.boolean('AssociatePublicIpAddress'),
    deleteOnTermination: source.boolean('DeleteOnTermination') ?? !existingInterface,
    existingInterface,
  };
}

/** A launch describes its network either at the top level or in one interface, under the same names. */
function networkParams(params: Params): Params {
  const [primary, ...others] = params.structs('NetworkInterface');
  if (!primary) return params;
  if (others.length > 0) throw notModelled('instances with several interfaces');
  if (primary.integer('DeviceIndex') !== 0) throw invalidValue('The primary interface requires device index 0.');
  const clash = INSTANCE_LEVEL_PARAMS.find((name) => params.has(name));
  if (clash)
    throw invalidCombination(`Network interfaces and an instance-level ${clash} may not be specified together`);
  return primary;
}

function readExistingInterface(region: Region, source: Params): NetworkInterface | undefined {
  const id = source.text('NetworkInterfaceId');
  if (!id) return undefined;
  const eni = region.interfaces.get(id);
  if (eni.attachment) throw new Ec2Error('InvalidNetworkInterface.InUse', `Interface ${id} is in use.`);
  if (source.boolean('DeleteOnTermination')) {
    throw invalidCombination('Only an interface that the launch creates can be deleted on termination.');
  }
  return eni;
}

function candidateSubnets(region: Region, named: Subnet | undefined, zone: string | undefined): NetworkSpec['subnets'] {
  const offered = named ? [named] : region.subnets.all().filter((subnet) => subnet.implicit);
  const [first, ...rest] = offered.filter((subnet) => zone === undefined || subnet.zone === zone);
  if (first) return [first, ...rest];
  if (named) throw invalidValue(`Subnet ${named.id} is in the availability zone ${named.zone}, not ${zone}`);
  throw new Ec2Error('MissingInput', 'No default subnet was found. Please specify a subnet.');
}
