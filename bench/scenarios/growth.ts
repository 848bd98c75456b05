// How the engine's own cost grows. EC2's rates would hide it, so they are off.
import { type Scenario, scaled, target } from '../scenario.js';
import { holdfastTrial } from '../trials.js';
import { fleet, securityGroups } from '../workloads.js';

const instances = (count: number): string => `${count.toLocaleString('en')} instances, no rate limits`;
const blocks = (count: number): string => `${count} blocks, no rate limits`;

export const instancesScenario: Scenario = {
  name: 'instances',
  trials: (settings) =>
    [200, 2000].map((count) =>
      holdfastTrial({ ...settings, unlimited: true }, fleet(scaled(settings, count)), { apply: instances(count) }),
    ),
  targets(figure, { bootMs }) {
    const aboveBoot = (count: number): number => figure(instances(count), 'Holdfast') - bootMs;
    const memory = (count: number): number => figure(instances(count), 'Holdfast', 'memoryMb');
    const work = instances(2000);
    return [
      target(work, 'Time above the boot, over that of 200', aboveBoot(2000) / aboveBoot(200), 'at most', 10),
      target(work, "Worker's memory, over that of 200", memory(2000) / memory(200), 'at most', 2),
      target(work, "Worker's memory", memory(2000), 'under', 600, ' MB'),
    ];
  },
};

export const blocksScenario: Scenario = {
  name: 'blocks',
  trials: (settings) =>
    [50, 500].map((count) =>
      holdfastTrial({ ...settings, unlimited: true }, securityGroups(scaled(settings, count)), {
        apply: blocks(count),
      }),
    ),
  targets(figure) {
    const growth = figure(blocks(500), 'Holdfast') / figure(blocks(50), 'Holdfast');
    return [target(blocks(500), 'Time over that of 50', growth, 'at most', 12)];
  },
};
