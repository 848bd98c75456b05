import { z } from 'zod';
import { block, duration, type Field, flag, integer, listOf, mapOf, matching, text } from '../../language/fields.js';
import { PROVISIONER_TYPE } from '../../model/provisioning.js';
import type { KindSchema } from '../schema.js';

/** As in Terraform, an empty text in a connection is the same as none. */
function unlessEmpty<T>(field: Field<T>): Field<T | undefined> {
  return z.preprocess((value) => (value === '' ? undefined : value), field.optional());
}

function unsupported(what: string): Field<undefined> {
  return unlessEmpty(z.never(`${what} is not supported`)).optional();
}

function only(value: string, reason: string): Field<string | undefined> {
  return unlessEmpty(z.literal(value, reason)).optional();
}

function hasOneOf<T extends object>(field: Field<T>, names: (keyof T & string)[]): Field<T> {
  const isSetOnce = (given: T): boolean => names.filter((name) => given[name] !== undefined).length === 1;
  return field.refine(isSetOnce, `set exactly one of ${names.join(', ')}`);
}

const optionalText = unlessEmpty(text()).optional();
const port = unlessEmpty(integer(0, 65535)).optional();

const connection = block({
  type: only('ssh', 'only ssh is supported, and not winrm'),
  target_platform: only('unix', 'only unix is supported'),
  host: text({ min: 0 }),
  port,
  user: optionalText,
  host_key: optionalText,
  script_path: optionalText,
  // Terraform takes a bare number for a mistake, and goes on with its default.
  timeout: z.preprocess((value) => (/^\d*$/.test(String(value)) ? undefined : value), duration().optional()).optional(),
  bastion_host: optionalText,
  bastion_port: port,
  bastion_user: optionalText,
  bastion_host_key: optionalText,
  proxy_host: unsupported('a proxy'),
  proxy_scheme: optionalText,
  proxy_port: port,
  proxy_user_name: optionalText,
});

const credentials = block({
  password: optionalText,
  private_key: optionalText,
  certificate: optionalText,
  bastion_password: optionalText,
  bastion_private_key: optionalText,
  bastion_certificate: optionalText,
  proxy_user_password: optionalText,
});

const remoteExec = block({
  inline: z.preprocess((lines) => (Array.isArray(lines) ? lines.flat() : lines), listOf(text())).optional(),
  script: text().optional(),
  scripts: listOf(text()).optional(),
});

const file = block({ source: text().optional(), content: text({ min: 0 }).optional(), destination: text() });

const localExec = block({
  command: text(),
  interpreter: listOf(text({ min: 0 })).optional(),
  working_dir: optionalText,
  environment: mapOf(text(), text({ min: 0 }).nullable()).optional(),
  quiet: flag().optional(),
});

/** Its type is a key and `on_failure` a flag, as every text in a sensitive value is taken out of messages. */
const provisioner = hasOneOf(
  block({
    remote_exec: hasOneOf(remoteExec, ['inline', 'script', 'scripts']).optional(),
    file: hasOneOf(file, ['source', 'content']).optional(),
    local_exec: localExec.optional(),
    continues: flag().default(false),
  }),
  ['remote_exec', 'file', 'local_exec'],
);

function byPosition<T>(item: Field<T>): Field<Record<string, T>> {
  return mapOf(matching(/^[1-9]\d{0,3}$/, 'a position, from 1'), item);
}

const schema = z.object({
  target: text().describe('The ID of the resource that they belong to.'),
  on_create: byPosition(provisioner).optional().describe('Those that run once it is made, by position.'),
  on_destroy: byPosition(provisioner).optional().describe('Those that run before it is deleted, by position.'),
  create_files: text().optional().describe('What those in `on_create` upload, by position, as JSON.'),
  destroy_files: text().optional().describe('The same for `on_destroy`.'),
  connections: byPosition(connection).optional().describe('Where each logs in, by position.'),
  credentials: byPosition(credentials).optional().describe('What each logs in with, by position.'),
  runs_locally: flag().optional().describe('One is a `local-exec`. A plan knows this where it knows no command.'),
});

export const FIELDS: typeof schema.shape = schema.shape;

export type ProvisionerArgs = z.output<typeof schema>;
export type Provisioner = z.output<typeof provisioner>;
export type Connection = z.output<typeof connection>;
export type Credentials = z.output<typeof credentials>;
export type RemoteExec = z.output<typeof remoteExec>;
export type FileCopy = z.output<typeof file>;
export type LocalExec = z.output<typeof localExec>;

const SETTINGS = Object.keys(schema.shape).filter((name) => name !== 'target');

export const provisionerSchema: KindSchema<ProvisionerArgs> = {
  type: PROVISIONER_TYPE,
  summary: 'The provisioners of one resource.',
  schema,
  attributes: { id: 'Stands for the one time that they ran.' },
  ifUnanswered: 'stop',
  completes: 'target',
  removesOnce: 'on_destroy',
  followsBatches: true,
  // With no step, an edit runs nothing, and keeps those for the deletion current.
  updatable: SETTINGS,
  clearedWhenUnset: SETTINGS,
  looseReferences: SETTINGS,
  // They are needed once, so the record is spared them.
  secret: ['create_files'],
  steering: ['create_files'],
};
