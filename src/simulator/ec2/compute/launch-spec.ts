import { Ec2Error, notModelled } from '../../protocol/errors.js';
import { Params } from '../../protocol/params.js';
import type { Region } from '../core/region.js';
import { readEncryption, readShape } from '../storage/volume-shape.js';
import { ROOT_DEVICE, ROOT_SHAPE, ROOT_SNAPSHOT_ID, WITHDRAWN_IMAGE } from './images.js';
import { keyPairNamed } from './key-pairs.js';
import { readNetwork } from './launch-network.js';
import type { DiskSpec, LaunchSpec, PlacementGroup } from './model.js';
import { placementGroupNamed } from './placement-groups.js';
import { checkBootable, readProfileArn, readSettings } from './settings.js';

export const MAX_INSTANCES_PER_CALL = 1000;

/** Reads what RunInstances takes at its top level, and RequestSpotInstances under `LaunchSpecification`. */
export function readLaunchSpec(region: Region, params: Params, tags: LaunchSpec['tags']): LaunchSpec {
  if (params.has('LaunchTemplate')) throw notModelled('launch templates');
  const imageId = params.required('ImageId');
  if (imageId === WITHDRAWN_IMAGE) throw new Ec2Error('AuthFailure', `Not authorized for images: [${imageId}]`);
  const image = region.images.get(imageId);
  const settings = readSettings(params);
  checkBootable(image, settings);
  const keyName = params.text('KeyName');
  const reservation = params.at('CapacityReservationSpecification');
  return {
    image,
    settings,
    disks: readDisks(params),
    network: readNetwork(region, params),
    keyName: keyName ? keyPairNamed(region, keyName).name : undefined,
    profileArn: readProfileArn(region, params),
    placementGroup: readPlacementGroup(region, params.at('Placement')),
    tenancy: params.oneOf('Placement.Tenancy', ['default', 'dedicated', 'host']) ?? 'default',
    cpuCredits: params.oneOf('CreditSpecification.CpuCredits', ['standard', 'unlimited']),
    capacityReservation: {
      preference: reservation.oneOf('CapacityReservationPreference', ['open', 'none', 'capacity-reservations-only']),
      id: reservation.text('CapacityReservationTarget.CapacityReservationId'),
    },
    tags,
  };
}

function readPlacementGroup(region: Region, placement: Params): PlacementGroup | undefined {
  const id = placement.text('GroupId');
  const name = placement.text('GroupName');
  if (id) return region.placementGroups.get(id);
  return name ? placementGroupNamed(region, name) : undefined;
}

/** The image's root disk, with any overrides, and the further disks. Instance-store mappings make no volume. */
function readDisks(params: Params): DiskSpec[] {
  const byDevice = new Map<string, Params>();
  for (const mapping of params.structs('BlockDeviceMapping').filter((mapping) => mapping.has('Ebs'))) {
    const device = mapping.required('DeviceName');
    if (byDevice.has(device)) throw invalidMapping(`The device '${device}' is used in more than one mapping`);
    byDevice.set(device, mapping.at('Ebs'));
  }
  if (!byDevice.has(ROOT_DEVICE)) byDevice.set(ROOT_DEVICE, Params.parse({}));
  return [...byDevice].map(([device, ebs]) => readDisk(device, ebs));
}

function readDisk(device: string, ebs: Params): DiskSpec {
  const isRoot = device === ROOT_DEVICE;
  const shape = readShape(ebs, 'VolumeSize', isRoot ? ROOT_SHAPE : undefined);
  if (isRoot && shape.size < ROOT_SHAPE.size) {
    throw invalidMapping(`Volume of size ${shape.size}GB is smaller than its snapshot of ${ROOT_SHAPE.size}GB`);
  }
  return {
    device,
    shape,
    ...readEncryption(ebs),
    snapshotId: isRoot ? ROOT_SNAPSHOT_ID : ebs.text('SnapshotId'),
    deleteOnTermination: ebs.boolean('DeleteOnTermination') ?? true,
  };
}

function invalidMapping(message: string): Ec2Error {
  return new Ec2Error('InvalidBlockDeviceMapping', message);
}
