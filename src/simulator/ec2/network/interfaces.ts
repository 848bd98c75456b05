import { Ec2Error, invalidValue, notOneAttribute, notOurs } from '../../protocol/errors.js';
import type { Params } from '../../protocol/params.js';
import type { XmlFields } from '../../protocol/xml.js';
import { requireState } from '../compute/power.js';
import { describe, ownerAndTags } from '../core/describe.js';
import { DONE, type Handlers } from '../core/handler.js';
import type { Region } from '../core/region.js';
import { readIp } from './cidr.js';
import type { NetworkInterface } from './model.js';
import { groupsFor, renderGroupSet } from './security-groups.js';

const ATTRIBUTES = ['SecurityGroupId', 'SourceDestCheck', 'Description', 'Attachment'];

export function addInterface(region: Region, fields: Omit<NetworkInterface, 'sourceDestCheck'>): NetworkInterface {
  fields.subnet.pool.take(fields.privateIp);
  return region.interfaces.add({ ...fields, sourceDestCheck: fields.type === 'interface' });
}

/** An Elastic IP on the interface is set free, but stays allocated. */
export function removeInterface(region: Region, eni: NetworkInterface): void {
  if (eni.association) eni.association.address.association = undefined;
  eni.association = undefined;
  eni.subnet.pool.release(eni.privateIp);
  region.interfaces.delete(eni);
}

/** A running instance that asked for a public address gets a new one, unless it has an Elastic IP. */
export function assignAutoPublicIp(region: Region, eni: NetworkInterface): void {
  const instance = eni.attachment?.instance;
  if (instance?.state === 'running' && instance.wantsPublicIp && !eni.association)
    eni.autoPublicIp = region.newPublicIp();
}

/** `PrivateIpAddress`, or the first of `PrivateIpAddresses`. */
export function readPrivateIp(params: Params): string | undefined {
  return readIp(params, 'PrivateIpAddress') ?? readIp(params, 'PrivateIpAddresses.1.PrivateIpAddress');
}

/** The public address as the current call sees it, which outside a call is the truth. */
export function publicIpOf(eni: NetworkInterface, region: Region): string | undefined {
  return region.visibility.seen(eni.association)?.address.publicIp ?? eni.autoPublicIp;
}

export function dnsNamesOf(eni: NetworkInterface, region: Region): { privateDnsName: string; publicDnsName: string } {
  const isOldest = region.name === 'us-east-1';
  const privateDomain = isOldest ? 'ec2.internal' : `${region.name}.compute.internal`;
  const publicDomain = isOldest ? 'compute-1.amazonaws.com' : `${region.name}.compute.amazonaws.com`;
  const publicIp = eni.subnet.vpc.attributes.enableDnsHostnames ? publicIpOf(eni, region) : undefined;
  return {
    privateDnsName: `ip-${eni.privateIp.replaceAll('.', '-')}.${privateDomain}`,
    publicDnsName: publicIp ? `ec2-${publicIp.replaceAll('.', '-')}.${publicDomain}` : '',
  };
}

export function renderInterface(eni: NetworkInterface, region: Region): XmlFields {
  const { privateDnsName, publicDnsName } = dnsNamesOf(eni, region);
  const elastic = region.visibility.shown(eni.association);
  const publicIp = publicIpOf(eni, region);
  const association = publicIp && {
    publicIp,
    publicDnsName,
    ipOwnerId: elastic ? region.account : 'amazon',
    allocationId: elastic?.address.id,
    associationId: elastic?.id,
  };
  return {
    networkInterfaceId: eni.id,
    interfaceType: eni.type,
    status: statusOf(eni),
    description: eni.description,
    subnetId: eni.subnet.id,
    vpcId: eni.subnet.vpc.id,
    availabilityZone: eni.subnet.zone,
    macAddress: `02${eni.id.slice(-10).replace(/../g, ':$&')}`,
    privateIpAddress: eni.privateIp,
    privateDnsName,
    privateIpAddressesSet: [{ primary: true, privateIpAddress: eni.privateIp, privateDnsName, association }],
    association,
    groupSet: renderGroupSet(eni.groups),
    sourceDestCheck: eni.sourceDestCheck,
    requesterManaged: eni.type !== 'interface',
    attachment: eni.attachment && {
      attachmentId: eni.attachment.id,
      attachTime: eni.attachment.at,
      instanceId: eni.attachment.instance?.id,
      instanceOwnerId: eni.attachment.instance ? region.account : 'amazon-aws',
      deviceIndex: eni.attachment.deviceIndex ?? 0,
      networkCardIndex: 0,
      status: 'attached',
      deleteOnTermination: eni.attachment.deleteOnTermination,
    },
    ...ownerAndTags(eni, region),
  };
}

function statusOf(eni: NetworkInterface): string {
  return eni.attachment ? 'in-use' : 'available';
}

export const interfaceActions: Handlers = {
  CreateNetworkInterface: (region, params) =>
    region.tokens.once(params, () => {
      const subnet = region.subnets.get(params.required('SubnetId'));
      const eni = addInterface(region, {
        ...region.interfaces.identityFrom(params),
        subnet,
        type: 'interface',
        privateIp: subnet.pool.choose(readPrivateIp(params)),
        description: params.text('Description') ?? '',
        groups: groupsFor(region, subnet.vpc, params.list('SecurityGroupId')),
      });
      return () => ({ networkInterface: renderInterface(eni, region) });
    }),

  DescribeNetworkInterfaces: describe({
    table: (region) => region.interfaces,
    idParam: 'NetworkInterfaceId',
    resultSet: 'networkInterfaceSet',
    render: renderInterface,
    filters: {
      'network-interface-id': (eni) => eni.id,
      'subnet-id': (eni) => eni.subnet.id,
      'vpc-id': (eni) => eni.subnet.vpc.id,
      'availability-zone': (eni) => eni.subnet.zone,
      'group-id': (eni) => eni.groups.map((group) => group.id),
      'group-name': (eni) => eni.groups.map((group) => group.name),
      description: (eni) => eni.description,
      status: statusOf,
      'interface-type': (eni) => eni.type,
      'requester-managed': (eni) => eni.type !== 'interface',
      'private-ip-address': (eni) => eni.privateIp,
      'addresses.private-ip-address': (eni) => eni.privateIp,
      'association.public-ip': publicIpOf,
      'association.allocation-id': (eni, { visibility }) => visibility.seen(eni.association)?.address.id,
      'attachment.attachment-id': (eni) => eni.attachment?.id,
      'attachment.instance-id': (eni) => eni.attachment?.instance?.id,
      'attachment.device-index': (eni) => eni.attachment && (eni.attachment.deviceIndex ?? 0),
    },
  }),

  AttachNetworkInterface(region, params) {
    const eni = region.interfaces.get(params.required('NetworkInterfaceId'));
    const instance = region.instances.get(params.required('InstanceId'));
    const deviceIndex = params.integer('DeviceIndex') ?? params.missing('DeviceIndex');
    requireState(instance, 'running', 'stopped');
    if (eni.attachment) throw new Ec2Error('InvalidNetworkInterface.InUse', `Interface ${eni.id} is currently in use.`);
    if (eni.subnet.zone !== instance.subnet.zone) throw invalidValue(`${eni.id} is not in the zone of ${instance.id}`);
    if (deviceIndex < 1 || instance.furtherInterfaces.some(({ attachment }) => attachment?.deviceIndex === deviceIndex))
      throw invalidValue(`Instance '${instance.id}' already has an interface at device index '${deviceIndex}'.`);
    const id = region.newId('eni-attach');
    eni.attachment = { id, at: new Date(), instance, deviceIndex, deleteOnTermination: false };
    instance.furtherInterfaces.push(eni);
    return { attachmentId: id, networkCardIndex: 0 };
  },

  ModifyNetworkInterfaceAttribute(region, params) {
    const eni = region.interfaces.get(params.required('NetworkInterfaceId'));
    if (eni.type !== 'interface') throw notOurs();
    if (ATTRIBUTES.filter((name) => params.has(name)).length !== 1) throw notOneAttribute();
    if (params.has('SecurityGroupId')) eni.groups = groupsFor(region, eni.subnet.vpc, params.list('SecurityGroupId'));
    eni.sourceDestCheck = params.boolean('SourceDestCheck.Value') ?? eni.sourceDestCheck;
    eni.description = params.text('Description.Value') ?? eni.description;
    if (params.has('Attachment')) {
      const id = params.required('Attachment.AttachmentId');
      if (eni.attachment?.id !== id) throw new Ec2Error('InvalidAttachmentID.NotFound', `'${id}' does not exist`);
      eni.attachment.deleteOnTermination = params.boolean('Attachment.DeleteOnTermination') ?? false;
    }
    return DONE;
  },

  DeleteNetworkInterface(region, params) {
    const eni = region.interfaces.get(params.required('NetworkInterfaceId'));
    if (eni.attachment) throw new Ec2Error('InvalidNetworkInterface.InUse', `Interface ${eni.id} is currently in use.`);
    removeInterface(region, eni);
    return DONE;
  },
};
