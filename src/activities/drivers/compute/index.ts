import type { Driver } from '../../driver.js';
import { instanceDriver } from './instance/index.js';
import { keyPairDriver } from './key-pair.js';
import { placementGroupDriver } from './placement-group.js';

export const COMPUTE_DRIVERS: readonly Driver[] = [instanceDriver, keyPairDriver, placementGroupDriver];
