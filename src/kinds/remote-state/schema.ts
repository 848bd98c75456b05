import { z } from 'zod';
import { anything } from '../../language/document.js';
import { mapOf, oneOf, text } from '../../language/fields.js';
import { isObject } from '../../model/json.js';
import { type BlockSchema, needs } from '../schema.js';
import { DEFAULT_WORKSPACE, PLACE_SETTINGS } from './places.js';

export const REMOTE_STATE = 'terraform_remote_state';

const WORKERS_OWN = /endpoint|proxy|_key$|token|passw|secret|external_id|^assume_role|ca_bundle/;

/** A `.tf` file's reader has dropped those that are written in place. What is left would be submitted. */
function placeSettings(config: unknown, context: z.RefinementCtx): unknown {
  if (!isObject(config)) return config;
  const given = Object.entries(config).filter(([, value]) => value !== null);
  for (const [name] of given.filter(([name]) => WORKERS_OWN.test(name))) {
    const message = "cannot be set: a state is read with the worker's own credentials, endpoint and proxy";
    context.addIssue({ code: 'custom', path: [name], message, params: { unknownKey: true } });
  }
  return Object.fromEntries(given.filter(([name]) => PLACE_SETTINGS.includes(name)));
}

const schema = z.object({
  backend: oneOf('s3', 'local').describe('The worker reads S3, and the client a local file.'),
  config: z
    .preprocess(placeSettings, mapOf(text(), text({ min: 0 })))
    .default({})
    .describe(
      'For `s3`: `bucket`, `key`, `region` and `workspace_key_prefix`. For `local`: `path` and `workspace_dir`.',
    ),
  workspace: text().default(DEFAULT_WORKSPACE).describe('The workspace whose state is read.'),
  defaults: mapOf(text(), anything.meta({ title: 'any value' }))
    .default({})
    .describe('Values for the outputs that the state lacks.'),
});
export type StateQuery = z.output<typeof schema>;

export const remoteStateSchema: BlockSchema<StateQuery> = {
  type: REMOTE_STATE,
  summary: 'The outputs of a Terraform state.',
  schema,
  attributes: {
    outputs: "Its root module's outputs, with their types. Those that are sensitive there stay so.",
    backend: 'As given.',
    config: 'As given.',
    workspace: 'As given.',
    defaults: 'As given.',
  },
  check: ({ backend, config }) =>
    needs(backend !== 's3' || !config || Boolean(config.bucket && config.key), 'config', 'needs a bucket and a key'),
};
