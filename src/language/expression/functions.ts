import type { Builtins } from './builtins/builtin.js';
import { CONVERSIONS } from './builtins/conversions.js';
import { FILE_FUNCTIONS } from './builtins/files.js';
import { FORMAT_FUNCTIONS } from './builtins/format.js';
import { LIST_FUNCTIONS } from './builtins/lists.js';
import { MAP_FUNCTIONS } from './builtins/maps.js';
import { NETWORK_FUNCTIONS } from './builtins/network.js';
import { NUMBER_FUNCTIONS } from './builtins/numbers.js';
import { PATTERN_FUNCTIONS } from './builtins/patterns.js';
import { SET_FUNCTIONS } from './builtins/sets.js';
import { TEXT_FUNCTIONS } from './builtins/text.js';

export type { ReadFile } from './builtins/builtin.js';

/** Each gives what Terraform's function of that name gives. None depends on the time or on chance. */
export const FUNCTIONS: Builtins = {
  ...TEXT_FUNCTIONS,
  ...FORMAT_FUNCTIONS,
  ...PATTERN_FUNCTIONS,
  ...NUMBER_FUNCTIONS,
  ...LIST_FUNCTIONS,
  ...SET_FUNCTIONS,
  ...MAP_FUNCTIONS,
  ...CONVERSIONS,
  ...NETWORK_FUNCTIONS,
  ...FILE_FUNCTIONS,
};
