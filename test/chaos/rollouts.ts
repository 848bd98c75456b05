// Watches that a rollout takes no more servers away at once than its batch size.
import { isObject } from '../../src/model/json.js';
import type { Scene } from './scene.js';
import type { Step } from './sequences.js';

/**
 * For a step that begins at rest. The catalogue's blocks that have a `rollout` use no other block, so nothing else can
 * be the reason for terminating their members. Returns the way to end the watch, which gives the violations.
 */
export function watchRollouts({ sim, ours }: Scene, { resources = {} }: Step): () => string[] {
  const alive = (block: string): number =>
    ours().filter(({ address, power }) => address === block && power && power !== 'shutting-down').length;
  const floors = Object.entries(resources).flatMap(([address, { count, rollout }]) =>
    isObject(rollout) ? [{ address, floor: Math.min(alive(address), Number(count)) - Number(rollout.batch_size) }] : [],
  );
  const violations: string[] = [];
  let isOver = floors.length === 0;
  void sim.nextCall('TerminateInstances', ({ seq }) => {
    for (const { address, floor } of isOver ? [] : floors) {
      const left = alive(address);
      if (left < floor) violations.push(`rollout: call ${seq} left ${address} with ${left} servers, and not ${floor}`);
    }
    return isOver;
  });
  return () => {
    isOver = true;
    return violations;
  };
}
