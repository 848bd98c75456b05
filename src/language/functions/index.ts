import type { Builtins } from './builtin.js';
import { COLLECTION_FUNCTIONS } from './collections/index.js';
import { SCALAR_FUNCTIONS } from './scalars/index.js';

/** Terraform 1.15's, but for `try` and `can`, whose arguments the evaluator has to hold back. */
export const FUNCTIONS: Builtins = { ...COLLECTION_FUNCTIONS, ...SCALAR_FUNCTIONS };
