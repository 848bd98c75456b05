import { rulesCases } from '../../kinds/cases/rules.js';
import { conformance } from './scenarios.js';

for (const subject of rulesCases) conformance(subject);
