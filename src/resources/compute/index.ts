import type { Kind } from '../kind.js';
import { ebsVolume } from './ebs-volume.js';
import { ec2Tag } from './ec2-tag.js';
import { instance } from './instance.js';
import { keyPair } from './key-pair.js';
import { placementGroup } from './placement-group.js';
import { spotInstanceRequest } from './spot-instance-request.js';
import { volumeAttachment } from './volume-attachment.js';

export const COMPUTE_KINDS: readonly Kind[] = [
  instance,
  keyPair,
  placementGroup,
  spotInstanceRequest,
  ec2Tag,
  ebsVolume,
  volumeAttachment,
];
