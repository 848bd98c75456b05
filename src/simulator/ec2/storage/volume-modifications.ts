import { Ec2Error, invalidValue } from '../../protocol/errors.js';
import type { XmlFields } from '../../protocol/xml.js';
import { search } from '../core/describe.js';
import type { Handlers } from '../core/handler.js';
import type { Region } from '../core/region.js';
import type { Volume, VolumeModification } from './model.js';
import { readShape } from './volume-shape.js';
import { requireSettled } from './volumes.js';

const MAX_MODIFICATIONS_PER_DAY = 4;
const DAY_MS = 24 * 60 * 60 * 1000;
const PROGRESS = { modifying: 0, optimizing: 50, completed: 100 };

function checkModifiable({ id, modifications }: Volume): void {
  if (modifications.some(({ state }) => state !== 'completed')) {
    throw new Ec2Error('IncorrectModificationState', `Volume ${id} is already being modified.`);
  }
  const recent = modifications.filter(({ startedAt }) => Date.now() - startedAt.getTime() < DAY_MS);
  if (recent.length >= MAX_MODIFICATIONS_PER_DAY) {
    throw new Ec2Error('VolumeModificationRateExceeded', `Volume ${id} has been modified too often in 24 hours.`);
  }
}

function latestModification(volume: Volume, { visibility }: Region): VolumeModification | undefined {
  return visibility.allSeen(volume.modifications).at(-1);
}

function render(volume: Volume, { state, original, target, startedAt }: VolumeModification): XmlFields {
  return {
    volumeId: volume.id,
    modificationState: state,
    progress: PROGRESS[state],
    startTime: startedAt,
    originalSize: original.size,
    originalVolumeType: original.type,
    originalIops: original.iops,
    originalThroughput: original.throughput,
    targetSize: target.size,
    targetVolumeType: target.type,
    targetIops: target.iops,
    targetThroughput: target.throughput,
  };
}

export const volumeModificationActions: Handlers = {
  /** The volume reads as changed once the modification is `optimizing`. */
  ModifyVolume(region, params) {
    const volume = region.volumes.get(params.required('VolumeId'));
    const original = volume.shape;
    const target = readShape(params, 'Size', original);
    requireSettled(volume);
    checkModifiable(volume);
    if (target.size < original.size) throw invalidValue('New size cannot be smaller than existing size');

    const modification: VolumeModification = { state: 'modifying', original, target, startedAt: new Date() };
    volume.modifications.push(region.visibility.created(modification));
    region.settle(() => {
      volume.shape = target;
      modification.state = 'optimizing';
      region.settle(() => {
        modification.state = 'completed';
      });
    });
    return { volumeModification: render(volume, modification) };
  },

  DescribeVolumesModifications(region, params) {
    const { items, nextToken } = search(region, params, {
      table: () => region.volumes,
      idParam: 'VolumeId',
      filters: {
        'volume-id': (volume) => volume.id,
        'modification-state': (volume) => latestModification(volume, region)?.state,
      },
    });
    const volumeModificationSet = items.flatMap((volume) => {
      const modification = region.visibility.shown(latestModification(volume, region));
      if (modification) return render(volume, modification);
      if (!params.has('VolumeId')) return [];
      throw new Ec2Error(
        'InvalidVolumeModification.NotFound',
        `Modification for volume '${volume.id}' does not exist.`,
      );
    });
    return { volumeModificationSet, nextToken };
  },
};
