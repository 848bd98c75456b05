import type { Builtins } from '../builtin.js';
import { CONVERSION_FUNCTIONS } from './conversions.js';
import { LIST_FUNCTIONS } from './lists.js';
import { MAP_FUNCTIONS } from './maps.js';
import { QUERY_FUNCTIONS } from './queries.js';
import { SET_FUNCTIONS } from './sets.js';

export const COLLECTION_FUNCTIONS: Builtins = {
  ...CONVERSION_FUNCTIONS,
  ...LIST_FUNCTIONS,
  ...MAP_FUNCTIONS,
  ...QUERY_FUNCTIONS,
  ...SET_FUNCTIONS,
};
