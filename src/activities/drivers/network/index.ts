import type { Driver } from '../../driver.js';
import { subnetDriver } from './subnet.js';
import { vpcDriver } from './vpc.js';

export const NETWORK_DRIVERS: readonly Driver[] = [vpcDriver, subnetDriver];
