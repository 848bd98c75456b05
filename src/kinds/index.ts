// `holdfast/kinds`: what a team needs to write a kind of its own.
export { z } from 'zod';
export { block, flag, integer, listOf, mapOf, matching, oneOf, setOf, text } from '../language/fields.js';
export type { Problem, ProblemKind } from '../model/problem.js';
export type { IfUnanswered } from '../model/work.js';
export type { Calls } from './calls.js';
export { ProblemError } from './errors.js';
export type { Attempt, Changing, CreateRequest, Existing, Kind, Step } from './kind.js';
export type { Provider, Tagging } from './provider.js';
export { type Claim, claim, type Observation } from './schema.js';
export { waitUntilReady } from './steps.js';
