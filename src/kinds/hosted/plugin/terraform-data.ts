// Terraform's built-in provider, with its one resource type. It answers the same calls as any other.
import { randomUUID } from 'node:crypto';
import { wireTypeOfAll } from '../../../language/hosted/fields.js';
import { isKnown, isMap, type Plain, type PlainMap, UNKNOWN } from '../../../language/plain.js';
import type { Fields } from '../../../model/hosted.js';
import { equal } from '../../../model/json.js';
import type { Plugin } from './pool.js';
import type { Dynamic, Reply } from './protocol.js';
import type { Schemas } from './schemas.js';
import { fromWire, toWire } from './wire.js';

const TYPE = 'terraform_data';

const FIELDS: Fields = {
  id: { type: 'string', computed: true },
  input: { type: 'dynamic', optional: true },
  output: { type: 'dynamic', computed: true },
  triggers_replace: { type: 'dynamic', optional: true },
};

export const BUILT_IN_VERSION = '1.0.0';

export const builtInSchemas: Schemas = {
  index: { resources: [TYPE], data: [], ephemeral: [], settings: {}, functions: {} },
  of: (section, type) => (section === 'resources' && type === TYPE ? { version: 0, fields: FIELDS } : undefined),
};

type Request = Partial<Record<'prior' | 'config' | 'planned' | 'state' | 'raw', Dynamic>> & { id?: string };

function bodyIn(value: Dynamic | undefined): PlainMap | undefined {
  const body = fromWire(value, wireTypeOfAll(FIELDS));
  return isMap(body) ? body : undefined;
}

function withState(state: Plain): Reply {
  return { state: toWire(state, wireTypeOfAll(FIELDS)) };
}

function plan(prior: PlainMap | undefined, config: PlainMap): Reply {
  const stays = (name: string): boolean =>
    prior !== undefined && isKnown(config[name]) && equal(prior[name], config[name]);
  const isReplaced = !stays('triggers_replace');
  const output = stays('input') && !isReplaced ? prior?.output : config.input === null ? null : UNKNOWN;
  return {
    ...withState({ ...config, id: isReplaced ? UNKNOWN : prior?.id, output }),
    requiresReplace: prior && isReplaced ? [{ steps: [{ name: 'triggers_replace' }] }] : [],
  };
}

export const builtInPlugin: Plugin = {
  hasEnded: false,
  end: () => undefined,
  async call(name, { prior, config, planned, state, raw, id }: Request) {
    if (name === 'plan') return plan(bodyIn(prior), bodyIn(config) ?? {});
    if (name === 'import') return { imported: [{ type: TYPE, ...withState({ id }) }] };
    const body = bodyIn(planned ?? state ?? raw);
    if (!body || name !== 'apply') return withState(body ?? null);
    return withState({ ...body, id: body.id === UNKNOWN ? randomUUID() : body.id, output: body.input });
  },
};
