import type { Builtins } from '../builtin.js';

export const SCALAR_FUNCTIONS: Builtins = {};
