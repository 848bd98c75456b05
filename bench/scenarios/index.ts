import type { Scenario } from '../scenario.js';
import { fleetScenario, networkScenario, sizesScenario } from './comparisons.js';
import { blocksScenario, instancesScenario } from './growth.js';
import { cancelScenario, killScenario } from './interruptions.js';
import { crowdScenario, workersScenario } from './sharing.js';
import { stacksScenario } from './stacks.js';
import { startupScenario } from './startup.js';

export const SCENARIOS: Scenario[] = [
  fleetScenario,
  networkScenario,
  startupScenario,
  instancesScenario,
  blocksScenario,
  stacksScenario,
  crowdScenario,
  workersScenario,
  killScenario,
  cancelScenario,
  sizesScenario,
];
