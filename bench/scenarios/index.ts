import type { Scenario } from '../scenario.js';
import { blocksScenario, fleetScenario, networkScenario } from './comparisons.js';
import { growthScenario } from './growth.js';
import { hostedScenario, hostedStacksScenario } from './hosted.js';
import { cancelScenario, killScenario } from './interruptions.js';
import { startupScenario } from './startup.js';
import { validationScenario } from './validation.js';

export const SCENARIOS: Scenario[] = [
  fleetScenario,
  networkScenario,
  blocksScenario,
  hostedScenario,
  hostedStacksScenario,
  growthScenario,
  startupScenario,
  validationScenario,
  killScenario,
  cancelScenario,
];
