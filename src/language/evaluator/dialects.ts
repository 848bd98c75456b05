import { FUNCTIONS } from '../functions/index.js';
import { convert } from '../values/convert.js';
import { operate } from './operators.js';
import type { Dialect } from './scope.js';

export const TERRAFORM: Dialect = {
  functions: FUNCTIONS,
  convert,
  operate,
  normalise: (text) => text.normalize('NFC'),
  unifiesBranches: true,
  indexesSets: false,
};

export { STACK } from './stack-dialect.js';
