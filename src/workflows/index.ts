export { holdfastOperation } from './operation/index.js';
export { holdfastPing, holdfastPlan } from './reads.js';
export { holdfastResource } from './resource/index.js';
export { holdfastStack } from './stack/index.js';
