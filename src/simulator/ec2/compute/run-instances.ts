import { type Strike, strikesOf } from '../../faults/strike.js';
import { Ec2Error, invalidValue, PartialFailure } from '../../protocol/errors.js';
import type { Params } from '../../protocol/params.js';
import type { XmlFields } from '../../protocol/xml.js';
import type { Handlers } from '../core/handler.js';
import { KINDS } from '../core/kinds.js';
import type { Region } from '../core/region.js';
import { readTagSpecifications } from '../core/tags.js';
import { renderInstance } from './describe-instances.js';
import { launch } from './launch.js';
import { namedZone } from './launch-network.js';
import { MAX_INSTANCES_PER_CALL, readLaunchSpec } from './launch-spec.js';
import { boot, failToBoot, stateReason } from './lifecycle.js';
import type { Instance } from './model.js';
import { type Demand, tryToPlace } from './placement.js';
import { HOLDING_STATUSES, markFulfilled, openRequest, type SpotOrder } from './spot-lifecycle.js';
import { readMarketOptions } from './spot-terms.js';

const TAGGED_AT_LAUNCH = ['instance', 'volume', 'network-interface'];
const SPOT_REQUEST = KINDS.spotRequest.type;

function readDemand(params: Params): Demand {
  const min = params.integer('MinCount', 1) ?? params.missing('MinCount');
  const max = params.integer('MaxCount', 1) ?? params.missing('MaxCount');
  if (min > max) throw invalidValue('MinCount must not be greater than MaxCount.');
  if (max > MAX_INSTANCES_PER_CALL) {
    throw new Ec2Error('ResourceCountExceeded', `One call can launch at most ${MAX_INSTANCES_PER_CALL} instances.`);
  }
  return { min, max, spot: readMarketOptions(params) };
}

function runInstances(region: Region, params: Params): Instance[] {
  const demand = readDemand(params);
  const tags = readTagSpecifications(params, demand.spot ? [...TAGGED_AT_LAUNCH, SPOT_REQUEST] : TAGGED_AT_LAUNCH);
  const spec = readLaunchSpec(region, params, tags);
  const clientToken = params.text('ClientToken');
  const order = demand.spot && { spec, terms: demand.spot, tags: tags.get(SPOT_REQUEST), clientToken };

  const placement = tryToPlace(region, spec, demand);
  if (placement instanceof Ec2Error) throw order ? leaveRequestsOpen(region, order, demand.min, placement) : placement;
  region.throttle.takeInstances('RunInstances', placement.privateIps.length);
  const instances = launch(region, spec, placement, {
    clientToken,
    spotRequest: order && (() => openRequest(region, order)),
  });
  for (const instance of instances) markFulfilled(region, instance);
  return instances;
}

/**
 * AWS does not promise that a spot launch refused for its price or for capacity leaves no request waiting, so here it
 * leaves some, once for each token. They can still fill.
 */
function leaveRequestsOpen(region: Region, order: SpotOrder, count: number, refusal: Ec2Error): Ec2Error {
  const isRepeat =
    order.clientToken && region.spotRequests.all().some(({ clientToken }) => clientToken === order.clientToken);
  if (isRepeat || !HOLDING_STATUSES.has(refusal.code)) return refusal;
  for (let opened = 0; opened < count; opened++) openRequest(region, order);
  return new PartialFailure(refusal.code, refusal.message);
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
