// The outline of a stack file. What may hold an expression is checked later, once it has been evaluated.
import { z } from 'zod';
import type { Json } from '../model/json.js';
import { REGION } from '../model/record.js';
import {
  block,
  duration,
  type Field,
  flag,
  integer,
  listOf,
  mapOf,
  matching,
  oneOf,
  tagMap,
  text,
} from '../resources/fields.js';
import { LIMITS } from './limits.js';

/** A document has already been through JSON or YAML, so whatever it holds is JSON. */
const anything: Field<Json> = z.custom<Json>((value) => value !== undefined, 'is required');

export const IDENTIFIER = /^[A-Za-z_][\w-]{0,99}$/;
const identifier = matching(IDENTIFIER, 'a name of letters, digits, _ and -, not starting with a digit');

/** In place of a variable's default, this says that it has none. */
export const REQUIRED = '${required}';

export const regionName = matching(REGION, 'a region such as us-east-1');

export const stackName = matching(/^[A-Za-z0-9][\w.-]{0,62}$/, 'a name of up to 63 letters, digits, _, . and -');

const blocks = mapOf(
  text(),
  z.preprocess((body) => body ?? {}, mapOf(text(), anything)),
).default({});

export const settingFields = {
  name: stackName,
  region: regionName,
  deadline: duration().optional(),
  on_failure: oneOf('rollback', 'keep').default('rollback'),
  ttl: duration().optional(),
  tags: tagMap(),
};

export const documentSchema = block({
  name: anything,
  region: anything,
  deadline: anything.optional(),
  on_failure: anything.optional(),
  ttl: anything.optional(),
  tags: anything.optional(),
  variables: mapOf(identifier, anything).default({}),
  locals: mapOf(identifier, anything).default({}),
  data: blocks,
  resources: blocks,
  outputs: mapOf(identifier, anything).default({}),
});

export type StackDocument = z.output<typeof documentSchema>;

/** A submission can come from any Temporal client, so the worker takes nothing about it on trust. */
export const submissionSchema = block({
  document: anything,
  variables: mapOf(text(), anything).default({}),
  files: mapOf(text(), text({ min: 0 })).default({}),
  deadline: duration().optional(),
  onFailure: oneOf('rollback', 'keep').optional(),
  startNew: flag().default(false),
});

export const countField = integer(0, Number.MAX_SAFE_INTEGER).refine(
  (count) => count <= LIMITS.resources,
  `is over the limit of ${LIMITS.resources} resources in a stack`,
);

/** What every resource takes besides `count`, `for_each` and its own arguments. */
export const metaFields = {
  depends_on: listOf(text()).default([]),
  timeouts: block({
    create: duration().optional(),
    update: duration().optional(),
    delete: duration().optional(),
  }).default({}),
  lifecycle: block({ prevent_destroy: flag().default(false) }).default({ prevent_destroy: false }),
  rollout: block({ batch_size: integer(1, LIMITS.rolloutSize).default(1) }).default({ batch_size: 1 }),
};

/** The settings of a `capacity` block. Its `fallbacks` are arguments, and are checked as those are. */
export const capacityFields = {
  min_count: integer(1, LIMITS.resources).optional(),
  together: flag().default(false),
};
