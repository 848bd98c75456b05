// Provider blocks. One of aws gives the stack its region and its tags, and the rest go into the document as they are.
import { AWS_SETTINGS, SETTING_OF_WORKER } from '../../language/hosted/settings.js';
import { accessed, type Expression, objectOf, textOf } from '../../language/syntax/ast.js';
import { toStackValue } from '../../language/syntax/print.js';
import type { JsonObject } from '../../model/json.js';
import { addressOf, argumentOf, bareText, blocksOf, type Place, type SourceBlock, typeMadeBy } from './blocks.js';
import { entriesOf, joined, listsOf, singleOf } from './bodies.js';
import type { Draft } from './draft.js';
import { compact } from './resources.js';

const CARRIED = ['region', 'allowed_account_ids', 'forbidden_account_ids'];
const CARRIED_BLOCKS = ['default_tags', 'ignore_tags'];
const ACCESS = /^(access_key|secret_key|token)$|assume_role|profile|shared_/;

/** Adds the providers to the document. For the root module, it gives the block that the stack takes its settings from. */
export function addProviders(blocks: SourceBlock[], draft: Draft, region?: string): SourceBlock | undefined {
  const providers = blocks.filter(({ type }) => type === 'provider');
  const used = blocks.flatMap(awsProvidersOf);
  // The default one, unless no block uses that, or only another is for the region that is asked for.
  const usual = used.find((name) => name === 'aws') ?? used[0] ?? 'aws';
  const there = providers
    .filter((block) => isAws(block) && region && textOf(argumentOf(block, 'region')?.value) === region)
    .map(nameOf);
  const main = draft.module ? undefined : there.includes(usual) ? usual : (there[0] ?? usual);
  for (const block of providers) {
    const name = nameOf(block);
    const own = settingsOfStack(block, draft);
    // What the stack takes for its own is the default of every provider.
    const isKept = (setting: string): boolean => name !== main || setting === 'assume_role';
    const entries = entriesOf(own, draft.reader(block)).filter(([setting]) => isKept(setting));
    const settings = Object.fromEntries(entries.map(([setting, value]) => [setting, toStackValue(value)]));
    // A module's empty block only says that it is to be passed one.
    if (entries.length === 0 && (draft.module || !name.includes('.'))) continue;
    draft.set('providers', name, isAws(block) && name !== main ? { default_tags: [], ...settings } : settings, block);
  }
  addRequirements(blocks, draft);
  return providers.find((block) => nameOf(block) === main);
}

/** The block without what is for the worker to set. */
function settingsOfStack(block: SourceBlock, draft: Draft): SourceBlock {
  const reader = draft.reader(block);
  const isStacks = (name: string): boolean =>
    isAws(block) ? AWS_SETTINGS.includes(name) : !SETTING_OF_WORKER.test(name);
  const note = (place: Place, name: string): void => {
    const reason =
      ACCESS.test(name) && isAws(block)
        ? "the worker's own AWS credentials decide the account"
        : 'it is a setting of the worker';
    reader.notice(place, `dropped: ${reason}`, name);
  };
  const attributes = block.attributes.filter(({ name }) => name !== 'alias' && name !== 'version');
  for (const argument of attributes.filter(({ name }) => !isStacks(name))) {
    draft.dropped.push(argument.value);
    note(argument, argument.name);
  }
  for (const nested of block.blocks.filter((one) => !isStacks(typeMadeBy(one)))) {
    draft.drop(nested);
    note(nested, typeMadeBy(nested));
  }
  return {
    ...block,
    attributes: attributes.filter(({ name }) => isStacks(name)),
    blocks: block.blocks.filter((nested) => isStacks(typeMadeBy(nested))),
  };
}

function addRequirements(blocks: SourceBlock[], draft: Draft): void {
  const declared = blocks
    .filter(({ type }) => type === 'terraform')
    .flatMap((block) => blocksOf(block, 'required_providers'));
  const required = new Map<string, { block: SourceBlock; source?: string; version?: string }>();
  for (const block of declared) {
    for (const { name, value } of block.attributes) {
      const part = (key: string): string | undefined =>
        value.is === 'object' ? textOf(value.entries.find(([other]) => bareText(other) === key)?.[1]) : undefined;
      // Before Terraform 0.13 an entry was only a version.
      required.set(name, { block, source: part('source'), version: part('version') ?? textOf(value) });
    }
  }
  for (const block of blocks.filter(({ type }) => type === 'provider')) {
    const [name = '', version] = [block.labels[0], textOf(argumentOf(block, 'version')?.value)];
    const earlier = required.get(name);
    if (version)
      required.set(name, { block, ...earlier, version: [earlier?.version ?? [], version].flat().join(', ') });
  }
  for (const [name, { block, source, version }] of required)
    if (source || version)
      draft.set('required_providers', name, compact({ source, version: version || undefined }), block);
}

export function isAws(block: SourceBlock): boolean {
  return addressOf(block) === 'provider.aws';
}

function nameOf(provider: SourceBlock): string {
  const alias = argumentOf(provider, 'alias');
  return [provider.labels[0], ...(alias ? [bareText(alias.value)] : [])].join('.');
}

function awsProvidersOf(block: SourceBlock): string[] {
  const isCall = block.type === 'module';
  if (!isCall && !(['resource', 'data'].includes(block.type) && block.labels[0]?.startsWith('aws_'))) return [];
  const value = argumentOf(block, isCall ? 'providers' : 'provider')?.value;
  const names =
    value?.is === 'object' ? value.entries.map(([, passed]) => bareText(passed)) : [value ? bareText(value) : 'aws'];
  return names.filter((name) => /^aws(\.|$)/.test(name));
}

/** The top-level settings of a document. */
export function providerSettings(provider: SourceBlock, draft: Draft): JsonObject {
  const reader = draft.reader(provider);
  const settings: JsonObject = {};
  for (const argument of provider.attributes) {
    const { name, value } = argument;
    if (CARRIED.includes(name)) settings[name] = toStackValue(value);
    else if (CARRIED_BLOCKS.includes(name)) reader.fault(argument, 'has to be a block, with no "="', name);
  }

  const [tags = [], ignored = []] = CARRIED_BLOCKS.map((type) =>
    provider.blocks.filter((one) => typeMadeBy(one) === type),
  );
  if (ignored.length > 0) settings.ignore_tags = toStackValue(singleOf(ignored, reader));
  const [first, second] = tags;
  if (first?.type === 'default_tags' && !second) {
    reader.allow(first, ['tags'], [], first.type);
    settings.tags = toStackValue(new Map(entriesOf(first, reader)).get('tags') ?? objectOf([]));
  } else if (first) {
    const each: Expression = accessed(joined(listsOf(tags, reader)), [
      { is: 'splat' },
      { is: 'attribute', name: 'tags' },
    ]);
    settings.tags = toStackValue({ is: 'call', name: 'merge', args: [each], spreads: true });
  }
  return settings;
}
