import { type Strike, strikesOf } from '../../faults/strike.js';
import { Ec2Error, invalidValue } from '../../protocol/errors.js';
import type { Params } from '../../protocol/params.js';
import type { XmlFields } from '../../protocol/xml.js';
import type { Handlers } from '../core/handler.js';
import type { Region } from '../core/region.js';
import { readTagSpecifications } from '../core/tags.js';
import { renderInstance } from './describe-instances.js';
import { launch } from './launch.js';
import { namedZone } from './launch-network.js';
import { readLaunchSpec } from './launch-spec.js';
import { boot, failToBoot, stateReason } from './lifecycle.js';
import type { Instance } from './model.js';
import { place } from './placement.js';

const MAX_INSTANCES_PER_CALL = 1000;
const TAGGED_AT_LAUNCH = ['instance', 'volume', 'network-interface'];

function runInstances(region: Region, params: Params): Instance[] {
  const min = params.integer('MinCount', 1) ?? params.missing('MinCount');
  const max = params.integer('MaxCount', 1) ?? params.missing('MaxCount');
  if (min > max) throw invalidValue('MinCount must not be greater than MaxCount.');
  if (max > MAX_INSTANCES_PER_CALL) {
    throw new Ec2Error('ResourceCountExceeded', `One call can launch at most ${MAX_INSTANCES_PER_CALL} instances.`);
  }
  const spec = readLaunchSpec(region, params, readTagSpecifications(params, TAGGED_AT_LAUNCH));
  const placement = place(region, spec, { min, max, spot: undefined });
  region.throttle.takeInstances('RunInstances', placement.privateIps.length);
  return launch(region, spec, placement, { clientToken: params.text('ClientToken') });
}

/** Faults take their victims from the lowest launch indexes. The rest boot as usual. */
function bootUnderFaults(region: Region, instances: readonly Instance[], strikes: readonly Strike[]): void {
  const healthy = [...instances];
  for (const strike of strikesOf(strikes, 'die-pending', 'stay-pending')) {
    const victims = healthy.splice(0, strike.members);
    if (strike.kind === 'stay-pending') strike.hold(() => boot(region, victims, 0));
    else failToBoot(region, victims, stateReason(strike.code, strike.message ?? 'The launch failed'));
  }
  boot(region, healthy);
}

function renderLaunch(region: Region, instances: readonly Instance[]): XmlFields {
  if (instances.some(({ state }) => state === 'terminated')) {
    throw new Ec2Error('IdempotentInstanceTerminated', 'An instance launched with this token has been terminated.');
  }
  // EC2 answers before the volumes are attached.
  const instancesSet = region.world.disorder
    .shuffled(instances)
    .map((instance) => ({ ...renderInstance(instance, region), blockDeviceMapping: [] }));
  return { reservationId: instances[0]?.reservationId, ownerId: region.account, groupSet: [], instancesSet };
}

export const runInstancesActions: Handlers = {
  RunInstances(region, params, strikes) {
    const create = () => {
      const instances = runInstances(region, params);
      bootUnderFaults(region, instances, strikes);
      return () => renderLaunch(region, instances);
    };
    return region.tokens.once(params, create, namedZone(region, params));
  },
};
