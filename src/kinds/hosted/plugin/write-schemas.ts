// Run as `write-schemas.js PROGRAM FOLDER`. Asks a provider for its schemas, and fills a folder of the cache with them.
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Field, Fields, Nested, Section, Signature, WireType } from '../../../model/hosted.js';
import { mapValues } from '../../../model/json.js';
import { PluginProcess } from './process.js';
import type { Attribute, Block, Parameter, Reply } from './protocol.js';
import type { Index, TypeSchema } from './schemas.js';

/** By their numbers in the protocol. */
const NESTINGS: Nested['nesting'][] = ['single', 'single', 'list', 'set', 'map', 'group'];

const START_MS = 120_000;

function typeIn(bytes: Uint8Array | undefined): WireType {
  return JSON.parse(Buffer.from(bytes ?? []).toString());
}

function fieldOf({ name, type, nested, ...flags }: Attribute): [string, Field] {
  if (!nested) return [name, { ...flags, type: typeIn(type) }];
  return [name, { ...flags, nesting: NESTINGS[nested.nesting] ?? 'single', fields: fieldsOf(nested) }];
}

function fieldsOf({ attributes = [], blocks = [] }: Block = {}): Fields {
  return Object.fromEntries([
    ...attributes.map(fieldOf),
    ...blocks.map(({ name, block, nesting, least, most }): [string, Field] => [
      name,
      { isBlock: true, nesting: NESTINGS[nesting] ?? 'single', least, most, fields: fieldsOf(block) },
    ]),
  ]);
}

function parameterOf({ type, allowsNull }: Parameter): Signature['parameters'][number] {
  return { type: typeIn(type), allowsNull };
}

function write(folder: string, reply: Reply, { identities = {} }: Reply): void {
  const save = (name: string, value: Index | TypeSchema): void =>
    writeFileSync(join(folder, `${name}.json`), JSON.stringify(value));
  const typesOf = (section: Section): string[] =>
    Object.entries(reply[section] ?? {}).map(([type, { version = 0, block }]) => {
      const keys = section === 'resources' ? identities[type]?.attributes : undefined;
      const identity = keys?.map(({ name, type, isRequired = false }) => [name, { type: typeIn(type), isRequired }]);
      save(`${section}.${type}`, {
        version,
        fields: fieldsOf(block),
        identity: identity && Object.fromEntries(identity),
      });
      return type;
    });
  save('index', {
    resources: typesOf('resources'),
    data: typesOf('data'),
    ephemeral: typesOf('ephemeral'),
    settings: fieldsOf(reply.provider?.block),
    functions: mapValues(reply.functions ?? {}, ({ parameters = [], rest, result }) => ({
      parameters: parameters.map(parameterOf),
      rest: rest && parameterOf(rest),
      returns: typeIn(result.type),
    })),
  });
}

async function fill(program: string, folder: string): Promise<void> {
  const plugin = await PluginProcess.start({ name: 'the provider', program, environment: {}, patienceMs: START_MS });
  mkdirSync(dirname(folder), { recursive: true });
  const scratch = mkdtempSync(`${folder}-`);
  try {
    // An older provider has no identities.
    write(scratch, await plugin.call('schema', {}), await plugin.call('identities', {}).catch(() => ({})));
    renameSync(scratch, folder);
  } catch (error) {
    // Another process may have been quicker.
    if (!existsSync(folder)) throw error;
  } finally {
    plugin.end();
    rmSync(scratch, { recursive: true, force: true });
  }
}

const [program = '', folder = ''] = process.argv.slice(2);
await fill(program, folder).catch((error: Error) => {
  process.stderr.write(error.message);
  process.exitCode = 1;
});
