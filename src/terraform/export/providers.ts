// The providers of an export, and their configurations. A record keeps the settings of each, and not its alias.
import { AWS } from '../../kinds/hosted/aws/ways.js';
import { BUILT_IN } from '../../language/graph/providers.js';
import { isEmpty } from '../../language/plain.js';
import { type Expression, literal, reference } from '../../language/syntax/ast.js';
import { PROVIDER_ARGUMENT } from '../../model/hosted.js';
import { canonical, definedEntries, isObject, type JsonObject } from '../../model/json.js';
import { groupBy } from '../../model/lists.js';
import { compareVersions } from '../../model/versions.js';
import type { HclBlock } from '../hcl.js';
import { bodyOf, shapesIn } from './body.js';
import { identifierOf, Names } from './names.js';
import type { Resource } from './resources.js';
import type { Variables } from './variables.js';

type Configuration = { source: string; name: string; alias?: string };

const ALWAYS_SENSITIVE = ['assume_role.external_id'];

export class Providers {
  readonly requirements: HclBlock = { type: 'required_providers', attributes: [] };
  readonly blocks: HclBlock[] = [];
  private readonly configurations = new Map<Resource, Configuration>();

  constructor(
    resources: Resource[],
    private readonly region: string | undefined,
    private readonly variables: Variables,
  ) {
    const names = new Names();
    // Native blocks come first, and so have the default configuration.
    const ordered = [...resources.filter(({ hosted }) => !hosted), ...resources.filter(({ hosted }) => hosted)];
    for (const users of groupBy(ordered, sourceOf)) {
      const source = sourceOf(users[0]);
      const name = names.unused(source.split('/').at(-1) ?? source);
      if (source !== BUILT_IN) this.requirements.attributes?.push([name, literal(requirementOf(source, users))]);
      const aliases = new Names();
      const groups = groupBy(users, (resource) => canonical(this.settingsOf(resource)));
      for (const [at, alike] of groups.entries()) {
        const alias = at === 0 ? undefined : aliases.unused(this.aliasFor(alike[0]));
        for (const resource of alike) this.configurations.set(resource, { source, name, alias });
        this.configure({ source, name, alias }, alike);
      }
    }
  }

  /** Undefined where its type implies it. */
  argumentOf(resource: Resource): Expression | undefined {
    const { name = '', alias } = this.configurations.get(resource) ?? {};
    if (alias) return reference(`${name}.${alias}`);
    return resource.kind.type.split('_', 1)[0] === name ? undefined : reference(name);
  }

  /** As a state file names it. */
  addressOf(resource: Resource): string {
    const { source = '', alias } = this.configurations.get(resource) ?? {};
    const full = source.split('/').length === 2 ? `registry.terraform.io/${source}` : source;
    return `provider["${full}"]${alias ? `.${alias}` : ''}`;
  }

  private settingsOf(resource: Resource): JsonObject {
    const stated = resource.members[0]?.args[PROVIDER_ARGUMENT];
    const settings = definedEntries(isObject(stated) ? stated : {}).filter(([, value]) => !isEmpty(value));
    return { ...(sourceOf(resource) === AWS && { region: this.region }), ...Object.fromEntries(settings) };
  }

  private aliasFor(resource: Resource): string {
    const { region, assume_role: role } = this.settingsOf(resource);
    if (typeof region === 'string' && region !== this.region) return identifierOf(region).replaceAll('-', '_');
    return role ? 'assumed' : 'other';
  }

  private configure({ name, alias }: Configuration, users: [Resource, ...Resource[]]): void {
    const settings = this.settingsOf(users[0]);
    if (Object.keys(settings).length === 0 && !alias) return;
    const isSensitive = users.some(({ sensitive }) => sensitive.includes(PROVIDER_ARGUMENT));
    const address = ['provider', name, alias ?? []].flat().join('.');
    const { attributes, blocks } = bodyOf(
      [settings],
      shapesIn([settings], users[0].handover.settings),
      { keys: [null], resolve: (_argument, text) => literal(text) },
      {
        paths: isSensitive ? Object.keys(settings).filter((setting) => setting !== 'region') : ALWAYS_SENSITIVE,
        declare: (what, form) => this.variables.declare(address, what, form),
      },
    );
    if (alias) attributes.unshift(['alias', literal(alias)]);
    this.blocks.push({ type: 'provider', labels: [name], attributes, blocks });
  }
}

function sourceOf({ hosted }: Resource): string {
  return hosted?.source ?? AWS;
}

/** An older release could not read what the latest has written, and a next major one may take other arguments. */
function requirementOf(source: string, users: Resource[]): JsonObject {
  const latest = users
    .flatMap(({ hosted }) => hosted?.version ?? [])
    .sort(compareVersions)
    .at(-1);
  return latest ? { source, version: `~> ${latest.split('.').slice(0, 2).join('.')}` } : { source };
}
