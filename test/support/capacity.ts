import { expect } from 'vitest';
import { nodes } from './stacks.js';

export const GPU = 'p4d.24xlarge';
export const ZONES = ['us-east-1a', 'us-east-1b', 'us-east-1c'];

/** Simulator options that give each of the three zones this much room. */
export function rooms(...counts) {
  return { capacity: counts.map((room, at) => ({ instanceType: GPU, zone: ZONES[at], room })) };
}

/** Ten GPUs, with each zone as an option. */
export function gpus(capacity, args) {
  return nodes({
    count: 10,
    instance_type: GPU,
    availability_zone: ZONES[0],
    tags: { Name: 'gpu-${count.index}' },
    capacity: { fallbacks: ZONES.slice(1).map((zone) => ({ availability_zone: zone })), ...capacity },
    ...args,
  });
}

/** The first launch lands only once it is released. Its repeats are refused, so its members go elsewhere meanwhile. */
export function holdFirstLaunch(sim) {
  const late = sim.inject({ action: 'RunInstances', kind: 'apply-late' });
  const where = { 'Placement.AvailabilityZone': ZONES[0] };
  sim.inject({ action: 'RunInstances', kind: 'refuse', code: 'VcpuLimitExceeded', where, nth: 2, times: 'always' });
  return late;
}

export function perZone(sim) {
  return ZONES.map((zone) => sim.inventory().instances.filter((instance) => instance.zone === zone).length);
}

/** The zones in which EC2 has ever launched anything. */
export function zonesLaunchedIn(world) {
  const launches = world.callsTo('RunInstances').filter(({ applied, error }) => applied && !error);
  return [...new Set(launches.map(({ params }) => params['Placement.AvailabilityZone']))];
}

export function expectEachOnce(sim, count = 10) {
  expect(
    sim
      .inventory()
      .instances.map(({ tags, state }) => `${tags.Name} ${state}`)
      .sort(),
  ).toEqual(Array.from({ length: count }, (_, index) => `gpu-${index} running`).sort());
}

/** Resolves, when asked, with the most instances that were ever alive at once. */
export function watchPeak(sim) {
  let peak = 0;
  void sim.until(() => {
    peak = Math.max(peak, sim.inventory().instances.length);
    return false;
  });
  return () => peak;
}
