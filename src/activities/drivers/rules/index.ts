import type { Driver } from '../../driver.js';

export const RULES_DRIVERS: readonly Driver[] = [];
