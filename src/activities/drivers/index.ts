import { mapValues } from '../../model/json.js';
import { typeOfAddress } from '../../model/keys.js';
import type { Traits } from '../../model/work.js';
import type { Driver } from '../driver.js';
import { COMPUTE_DRIVERS } from './compute/index.js';
import { NETWORK_DRIVERS } from './network/index.js';
import { RULES_DRIVERS } from './rules/index.js';

export const DRIVERS: readonly Driver[] = [...NETWORK_DRIVERS, ...RULES_DRIVERS, ...COMPUTE_DRIVERS];

const BY_TYPE = Object.fromEntries(DRIVERS.map((driver) => [driver.kind.type, driver]));

export function driverOf(address: string): Driver {
  const driver = BY_TYPE[typeOfAddress(address)];
  if (!driver) throw new Error(`This worker has no driver for ${address}`);
  return driver;
}

export const TRAITS: Record<string, Traits> = mapValues(BY_TYPE, ({ kind, survey, steps }) => ({
  repeatGuard: kind.repeatGuard,
  surveyed: survey !== undefined,
  discardUnready: kind.discardUnready ?? false,
  goesBefore: kind.goesBefore ?? [],
  endsWith: kind.endsWith,
  looseReferences: kind.looseReferences ?? [],
  aliases: kind.aliases ?? [],
  hasSecrets: kind.secret !== undefined,
  steps: steps.map((step) => ({
    name: step.name,
    on: step.on ?? [],
    onCreate: step.onCreate ?? false,
    ifObserved: step.ifObserved,
    mutates: 'act' in step,
  })),
}));
