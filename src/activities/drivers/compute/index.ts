import type { Driver } from '../../driver.js';
import { instanceDriver } from './instance/index.js';

export const COMPUTE_DRIVERS: readonly Driver[] = [instanceDriver];
