import { networkCases } from '../../kinds/cases/network.js';
import { conformance } from './scenarios.js';

for (const subject of networkCases) conformance(subject);
