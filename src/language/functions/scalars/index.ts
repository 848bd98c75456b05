import type { Builtins } from '../builtin.js';
import { ENCODING_FUNCTIONS } from './encodings.js';
import { FILE_FUNCTIONS } from './files.js';
import { FORMAT_FUNCTIONS } from './format.js';
import { JSON_FUNCTIONS } from './json.js';
import { NETWORK_FUNCTIONS } from './network.js';
import { NUMBER_FUNCTIONS } from './numbers.js';
import { PATTERN_FUNCTIONS } from './patterns.js';
import { TEMPLATE_FUNCTIONS } from './templates.js';
import { TEXT_FUNCTIONS } from './text.js';

export const SCALAR_FUNCTIONS: Builtins = {
  ...ENCODING_FUNCTIONS,
  ...FILE_FUNCTIONS,
  ...FORMAT_FUNCTIONS,
  ...JSON_FUNCTIONS,
  ...NETWORK_FUNCTIONS,
  ...NUMBER_FUNCTIONS,
  ...PATTERN_FUNCTIONS,
  ...TEMPLATE_FUNCTIONS,
  ...TEXT_FUNCTIONS,
};
