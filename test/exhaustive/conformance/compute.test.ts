import { computeCases } from '../../kinds/cases/compute.js';
import { conformance } from './scenarios.js';

for (const subject of computeCases) conformance(subject);
