// Holdfast beside Terraform and the floor.
import { PARALLELISMS, type Scenario, scaled, type Trial } from '../scenario.js';
import { childrenTrial, floorTrial, holdfastTrial, type Steps, terraformTrial } from '../trials.js';
import { fleet, network, securityGroups } from '../workloads.js';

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

const BLOCKS = 200;

function blockSteps(unlimited: boolean): Steps {
  const work = `${BLOCKS} blocks, ${unlimited ? 'no' : "EC2's"} rate limits`;
  return { apply: `${work}, apply`, noOp: `${work}, no-op apply`, destroy: `${work}, destroy` };
}

export const blocksScenario: Scenario = {
  name: 'blocks',
  trials(settings) {
    const count = scaled(settings, BLOCKS);
    const workload = securityGroups(count);
    const bothTools = (unlimited: boolean): Trial[] => {
      const options = { ...settings, unlimited };
      const steps = blockSteps(unlimited);
      return [
        holdfastTrial(options, workload, steps),
        ...PARALLELISMS.map((parallelism) => ({
          ...terraformTrial(options, workload, steps, parallelism),
          once: true,
        })),
      ];
    };
    // The floor makes no EC2 call, so it belongs beside the apply that no rate holds back.
    return [childrenTrial(settings, count, blockSteps(true)), ...bothTools(true), ...bothTools(false)];
  },
};
