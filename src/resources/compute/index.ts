import type { Kind } from '../kind.js';
import { instance } from './instance.js';
import { keyPair } from './key-pair.js';
import { placementGroup } from './placement-group.js';

export const COMPUTE_KINDS: readonly Kind[] = [instance, keyPair, placementGroup];
