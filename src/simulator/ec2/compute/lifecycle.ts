import type { Offering } from '../core/market.js';
import { AFTERLIFE_MS, type Region } from '../core/region.js';
import { assignAutoPublicIp, removeInterface } from '../network/interfaces.js';
import { detach } from '../storage/volumes.js';
import type { Instance, InstanceState, StateReason } from './model.js';
import { offeringOf } from './placement.js';

const BY_USER = stateReason('Client.UserInitiatedShutdown', 'User initiated shutdown');

export function stateReason(code: string, explanation: string): StateReason {
  return { code, message: `${code}: ${explanation}` };
}

export function offeringFor({ settings, subnet, spotRequest }: Instance): Offering {
  return offeringOf(settings.instanceType, subnet, spotRequest !== undefined);
}

export function takeCapacity(region: Region, instance: Instance): void {
  region.world.market.take(offeringFor(instance));
  instance.holdsCapacity = true;
}

export function releaseCapacity(region: Region, instance: Instance): void {
  if (instance.holdsCapacity) region.world.market.giveBack(offeringFor(instance));
  instance.holdsCapacity = false;
}

/** Takes `pending` instances to `running`. */
export function boot(region: Region, instances: readonly Instance[], ms = region.world.timing.bootMs): void {
  finishAfter(region, ms, instances, 'pending', (instance) => {
    instance.state = 'running';
    if (instance.networkInterface) assignAutoPublicIp(region, instance.networkInterface);
  });
}

/** Takes `pending` instances to `terminated`, in the time that a boot would have taken. */
export function failToBoot(region: Region, instances: readonly Instance[], reason: StateReason): void {
  finishAfter(region, region.world.timing.bootMs, instances, 'pending', (instance) => {
    instance.stateReason = reason;
    dismantle(region, instance);
  });
}

export function stop(region: Region, instances: readonly Instance[]): void {
  const running = instances.filter(({ state }) => state === 'running');
  enter(running, 'stopping');
  finishAfter(region, region.world.timing.stopMs, running, 'stopping', (instance) => {
    instance.state = 'stopped';
    powerOff(region, instance);
  });
}

export function terminate(region: Region, instances: readonly Instance[]): void {
  const alive = instances.filter(({ state }) => state !== 'shutting-down' && state !== 'terminated');
  enter(alive, 'shutting-down');
  finishAfter(region, region.world.timing.terminateMs, alive, 'shutting-down', (instance) =>
    dismantle(region, instance),
  );
}

function enter(instances: readonly Instance[], state: InstanceState): void {
  for (const instance of instances) {
    instance.state = state;
    instance.stateReason = BY_USER;
  }
}

/** One timer serves a whole batch. An instance that has left the state meanwhile is passed over. */
function finishAfter(
  region: Region,
  ms: number,
  instances: readonly Instance[],
  state: InstanceState,
  finish: (instance: Instance) => void,
): void {
  if (instances.length === 0) return;
  region.world.scheduler.after(ms, () => {
    for (const instance of instances.filter((candidate) => candidate.state === state)) {
      finish(instance);
      instance.onSettled?.();
    }
  });
}

function powerOff(region: Region, instance: Instance): void {
  releaseCapacity(region, instance);
  if (instance.networkInterface) instance.networkInterface.autoPublicIp = undefined;
}

function dismantle(region: Region, instance: Instance): void {
  instance.state = 'terminated';
  powerOff(region, instance);
  for (const disk of instance.disks.values()) {
    detach(disk);
    if (disk.deleteOnTermination) region.volumes.delete(disk.volume);
  }
  for (const eni of [instance.networkInterface, ...instance.furtherInterfaces.splice(0)]) {
    if (eni?.attachment?.deleteOnTermination) {
      removeInterface(region, eni);
    } else if (eni) {
      eni.attachment = undefined;
      eni.implicit = false;
    }
  }
  instance.networkInterface = undefined;
  instance.profile = undefined;
  region.world.scheduler.after(AFTERLIFE_MS, () => region.instances.delete(instance));
}
