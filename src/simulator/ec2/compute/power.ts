import { Ec2Error, invalidValue, PartialFailure } from '../../protocol/errors.js';
import type { Params } from '../../protocol/params.js';
import type { Handler, Handlers } from '../core/handler.js';
import type { Region } from '../core/region.js';
import { renderState } from './describe-instances.js';
import { boot, offeringFor, releaseCapacity, stop, takeCapacity, terminate } from './lifecycle.js';
import type { Instance, InstanceState } from './model.js';
import { noCapacity } from './placement.js';
import { checkBootable } from './settings.js';

const MAX_IDS_PER_CALL = 1000;

export function instanceFrom(region: Region, params: Params): Instance {
  return region.instances.get(params.required('InstanceId'));
}

/** One unknown ID fails the whole call. */
export function instancesFrom(region: Region, params: Params): Instance[] {
  const ids = params.requiredList('InstanceId');
  if (ids.length > MAX_IDS_PER_CALL) throw invalidValue(`A call can name at most ${MAX_IDS_PER_CALL} instances.`);
  return ids.map((id) => region.instances.get(id));
}

export function requireState({ id, state }: Instance, ...allowed: InstanceState[]): void {
  if (!allowed.includes(state)) {
    throw new Ec2Error(
      'IncorrectInstanceState',
      `The instance '${id}' is '${state}', not '${allowed.join("' or '")}'.`,
    );
  }
}

function stateChange(change: (region: Region, instances: readonly Instance[]) => void): Handler {
  return (region, params) => {
    const instances = instancesFrom(region, params);
    region.throttle.takeInstances(params.required('Action'), instances.length);
    const before = instances.map((instance) => ({ instance, previousState: renderState(instance.state) }));
    change(region, instances);
    return {
      instancesSet: before.map(({ instance, previousState }) => ({
        instanceId: instance.id,
        previousState,
        currentState: renderState(instance.state),
      })),
    };
  };
}

/** A protected instance saves the others in its zone. Those in other zones are terminated, and the call still fails. */
function terminateUnprotected(region: Region, instances: readonly Instance[]): void {
  const guarded = instances.filter(({ settings, state }) => settings.disableApiTermination && state !== 'terminated');
  const sparedZones = new Set(guarded.map(({ subnet }) => subnet.zone));
  const doomed = instances.filter(({ subnet }) => !sparedZones.has(subnet.zone));
  terminate(region, doomed);
  if (guarded[0]) {
    const Failure = doomed.length > 0 ? PartialFailure : Ec2Error;
    throw new Failure('OperationNotPermitted', protectedBy('disableApiTermination', guarded[0], 'terminated'));
  }
}

function protectedBy(attribute: string, { id }: Instance, fate: string): string {
  return `The instance '${id}' may not be ${fate}. Modify its '${attribute}' instance attribute and try again.`;
}

function stopAll(region: Region, instances: readonly Instance[]): void {
  for (const instance of instances) {
    requireState(instance, 'running', 'stopping', 'stopped');
    if (instance.settings.disableApiStop) {
      throw new Ec2Error('OperationNotPermitted', protectedBy('disableApiStop', instance, 'stopped'));
    }
    const { spotRequest } = instance;
    if (spotRequest?.terms.type === 'one-time' || spotRequest?.state === 'cancelled') {
      throw new Ec2Error('UnsupportedOperation', `The Spot Instance '${instance.id}' has no persistent request.`);
    }
  }
  stop(region, instances);
}

function startAll(region: Region, instances: readonly Instance[]): void {
  for (const instance of instances) requireState(instance, 'stopped', 'pending', 'running');
  const stopped = instances.filter(({ state }) => state === 'stopped');
  for (const instance of stopped) checkStartable(region, instance);
  takeCapacityForAll(region, stopped);
  for (const instance of stopped) {
    instance.state = 'pending';
    instance.stateReason = undefined;
    instance.launchedAt = new Date();
  }
  boot(region, stopped);
}

function checkStartable(region: Region, { id, spec, settings, typeChange, spotRequest }: Instance): void {
  if (typeChange && Date.now() - typeChange.at < region.world.timing.launchPlanMs) {
    throw invalidValue(
      `Invalid value '${typeChange.from}' for instanceType. ` +
        `LaunchPlan instance type does not match attribute value ${settings.instanceType}`,
    );
  }
  if (spotRequest && spotRequest.state !== 'disabled') {
    throw new Ec2Error('IncorrectSpotRequestState', `The Spot request of '${id}' is '${spotRequest.state}'.`);
  }
  checkBootable(spec.image, settings);
}

function takeCapacityForAll(region: Region, instances: readonly Instance[]): void {
  for (const instance of instances) {
    if (region.world.market.room(offeringFor(instance)) < 1) {
      for (const other of instances) releaseCapacity(region, other);
      throw noCapacity(offeringFor(instance));
    }
    takeCapacity(region, instance);
  }
}

export const powerActions: Handlers = {
  TerminateInstances: stateChange(terminateUnprotected),
  StopInstances: stateChange(stopAll),
  StartInstances: stateChange(startAll),
};
