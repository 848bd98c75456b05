import type { Driver } from '../../driver.js';
import { ebsVolumeDriver } from './ebs-volume.js';
import { ec2TagDriver } from './ec2-tag.js';
import { instanceDriver } from './instance/index.js';
import { keyPairDriver } from './key-pair.js';
import { placementGroupDriver } from './placement-group.js';
import { spotInstanceRequestDriver } from './spot-instance-request/index.js';
import { volumeAttachmentDriver } from './volume-attachment.js';

export const COMPUTE_DRIVERS: readonly Driver[] = [
  instanceDriver,
  keyPairDriver,
  placementGroupDriver,
  spotInstanceRequestDriver,
  ec2TagDriver,
  ebsVolumeDriver,
  volumeAttachmentDriver,
];
