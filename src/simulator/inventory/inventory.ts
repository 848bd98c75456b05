import type { Region } from '../ec2/core/region.js';
import { type ComputeInventory, computeInventory } from './compute.js';
import { type NetworkInventory, networkInventory } from './network.js';

export type Inventory = NetworkInventory & ComputeInventory;

export function inventoryOf(region: Region): Inventory {
  return { ...networkInventory(region), ...computeInventory(region) };
}
