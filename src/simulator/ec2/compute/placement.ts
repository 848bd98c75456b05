import { Ec2Error, invalidCombination } from '../../protocol/errors.js';
import type { Offering } from '../core/market.js';
import type { Region } from '../core/region.js';
import type { Subnet } from '../network/model.js';
import type { LaunchSpec, SpotTerms } from './model.js';

/** Where a launch goes, with an address for each instance that fits. */
export interface Placement {
  subnet: Subnet;
  privateIps: string[];
}

export interface Demand {
  min: number;
  max: number;
  spot: SpotTerms | undefined;
}

export function offeringOf(instanceType: string, { zone }: Subnet, isSpot: boolean): Offering {
  return { instanceType, zone, market: isSpot ? 'spot' : 'on-demand' };
}

export function noCapacity({ instanceType, zone }: Offering): Ec2Error {
  const message = `We currently do not have sufficient ${instanceType} capacity in the Availability Zone you requested (${zone}).`;
  return new Ec2Error('InsufficientInstanceCapacity', message);
}

/** Finds room for as many as fit, or gives the reason why fewer than `min` do. It takes nothing. */
export function tryToPlace(region: Region, spec: LaunchSpec, demand: Demand): Placement | Ec2Error {
  try {
    return place(region, spec, demand);
  } catch (error) {
    if (error instanceof Ec2Error) return error;
    throw error;
  }
}

function place(region: Region, spec: LaunchSpec, { min, max, spot }: Demand): Placement {
  const { market } = region.world;
  const { instanceType } = spec.settings;
  const { subnets, privateIp, existingInterface } = spec.network;
  if (max > 1 && (privateIp || existingInterface)) {
    throw invalidCombination('A launch of several instances cannot name a private address or an existing interface.');
  }

  const bid = spot?.maxPrice ?? Number.POSITIVE_INFINITY;
  const affordable = subnets.filter(({ zone }) => market.spotPrice(instanceType, zone) <= bid);
  if (affordable.length === 0) {
    const price = market.spotPrice(instanceType, subnets[0].zone);
    const message = `Your Spot request price of ${bid} is lower than the minimum required fulfillment price of ${price}.`;
    throw new Ec2Error('SpotMaxPriceTooLow', message);
  }

  const offeringIn = (subnet: Subnet): Offering => offeringOf(instanceType, subnet, spot !== undefined);
  const roomIn = (subnet: Subnet): number => Math.min(max, market.room(offeringIn(subnet)));
  const subnet = affordable.reduce((best, other) => (roomIn(other) > roomIn(best) ? other : best));
  if (roomIn(subnet) < min) throw noCapacity(offeringIn(subnet));

  if (existingInterface) return { subnet, privateIps: [existingInterface.privateIp] };
  return { subnet, privateIps: privateIp ? [subnet.pool.choose(privateIp)] : subnet.pool.find(min, roomIn(subnet)) };
}
