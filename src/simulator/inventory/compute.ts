import type { Instance, InstanceState, MetadataOptions } from '../ec2/compute/model.js';
import type { Region } from '../ec2/core/region.js';
import { publicIpOf } from '../ec2/network/interfaces.js';
import { type StorageFields, storageFields, volumeStateOf } from '../ec2/storage/volumes.js';
import { copies, type Listed } from './live.js';

interface InstanceFields {
  state: InstanceState;
  instanceType: string;
  imageId: string;
  subnetId: string;
  zone: string;
  privateIp?: string;
  publicIp?: string;
  securityGroupIds: string[];
  sourceDestCheck?: boolean;
  keyName?: string;
  /** Decoded. */
  userData?: string;
  /** The profile's name. */
  iamInstanceProfile?: string;
  monitoring: boolean;
  ebsOptimized: boolean;
  disableApiTermination: boolean;
  metadataOptions: MetadataOptions;
  placementGroup?: string;
  capacityReservation: { preference?: string; id?: string };
  market: 'on-demand' | 'spot';
  spotRequestId?: string;
  clientToken?: string;
  launchIndex: number;
}

export interface ComputeInventory {
  instances: Listed<InstanceFields>;
  volumes: Listed<
    StorageFields & {
      state: string;
      zone: string;
      instanceId?: string;
      device?: string;
      attachmentState?: string;
      deleteOnTermination: boolean;
    }
  >;
  keyPairs: Listed<{ name: string; keyType: string; fingerprint: string; publicKey: string }>;
  placementGroups: Listed<{ name: string; strategy: string; partitionCount?: number; spreadLevel?: string }>;
  /** Those that are open, active or disabled. */
  spotRequests: Listed<{
    state: string;
    status: string;
    type: string;
    price?: number;
    instanceType: string;
    instanceId?: string;
  }>;
}

export function computeInventory(region: Region): ComputeInventory {
  return {
    instances: copies(region.instances, (instance) => instanceFields(instance, region)),
    volumes: copies(region.volumes, (volume) => ({
      state: volumeStateOf(volume, region),
      zone: volume.zone,
      ...storageFields(volume),
      instanceId: volume.attachment?.instance.id,
      device: volume.attachment?.device,
      attachmentState: volume.attachment?.state,
      deleteOnTermination: volume.attachment?.deleteOnTermination ?? false,
    })),
    keyPairs: copies(region.keyPairs, ({ name, type, fingerprint, publicKey }) => ({
      name,
      keyType: type,
      fingerprint,
      publicKey,
    })),
    placementGroups: copies(region.placementGroups, ({ name, strategy, partitionCount, spreadLevel }) => ({
      name,
      strategy,
      partitionCount,
      spreadLevel,
    })),
    spotRequests: copies(region.spotRequests, ({ state, status, terms, spec, instance }) => ({
      state,
      status,
      type: terms.type,
      price: terms.maxPrice,
      instanceType: spec.settings.instanceType,
      instanceId: instance?.id,
    })),
  };
}

function instanceFields(instance: Instance, region: Region): InstanceFields {
  const { spec, settings, networkInterface: eni } = instance;
  return {
    state: instance.state,
    instanceType: settings.instanceType,
    imageId: spec.image.id,
    subnetId: instance.subnet.id,
    zone: instance.subnet.zone,
    privateIp: eni?.privateIp,
    publicIp: eni && publicIpOf(eni, region),
    securityGroupIds: eni?.groups.map(({ id }) => id) ?? [],
    sourceDestCheck: eni?.sourceDestCheck,
    keyName: spec.keyName,
    userData: settings.userData && Buffer.from(settings.userData, 'base64').toString(),
    iamInstanceProfile: instance.profile?.arn.split('/').at(-1),
    monitoring: settings.monitoring,
    ebsOptimized: settings.ebsOptimized,
    disableApiTermination: settings.disableApiTermination,
    metadataOptions: { ...settings.metadataOptions },
    placementGroup: spec.placementGroup?.name,
    capacityReservation: { ...spec.capacityReservation },
    market: instance.spotRequest ? 'spot' : 'on-demand',
    spotRequestId: instance.spotRequest?.id,
    clientToken: instance.clientToken,
    launchIndex: instance.launchIndex,
  };
}
