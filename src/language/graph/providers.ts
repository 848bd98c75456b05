// Which provider, and which of its configurations, each block has.
import type { Requirement } from '../../kinds/catalog.js';
import { inModule } from '../../model/address.js';
import { isObject, type Json, own } from '../../model/json.js';
import type { RootDocument } from '../document.js';
import { type Path, StackError } from '../issues.js';
import type { Module, ModuleCopy, ModuleTree } from './modules.js';

export const BUILT_IN = 'terraform.io/builtin/terraform';

/** A stack file can use these without declaring them. Any other unknown type is likelier a kind of its team's own. */
const WELL_KNOWN = ['aws', 'random', 'tls', 'null', 'time', 'cloudinit', 'local', 'archive', 'terraform'];

export interface ProviderUse {
  requirement: Requirement;
  /** The full name of the definition that configures it, if any does. */
  definition?: string;
  isDeclared: boolean;
}

/** The name under which the configuration `aws` or `aws.west` is defined. */
export function providerName(key: string): string {
  return `provider.${key.replace('.', '/')}`;
}

/** The public registries serve the same providers, so a source leaves their host out. */
export function normalSource(written: string): string {
  const source = written.toLowerCase().replace(/^registry\.(terraform\.io|opentofu\.org)\//, '');
  return /^(hashicorp\/)?terraform$/.test(source) ? BUILT_IN : source.includes('/') ? source : `hashicorp/${source}`;
}

function sourceIn({ document }: Module, name: string): string {
  return normalSource(own(document.required_providers, name)?.source ?? name);
}

export class Providers {
  private readonly constraints = new Map<string, string[]>();

  constructor(
    private readonly tree: ModuleTree,
    private readonly locked: RootDocument['provider_versions'],
  ) {
    for (const module of new Set(tree.copies.map((copy) => copy.module))) {
      for (const [name, { version }] of Object.entries(module.document.required_providers)) {
        const source = sourceIn(module, name);
        if (version) this.constraints.set(source, [...new Set(this.constraints.get(source)).add(version)]);
      }
    }
  }

  /**
   * @param written The block's `provider`. By default that is the first word of its type.
   * @throws StackError
   */
  of(copy: ModuleCopy, type: string, written: Json | undefined, path: Path): ProviderUse {
    const key = written ?? type.split('_', 1)[0];
    if (typeof key !== 'string' || !/^[\w-]+(\.[\w-]+)?$/.test(key))
      throw StackError.at(path, 'expected a provider, such as aws or aws.west');
    const [name = ''] = key.split('.');
    const source = sourceIn(copy.module, name);
    const { required_providers: required, providers } = copy.module.document;
    return {
      requirement: this.requirementOf(source),
      definition: this.definitionOf(copy, key, source, path),
      isDeclared: WELL_KNOWN.includes(name) || Object.hasOwn(required, name) || Object.hasOwn(providers, key),
    };
  }

  /** For a function, whose provider is that of the first module to declare the name. */
  named(name: string): Requirement {
    const copy = this.tree.copies.find(({ module }) => Object.hasOwn(module.document.required_providers, name));
    return this.requirementOf(copy ? sourceIn(copy.module, name) : normalSource(name));
  }

  private requirementOf(source: string): Requirement {
    return { source, constraints: this.constraints.get(source) ?? [], locked: own(this.locked, source) };
  }

  /** A module has what its call passes it, and otherwise its caller's default configuration. */
  private definitionOf(
    { module, origin, call }: ModuleCopy,
    key: string,
    source: string,
    path: Path,
  ): string | undefined {
    if (Object.hasOwn(module.document.providers, key)) return inModule(origin.module, providerName(key));
    const { providers } = (call && this.tree.calls.get(call.name)?.body) ?? {};
    const passed = isObject(providers) ? own(providers, key) : undefined;
    if (call && typeof passed === 'string') return this.definitionOf(call.caller, passed, source, path);
    if (key.includes('.')) throw StackError.at(path, `there is no provider ${key}`);
    if (!call) return undefined;
    const outer = call.caller.module;
    const name = Object.keys(outer.document.required_providers).find((other) => sourceIn(outer, other) === source);
    return this.definitionOf(call.caller, name ?? key, source, path);
  }
}
