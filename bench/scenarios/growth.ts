// How the engine's own cost grows. EC2's rates would hide it, so they are off.
import { type Scenario, scaled } from '../scenario.js';
import { holdfastTrial } from '../trials.js';
import { securityGroups } from '../workloads.js';

export const growthScenario: Scenario = {
  name: 'growth',
  trials: (settings) =>
    [50, 500].map((count) =>
      holdfastTrial({ ...settings, unlimited: true }, securityGroups(scaled(settings, count)), {
        apply: `${count} blocks, no rate limits, apply`,
      }),
    ),
};
