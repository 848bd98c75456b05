import type { XmlFields } from '../../protocol/xml.js';
import { search } from '../core/describe.js';
import type { Fields } from '../core/filters.js';
import type { Handlers } from '../core/handler.js';
import type { Region } from '../core/region.js';
import { renderTags } from '../core/tags.js';
import { dnsNamesOf, publicIpOf, renderInterface } from '../network/interfaces.js';
import type { NetworkInterface } from '../network/model.js';
import { renderGroupSet } from '../network/security-groups.js';
import { ROOT_DEVICE } from './images.js';
import { instanceTypeNamed } from './instance-types.js';
import type { Instance, InstanceState, ProfileAssociation } from './model.js';

const STATE_CODES: Record<InstanceState, number> = {
  pending: 0,
  running: 16,
  'shutting-down': 32,
  terminated: 48,
  stopping: 64,
  stopped: 80,
};

export function renderState(name: InstanceState): XmlFields {
  return { code: STATE_CODES[name], name };
}

export function renderProfile({ arn }: ProfileAssociation): XmlFields {
  return { arn, id: 'AIPASIMULATOR' };
}

/** The type as the current call sees it: the old one while a change lags. */
export function seenType({ typeChange, settings }: Instance, { visibility }: Region): string {
  return typeChange && !visibility.sees(typeChange) ? typeChange.from : settings.instanceType;
}

export function renderDisks(instance: Instance, region: Region): XmlFields[] {
  return region.visibility.allShown(instance.disks.values()).map((disk) => ({
    deviceName: disk.device,
    ebs: {
      volumeId: disk.volume.id,
      status: disk.state,
      attachTime: disk.at,
      deleteOnTermination: disk.deleteOnTermination,
    },
  }));
}

/** Graviton has one thread to a core, and here every other processor has two. */
function renderCpu(typeName: string): XmlFields {
  const { architecture, vcpus } = instanceTypeNamed(typeName);
  const threadsPerCore = architecture === 'arm64' ? 1 : 2;
  return { coreCount: vcpus / threadsPerCore, threadsPerCore };
}

export function renderInstance(instance: Instance, region: Region): XmlFields {
  const { spec, settings, stateReason, networkInterface } = instance;
  const { preference, id: capacityReservationId } = spec.capacityReservation;
  const profile = region.visibility.shown(instance.profile);
  region.visibility.shown(instance.typeChange);
  return {
    instanceId: instance.id,
    imageId: spec.image.id,
    instanceType: seenType(instance, region),
    instanceState: renderState(instance.state),
    stateReason: stateReason && { ...stateReason },
    reason: stateReason?.message ?? '',
    amiLaunchIndex: instance.launchIndex,
    clientToken: instance.clientToken ?? '',
    launchTime: instance.launchedAt,
    keyName: spec.keyName,
    placement: {
      availabilityZone: instance.subnet.zone,
      groupName: spec.placementGroup?.name ?? '',
      groupId: spec.placementGroup?.id,
      tenancy: spec.tenancy,
    },
    ...(networkInterface
      ? renderNetwork(networkInterface, instance.furtherInterfaces, region)
      : { groupSet: [], networkInterfaceSet: [] }),
    architecture: spec.image.architecture,
    cpuOptions: renderCpu(seenType(instance, region)),
    virtualizationType: 'hvm',
    hypervisor: 'xen',
    enaSupport: true,
    rootDeviceType: 'ebs',
    rootDeviceName: ROOT_DEVICE,
    blockDeviceMapping: renderDisks(instance, region),
    monitoring: { state: settings.monitoring ? 'enabled' : 'disabled' },
    ebsOptimized: settings.ebsOptimized,
    metadataOptions: { state: 'applied', ...settings.metadataOptions },
    iamInstanceProfile: profile && renderProfile(profile),
    instanceLifecycle: instance.spotRequest && 'spot',
    spotInstanceRequestId: instance.spotRequest?.id,
    capacityReservationId,
    capacityReservationSpecification: capacityReservationId
      ? { capacityReservationPreference: preference, capacityReservationTarget: { capacityReservationId } }
      : { capacityReservationPreference: preference ?? 'open' },
    hibernationOptions: { configured: false },
    enclaveOptions: { enabled: false },
    maintenanceOptions: { autoRecovery: 'default' },
    tagSet: renderTags(region.visibility, instance.tags),
  };
}

/** A terminated instance has none of these, not even its subnet. */
function renderNetwork(eni: NetworkInterface, further: NetworkInterface[], region: Region): XmlFields {
  const { privateDnsName, publicDnsName } = dnsNamesOf(eni, region);
  return {
    subnetId: eni.subnet.id,
    vpcId: eni.subnet.vpc.id,
    privateIpAddress: eni.privateIp,
    privateDnsName,
    privateDnsNameOptions: {
      hostnameType: 'ip-name',
      enableResourceNameDnsARecord: false,
      enableResourceNameDnsAAAARecord: false,
    },
    ipAddress: publicIpOf(eni, region),
    dnsName: publicDnsName,
    sourceDestCheck: eni.sourceDestCheck,
    groupSet: renderGroupSet(eni.groups),
    networkInterfaceSet: [eni, ...further].map((each) => ({ ...renderInterface(each, region), tagSet: undefined })),
  };
}

const filters: Fields<Instance> = {
  'instance-id': (instance) => instance.id,
  'instance-state-name': (instance) => instance.state,
  'instance-state-code': (instance) => STATE_CODES[instance.state],
  'instance-type': seenType,
  'image-id': (instance) => instance.spec.image.id,
  architecture: (instance) => instance.spec.image.architecture,
  'client-token': (instance) => instance.clientToken,
  'reservation-id': (instance) => instance.reservationId,
  'launch-index': (instance) => instance.launchIndex,
  'key-name': (instance) => instance.spec.keyName,
  'availability-zone': (instance) => instance.subnet.zone,
  'placement-group-name': (instance) => instance.spec.placementGroup?.name,
  'instance-lifecycle': (instance) => instance.spotRequest && 'spot',
  'spot-instance-request-id': (instance) => instance.spotRequest?.id,
  'subnet-id': ({ networkInterface: eni }) => eni?.subnet.id,
  'vpc-id': ({ networkInterface: eni }) => eni?.subnet.vpc.id,
  'private-ip-address': ({ networkInterface: eni }) => eni?.privateIp,
  'ip-address': ({ networkInterface: eni }, region) => eni && publicIpOf(eni, region),
  'instance.group-id': ({ networkInterface: eni }) => eni?.groups.map((group) => group.id),
  'instance.group-name': ({ networkInterface: eni }) => eni?.groups.map((group) => group.name),
  'network-interface.network-interface-id': ({ networkInterface: eni }) => eni?.id,
  'block-device-mapping.volume-id': ({ disks }, { visibility }) =>
    visibility.allSeen(disks.values()).map(({ volume }) => volume.id),
};

export const describeInstancesActions: Handlers = {
  DescribeInstances(region, params) {
    const page = search(region, params, { table: () => region.instances, idParam: 'InstanceId', filters });
    const reservations = new Map<string, XmlFields[]>();
    for (const instance of page.items) {
      const members = reservations.get(instance.reservationId) ?? [];
      members.push(renderInstance(instance, region));
      reservations.set(instance.reservationId, members);
    }
    const reservationSet = [...reservations].map(([reservationId, instancesSet]) => ({
      reservationId,
      ownerId: region.account,
      groupSet: [],
      instancesSet,
    }));
    return { reservationSet, nextToken: page.nextToken };
  },
};
