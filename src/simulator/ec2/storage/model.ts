import type { Instance } from '../compute/model.js';
import type { Resource } from '../core/table.js';

/** The part of a volume that ModifyVolume can change. */
export interface VolumeShape {
  readonly type: string;
  readonly size: number;
  readonly iops: number | undefined;
  readonly throughput: number | undefined;
}

export interface Volume extends Resource {
  /** An `available` volume with an attachment reads as `in-use`. */
  state: 'creating' | 'available' | 'deleting';
  readonly zone: string;
  readonly createdAt: Date;
  readonly encrypted: boolean;
  readonly kmsKeyId: string | undefined;
  readonly snapshotId: string | undefined;
  shape: VolumeShape;
  attachment?: VolumeAttachment;
  /** Oldest first. */
  readonly modifications: VolumeModification[];
}

export interface VolumeAttachment {
  state: 'attaching' | 'attached' | 'detaching';
  readonly volume: Volume;
  readonly instance: Instance;
  readonly device: string;
  readonly at: Date;
  deleteOnTermination: boolean;
}

export interface VolumeModification {
  state: 'modifying' | 'optimizing' | 'completed';
  readonly original: VolumeShape;
  readonly target: VolumeShape;
  readonly startedAt: Date;
}
