// Works out which providers a configuration needs, in all its modules.
import { realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { uniq } from 'es-toolkit';
import type { Catalog } from '../../kinds/catalog.js';
import { isMap, type PlainMap } from '../../language/plain.js';
import { type ProviderFields, providerFields } from '../../language/provider/fields.js';
import { textOf } from '../../language/syntax/ast.js';
import { definedEntries, isObject, type JsonObject, own } from '../../model/json.js';
import { argumentOf, bareText, blocksOf, type SourceBlock, typeMadeBy } from './blocks.js';
import { readConfiguration } from './configuration.js';
import { sectionOf } from './credentials.js';
import { schemaOf } from './draft.js';
import { isFolder } from './files.js';
import { type Environment, installedModules } from './installed.js';
import { respelled } from './spellings.js';
import { terraformSettings } from './terraform-block.js';

/** As an entry of `required_providers` has it. */
export interface Requirement {
  source: string;
  version?: string;
}

interface Module {
  /** Its `required_providers`. */
  declared: PlainMap;
  /** The local names of the providers that its blocks use, where Holdfast cannot do without them. */
  used: string[];
  calls: [name: string, source: string][];
}

const USERS = ['resource', 'data', 'ephemeral'];

/**
 * One for each provider, with every module's constraints. The modules have to be installed.
 *
 * @param root The path of a Terraform file or folder, or the document of a stack file.
 * @throws StackError
 */
export function requiredProviders(
  root: string | JsonObject,
  { folder, catalog, environment }: { folder: string; catalog: Catalog; environment: Environment },
): Requirement[] {
  const installed = installedModules(folder, environment);
  const versions = new Map<string, string[]>();
  const ancestors = new Set<string>();
  const visit = ({ declared, used, calls }: Module, at: string, names: string[]): void => {
    for (const name of uniq([...Object.keys(declared), ...used]).filter((key) => key !== '//')) {
      const { source, version } = requirementOf(name, declared);
      if (!/^(terraform\.io\/builtin|hashicorp)\/terraform$/.test(source))
        versions.set(source, uniq([...(versions.get(source) ?? []), ...(version ? [version] : [])]));
    }
    for (const [name, source] of calls) {
      const inner = /^\.\.?([/\\]|$)/.test(source)
        ? resolve(at, source.replaceAll('\\', '/'))
        : installed.get([...names, name].join('.'))?.Dir;
      if (inner === undefined || !isFolder(resolve(folder, inner))) continue;
      const real = realpathSync(resolve(folder, inner));
      if (ancestors.has(real)) continue;
      ancestors.add(real);
      visit(terraformModule(real, catalog), resolve(folder, inner), [...names, name]);
      ancestors.delete(real);
    }
  };
  visit(typeof root === 'string' ? terraformModule(root, catalog) : stackModule(root, catalog), folder, []);
  return [...versions].map(([source, all]) => ({ source, version: all.join(', ') || undefined }));
}

function requirementOf(name: string, declared: PlainMap): Requirement {
  const entry = own(declared, name);
  // Before Terraform 0.13 an entry was only a version.
  const { source, version } = isMap(entry) ? entry : { source: undefined, version: entry };
  const written = (typeof source === 'string' ? source : name).toLowerCase();
  return {
    source: written.includes('/') ? written.replace(/^registry\.terraform\.io\//, '') : `hashicorp/${written}`,
    version: typeof version === 'string' || typeof version === 'number' ? String(version) : undefined,
  };
}

function prefixOf(type: string): string {
  return type.split('_', 1)[0] ?? type;
}

function stackModule(document: JsonObject, { kinds, lookups }: Catalog): Module {
  const usedIn = (section: string, builtIn: readonly { type: string }[]): string[] =>
    Object.keys(sectionOf(document, section))
      .map((address) => address.split('.', 1)[0] ?? address)
      .filter((type) => !builtIn.some((kind) => kind.type === type))
      .map(prefixOf);
  return {
    declared: sectionOf(document, 'required_providers'),
    used: [...usedIn('resources', kinds), ...usedIn('data', lookups)],
    calls: definedEntries(sectionOf(document, 'modules')).flatMap(([name, call]): Module['calls'] =>
      isObject(call) && typeof call.source === 'string' ? [[name, call.source]] : [],
    ),
  };
}

function terraformModule(path: string, catalog: Catalog): Module {
  const top = respelled(readConfiguration(path, catalog));
  const blocks = top.flatMap((block) => (block.type === 'check' ? blocksOf(block, 'data') : [block]));
  const declared: PlainMap = Object.fromEntries(
    terraformSettings(blocks, 'required_providers').flatMap(({ body }) => Object.entries(body)),
  );
  const used = blocks.flatMap((block) => {
    const [label = ''] = block.labels;
    // A second configuration is for another region or account, which no built-in kind reaches.
    if (block.type === 'provider')
      return argumentOf(block, 'alias') || blocksOf(block, 'assume_role').length > 0 ? [label] : [];
    const kind = schemaOf(block, catalog);
    if (!USERS.includes(block.type) || (kind && !asksForMore(block, providerFields(kind)))) return [];
    const provider = argumentOf(block, 'provider');
    return [provider ? bareText(provider.value).replace(/[.[].*/, '') : prefixOf(label)];
  });
  for (const block of blocks.filter(({ type }) => type === 'provider')) {
    const [name = '', version] = [block.labels[0], textOf(argumentOf(block, 'version')?.value)];
    if (version === undefined) continue;
    const stated = requirementOf(name, declared);
    declared[name] = { source: stated.source, version: [stated.version ?? [], version].flat().join(', ') };
  }
  const calls = blocks.flatMap((block): Module['calls'] => {
    const source = block.type === 'module' ? textOf(argumentOf(block, 'source')?.value) : undefined;
    return source === undefined ? [] : [[block.labels.join(), source]];
  });
  return { declared, used, calls };
}

/** Whether it sets what its built-in kind lacks, and so may have to be served by the provider. */
function asksForMore({ attributes, blocks }: SourceBlock, fields: ProviderFields): boolean {
  const isBeyond = (name: string): boolean => ['lacked', 'region'].includes(fields.get(name)?.is ?? '');
  return (
    attributes.some(({ name }) => isBeyond(name)) ||
    blocks.some((nested) => {
      const field = fields.get(typeMadeBy(nested));
      const bodies = nested.type === 'dynamic' ? blocksOf(nested, 'content') : [nested];
      return field && 'fields' in field
        ? bodies.some((body) => asksForMore(body, field.fields))
        : isBeyond(typeMadeBy(nested));
    })
  );
}
