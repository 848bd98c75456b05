import type { Region } from '../core/region.js';
import { addInterface } from '../network/interfaces.js';
import { attach } from '../storage/volumes.js';
import { takeCapacity } from './lifecycle.js';
import type { DiskSpec, Instance, LaunchSpec, SpotRequest } from './model.js';
import type { Placement } from './placement.js';

interface Origin {
  clientToken?: string | undefined;
  /** Gives the spot request of each instance in turn. */
  spotRequest?: (() => SpotRequest) | undefined;
}

/** Makes one reservation of `pending` instances, with their interfaces and volumes. The caller boots them. */
export function launch(
  region: Region,
  spec: LaunchSpec,
  { subnet, privateIps }: Placement,
  origin: Origin,
): Instance[] {
  const reservationId = region.newId('r');
  return privateIps.map((privateIp, launchIndex) => {
    const instance = region.instances.add({
      ...region.instances.identity(spec.tags.get('instance')),
      spec,
      settings: { ...spec.settings },
      subnet,
      reservationId,
      launchIndex,
      clientToken: origin.clientToken,
      spotRequest: origin.spotRequest?.(),
      wantsPublicIp: spec.network.publicIp ?? subnet.mapPublicIpOnLaunch,
      disks: new Map(),
      furtherInterfaces: [],
      state: 'pending',
      launchedAt: new Date(),
      holdsCapacity: false,
      profile: spec.profileArn ? { id: region.newId('iip-assoc'), arn: spec.profileArn } : undefined,
    });
    takeCapacity(region, instance);
    connect(region, instance, privateIp);
    for (const disk of spec.disks) addDisk(region, instance, disk);
    return instance;
  });
}

function connect(region: Region, instance: Instance, privateIp: string): void {
  const { network, tags } = instance.spec;
  const eni =
    network.existingInterface ??
    addInterface(region, {
      ...region.interfaces.implicitIdentity(tags.get('network-interface')),
      subnet: instance.subnet,
      type: 'interface',
      privateIp,
      description: '',
      groups: network.groups,
    });
  const { deleteOnTermination } = network;
  eni.attachment = { id: region.newId('eni-attach'), at: instance.launchedAt, instance, deleteOnTermination };
  instance.networkInterface = eni;
}

function addDisk(region: Region, instance: Instance, { device, deleteOnTermination, ...contents }: DiskSpec): void {
  const volume = region.volumes.add({
    ...region.volumes.identity(instance.spec.tags.get('volume')),
    ...contents,
    state: 'available',
    zone: instance.subnet.zone,
    createdAt: instance.launchedAt,
    modifications: [],
  });
  attach({ state: 'attached', volume, instance, device, at: instance.launchedAt, deleteOnTermination });
}
