// A stack has one account and one region, and so one configuration of the aws provider.
import { accessed, type Expression, objectOf } from '../../language/syntax/ast.js';
import { printExpression, toStackValue } from '../../language/syntax/print.js';
import type { JsonObject } from '../../model/json.js';
import { addressOf, argumentOf, bareText, blocksOf, type Place, type SourceBlock, typeMadeBy } from './blocks.js';
import { entriesOf, joined, listsOf, singleOf } from './bodies.js';
import { type Draft, schemaOf } from './draft.js';

const CARRIED = ['region', 'allowed_account_ids', 'forbidden_account_ids'];
const CARRIED_BLOCKS = ['default_tags', 'ignore_tags'];
const ACCESS = /^(access_key|secret_key|token)$|assume_role|profile|shared_/;
const ONLY_ONE = 'a stack has one account, one region and one set of default_tags';

interface Use {
  block: SourceBlock;
  place: Place;
  argument: 'provider' | 'providers';
  /** Such as `aws` or `aws.west`. */
  provider: string;
}

/** Gives the provider block that the stack takes its settings from, and refuses what asks for another. */
export function chooseProvider(blocks: SourceBlock[], draft: Draft): SourceBlock | undefined {
  const providers = blocks.filter(({ type }) => type === 'provider');
  const named = new Map(providers.filter(isAws).map((block) => [nameOf(block), block]));
  const uses = blocks.flatMap((block) => [block, ...blocksOf(block, 'data')]).flatMap((block) => usesOf(block, draft));
  // The default one, unless no block uses that.
  const chosen = named.get((uses.find(({ provider }) => provider === 'aws') ?? uses[0])?.provider ?? 'aws');
  const wanted = settingsOf(chosen);
  const differs = new Map([...named].map(([name, block]) => [name, settingsOf(block) !== wanted]));

  for (const { block, place, argument, provider } of uses) {
    const reader = draft.reader(block);
    // A module's aliases are its caller's, which has been checked.
    const isInherited = draft.module !== undefined && /^aws(\.|$)/.test(provider);
    if (isInherited) continue;
    if (provider !== 'aws' && !named.has(provider) && provider.startsWith('aws.'))
      reader.fault(place, `there is no provider ${provider}`, argument);
    else if (differs.get(provider) ?? (provider !== 'aws' || wanted !== ''))
      reader.unsupported(place, `${provider} differs from the stack's provider: ${ONLY_ONE}`, argument);
  }
  for (const block of providers) {
    const reader = draft.reader(block);
    if (block === chosen && !draft.module) continue;
    draft.drop(block);
    if (!draft.module) reader.notice(block, 'dropped: a stack has one provider');
    else if (isAws(block) && settingsOf(block) !== '')
      reader.unsupported(block, `a module cannot configure a provider of its own: ${ONLY_ONE}`);
  }
  return chosen;
}

export function isAws(block: SourceBlock): boolean {
  return addressOf(block) === 'provider.aws';
}

function nameOf(provider: SourceBlock): string {
  const alias = argumentOf(provider, 'alias');
  return alias ? `aws.${bareText(alias.value)}` : 'aws';
}

function usesOf(block: SourceBlock, { catalog }: Draft): Use[] {
  const isCall = block.type === 'module';
  const argument = isCall ? 'providers' : 'provider';
  const written = argumentOf(block, argument);
  if (!isCall && !schemaOf(block, catalog) && !(block.type === 'import' && written)) return [];
  const value = written?.value;
  const names =
    value?.is === 'object'
      ? value.entries.filter(([key]) => /^aws(\.|$)/.test(bareText(key))).map(([, passed]) => bareText(passed))
      : [value ? bareText(value) : 'aws'];
  return names.map((provider) => ({ block, place: written ?? block, argument, provider }));
}

/** Another provider block will do only if it differs in nothing, as it could be for another account. */
function settingsOf(block: SourceBlock | undefined): string {
  const attributes = block?.attributes.filter(({ name }) => name !== 'alias' && name !== 'version') ?? [];
  return [
    ...attributes.map(({ name, value }) => `${name} = ${printExpression(value)}`),
    ...(block?.blocks ?? []).map((nested) => `${addressOf(nested)} { ${settingsOf(nested)} }`),
  ]
    .sort()
    .join('\n');
}

/** The top-level settings of a document. Whatever else the provider has is dropped. */
export function providerSettings(provider: SourceBlock, draft: Draft): JsonObject {
  const reader = draft.reader(provider);
  const settings: JsonObject = {};
  const note = (place: Place, name: string): void => {
    const reason = ACCESS.test(name)
      ? "the worker's own AWS credentials decide the account"
      : 'it is a setting of the provider';
    reader.notice(place, `dropped: ${reason}`, name);
  };
  for (const argument of provider.attributes) {
    const { name, value } = argument;
    if (CARRIED.includes(name)) settings[name] = toStackValue(value);
    else if (CARRIED_BLOCKS.includes(name)) reader.fault(argument, 'has to be a block, with no "="', name);
    else if (name !== 'alias') {
      draft.dropped.push(value);
      note(argument, name);
    }
  }
  for (const nested of provider.blocks.filter((block) => !CARRIED_BLOCKS.includes(typeMadeBy(block)))) {
    draft.drop(nested);
    note(nested, typeMadeBy(nested));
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
