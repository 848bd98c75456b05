import type { Scenario } from '../scenario.js';
import { fleetScenario, networkScenario, sizesScenario } from './comparisons.js';
import { blocksScenario, instancesScenario } from './growth.js';
import { cancelScenario, killScenario } from './interruptions.js';
import { stacksScenario } from './stacks.js';
import { startupScenario } from './startup.js';

export const SCENARIOS: Scenario[] = [
  fleetScenario,
  networkScenario,
  startupScenario,
  instancesScenario,
  blocksScenario,
  stacksScenario,
  killScenario,
  cancelScenario,
  sizesScenario,
];
