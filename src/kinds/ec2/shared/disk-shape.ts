import {
  DescribeVolumesModificationsCommand,
  ModifyVolumeCommand,
  type ModifyVolumeRequest,
} from '@aws-sdk/client-ec2';
import { notYet, ProblemError } from '../../errors.js';
import type { Ec2 } from '../client/ec2.js';
import { exactly } from '../client/filters.js';

export type DiskShape = Pick<ModifyVolumeRequest, 'Size' | 'VolumeType' | 'Iops' | 'Throughput'>;

/** Long enough for the wait that started a change to see it fail. After that it belongs to an earlier apply. */
const FAILURE_MEMORY_MS = 60_000;

/**
 * Changes a disk, and returns once the new shape is usable. EC2 allows only four changes a day, so a repeat first
 * looks for the change that an earlier try may have started.
 */
export async function reshapeDisk(ec2: Ec2, VolumeId: string, shape: DiskShape): Promise<void> {
  const Filters = exactly({ 'volume-id': VolumeId });
  const changes = await ec2.list(
    (NextToken) => new DescribeVolumesModificationsCommand({ Filters, NextToken }),
    (page) => page.VolumesModifications,
  );
  const latest = changes.sort((a, b) => Number(a.StartTime) - Number(b.StartTime)).at(-1);
  const pairs = [
    [shape.Size, latest?.TargetSize],
    [shape.VolumeType, latest?.TargetVolumeType],
    [shape.Iops, latest?.TargetIops],
    [shape.Throughput, latest?.TargetThroughput],
  ];
  const isOldFailure =
    latest?.ModificationState === 'failed' &&
    Date.now() - Number(latest.EndTime ?? latest.StartTime) > FAILURE_MEMORY_MS;
  const isStarted =
    latest !== undefined &&
    !isOldFailure &&
    pairs.every(([wanted, target]) => wanted === undefined || wanted === target);
  const change = isStarted
    ? latest
    : (await ec2.send(new ModifyVolumeCommand({ VolumeId, ...shape }))).VolumeModification;
  if (change?.ModificationState === 'failed') {
    throw new ProblemError(
      'invalid',
      'VolumeModificationFailed',
      change.StatusMessage ?? `EC2 could not change ${VolumeId}`,
    );
  }
  if (change?.ModificationState === 'modifying') throw notYet('modifying', `${VolumeId} is being changed`);
}
