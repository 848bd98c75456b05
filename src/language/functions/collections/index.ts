import type { Builtins } from '../builtin.js';

export const COLLECTION_FUNCTIONS: Builtins = {};
