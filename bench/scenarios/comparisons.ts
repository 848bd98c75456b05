// Holdfast beside Terraform and the floor.
import { type Scenario, scaled } from '../scenario.js';
import { floorTrial, holdfastTrial, terraformTrial } from '../trials.js';
import { fleet, network } from '../workloads.js';

const FLEET = { apply: '`fleet-200`, apply', noOp: '`fleet-200`, no-op apply', destroy: '`fleet-200`, destroy' };

export const fleetScenario: Scenario = {
  name: 'fleet',
  trials(settings) {
    const workload = fleet(scaled(settings, 200));
    return [
      holdfastTrial(settings, workload, FLEET),
      floorTrial(settings, workload, FLEET),
      // At 10, Terraform waits for the boots ten at a time, which takes minutes longer.
      { ...terraformTrial(settings, workload, FLEET, 50), once: true },
    ];
  },
};

const NETWORK = {
  apply: '`network-rules` and an instance, apply',
  noOp: '`network-rules` and an instance, no-op apply',
};

export const networkScenario: Scenario = {
  name: 'network',
  trials: (settings) => [
    holdfastTrial(settings, network(), NETWORK),
    floorTrial(settings, network(), NETWORK),
    // There are fewer than ten resources, so more parallelism changes nothing.
    terraformTrial(settings, network(), NETWORK, 10),
  ],
};
