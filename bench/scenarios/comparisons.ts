// Holdfast beside Terraform and the floor.
import { overFloor, type Scenario, scaled, speedUp, target } from '../scenario.js';
import { floorTrial, holdfastTrial, terraformTrials } from '../trials.js';
import { fleet, network } from '../workloads.js';

const FLEET = { apply: '`fleet-200`, apply', noOp: '`fleet-200`, no-op apply', destroy: '`fleet-200`, destroy' };

export const fleetScenario: Scenario = {
  name: 'fleet',
  trials(settings) {
    const workload = fleet(scaled(settings, 200));
    return [
      holdfastTrial(settings, workload, FLEET),
      floorTrial(settings, workload, FLEET),
      ...terraformTrials(settings, workload, FLEET).map((trial) => ({ ...trial, once: true })),
    ];
  },
  targets(figure) {
    const callShare = figure(FLEET.apply, 'Holdfast', 'calls') / figure(FLEET.apply, 'Terraform', 'calls');
    return [
      overFloor(figure, FLEET.apply, 1.2),
      speedUp(figure, FLEET.apply, 'at least', 8),
      target(FLEET.apply, "Calls, of Terraform's", 100 * callShare, 'at most', 10, '%'),
      speedUp(figure, FLEET.noOp, 'at least', 5),
      speedUp(figure, FLEET.destroy, 'at least', 5),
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
    ...terraformTrials(settings, network(), NETWORK),
  ],
  targets: (figure) => [
    overFloor(figure, NETWORK.apply, 1.25),
    speedUp(figure, NETWORK.apply, 'over', 1),
    speedUp(figure, NETWORK.noOp, 'at least', 2),
  ],
};

export const CHART_SIZES = [1, 100, 250, 500];

export const fleetOf = (size: number): string => `A fleet of ${size}`;

/** The chart's points. It has no target. */
export const sizesScenario: Scenario = {
  name: 'sizes',
  trials: (settings) =>
    CHART_SIZES.flatMap((size) =>
      [holdfastTrial, floorTrial].map((trial) => ({
        ...trial(settings, fleet(scaled(settings, size)), { apply: fleetOf(size) }),
        once: true,
      })),
    ),
  targets: () => [],
};
