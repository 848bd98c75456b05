// What a stack takes from the provider block, and what it must never take.
import { equal, type Json, stringsIn } from '../../model/json.js';
import { bareText, bodiesIn, dynamicsIn, type SourceBlock } from '../read/configuration.js';
import type { Findings } from './findings.js';

const CREDENTIALS = ['access_key', 'secret_key', 'token', 'assume_role', 'assume_role_with_web_identity'];
const SECRETS = /^(access_key|secret_key|token|web_identity_token|external_id)$/;

function awsProviders(blocks: SourceBlock[]): SourceBlock[] {
  return blocks.filter(({ address }) => address === 'provider.aws');
}

/** Undefined where it is the default one, and that has no block. */
function providerOf(user: SourceBlock, blocks: SourceBlock[]): SourceBlock | undefined {
  const [, alias] = bareText(user.body.provider ?? 'aws').split('.');
  return awsProviders(blocks).find(({ body }) => body.alias === alias);
}

/** A stack has one region: the default provider's, unless no block uses that. */
export function chooseProvider(users: SourceBlock[], blocks: SourceBlock[]): SourceBlock | undefined {
  const user = users.find(({ body }) => bareText(body.provider ?? 'aws') === 'aws') ?? users[0];
  return user ? providerOf(user, blocks) : awsProviders(blocks)[0];
}

/** Another provider block will do only if it differs in nothing, as it could be for another account. */
export function usesProvider(user: SourceBlock, chosen: SourceBlock | undefined, blocks: SourceBlock[]): boolean {
  const settingsOf = (provider?: SourceBlock): Json => ({ ...provider?.body, alias: null, version: null });
  return equal(settingsOf(providerOf(user, blocks)), settingsOf(chosen));
}

export function defaultTagsOf(provider: SourceBlock): Json | undefined {
  const tags = bodiesIn(provider.body.default_tags)[0]?.tags;
  return Array.isArray(tags) ? tags[0] : tags;
}

export function noteProviderSettings(provider: SourceBlock, findings: Findings): void {
  const generated = dynamicsIn(provider.body).map(({ name }) => name);
  if (generated.includes('default_tags')) {
    findings.fault(
      { block: provider, path: ['default_tags'] },
      'a dynamic block is not supported here: write default_tags { tags = … }',
    );
  }
  for (const name of [...Object.keys(provider.body), ...generated]) {
    if (['region', 'default_tags', 'alias', 'dynamic'].includes(name)) continue;
    const isAccess = CREDENTIALS.includes(name) || /profile|shared_|account_ids/.test(name);
    const reason = isAccess ? "the worker's own AWS credentials decide the account" : 'it is a setting of the provider';
    findings.notice({ block: provider, path: [name] }, `dropped: ${reason}`);
  }
}

/** The variables and locals that any provider's credentials are made of. Their text is searched, and never parsed. */
export function credentialNames(blocks: SourceBlock[]): Set<string> {
  const namesIn = (value: unknown): string[] =>
    stringsIn(value).flatMap((text) => text.match(/\b(var|local)\.[\w-]+/g) ?? []);
  const secrets = awsProviders(blocks)
    .flatMap(({ body }) => [
      body,
      ...CREDENTIALS.flatMap((name) => bodiesIn(body[name])),
      ...dynamicsIn(body).flatMap(({ loop }) => bodiesIn(loop.content)),
    ])
    .flatMap((body) => Object.entries(body).filter(([name]) => SECRETS.test(name)));
  const names = new Set(secrets.flatMap(([, value]) => namesIn(value)));
  for (const name of names) {
    const local = blocks.find(({ type, address }) => type === 'local' && address === name);
    for (const inner of namesIn(local?.body)) names.add(inner);
  }
  return names;
}
