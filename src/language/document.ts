// The outline of a stack file. What may hold an expression is checked later, once it has been evaluated.
import { z } from 'zod';
import type { Json } from '../model/json.js';
import { REGION } from '../model/record.js';
import { block, duration, type Field, flag, integer, listOf, mapOf, matching, oneOf, tagMap, text } from './fields.js';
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
);

/** A file that is cut off still parses, and an apply deletes what it leaves out. So "nothing" has to be written. */
const resources = z.preprocess((value, context) => {
  const message =
    'is missing or has no value, as if the file were cut off; for a stack that holds nothing, write "resources: {}"';
  if (value === undefined || value === null) context.addIssue({ code: 'custom', message });
  return value ?? {};
}, blocks);

export const settingFields = {
  name: stackName.describe('Unique in the Temporal namespace.'),
  region: regionName.describe('The AWS region.'),
  deadline: duration().optional().describe('For one whole apply, such as `10m`.'),
  on_failure: oneOf('rollback', 'keep').default('rollback').describe('Whether a failed apply is undone.'),
  ttl: duration().optional().describe('The stack destroys itself after this long, such as `8h`.'),
  tags: tagMap('Added to every resource that takes tags.'),
};

export const documentSchema = block({
  name: anything,
  region: anything,
  deadline: anything.optional(),
  on_failure: anything.optional(),
  ttl: anything.optional(),
  tags: anything.optional(),
  variables: mapOf(identifier, anything).default({}).describe('Defaults, which `${var.NAME}` reads.'),
  locals: mapOf(identifier, anything).default({}).describe('Named expressions, which `${local.NAME}` reads.'),
  data: blocks.default({}).describe('Lookups of what already exists, keyed `TYPE.NAME`.'),
  resources: resources.describe('What the stack makes, keyed `TYPE.NAME`. `{}` says that it holds nothing.'),
  outputs: mapOf(identifier, anything).default({}).describe('Values to report.'),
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
  depends_on: listOf(text()).default([]).describe('Blocks to wait for, besides those that it refers to.'),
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
  min_count: integer(1, LIMITS.resources).optional().describe('Fewer than this at `timeouts.create` is a failure.'),
  together: flag().default(false).describe('Every member from one option, or none.'),
};
