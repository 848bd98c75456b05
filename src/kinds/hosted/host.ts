// A worker's providers: those that it may run, as kinds and lookups.
import { BUILT_IN, normalSource } from '../../language/graph/providers.js';
import type { FoundBy, Release, Section } from '../../model/hosted.js';
import type { Json } from '../../model/json.js';
import type { Calls } from '../calls.js';
import type { Requirement } from '../catalog.js';
import type { AwsOptions } from '../ec2/client/connections.js';
import { ProblemError } from '../errors.js';
import type { Kind, LookupKind } from '../kind.js';
import { Pending } from '../pending.js';
import type { Provider } from '../provider.js';
import { AwsAccess } from './aws/access.js';
import { AWS } from './aws/ways.js';
import { Connector } from './connection.js';
import { hostedKind, patternKind } from './kind.js';
import { hostedLookup } from './lookup.js';
import { FunctionCaller } from './plugin/functions.js';
import type { SchemaCache } from './plugin/schemas.js';
import { type HostedType, type PluginOptions, Plugins, type ProviderSchemas } from './schemas.js';

export interface ProviderOptions extends PluginOptions {
  /** Such as `aws` or `cloudflare/cloudflare`. A worker hosts none unless it is told to. */
  allowed?: readonly string[];
}

const WAYS: FoundBy[] = ['identity', 'search', 'nothing', 'not at all'];

export class WorkerPlugins extends Plugins<Kind, LookupKind> {
  private readonly allowed: string[];
  private readonly aws: AwsAccess;
  private readonly connector: Connector;
  private readonly caller = new FunctionCaller();
  private readonly filling = new Map<string, Promise<void>>();

  constructor(options: ProviderOptions, aws: AwsOptions) {
    super(options);
    this.allowed = [BUILT_IN, ...(options.allowed ?? []).map(normalSource)];
    this.aws = new AwsAccess(aws);
    this.connector = new Connector(this.aws, (release) => this.schemasOf(release));
  }

  get patterns(): Kind[] {
    const release = { source: BUILT_IN, version: '' };
    return WAYS.map((foundBy) => {
      const hosted = {
        release,
        type: '',
        schema: { version: 0, fields: {} },
        way: { foundBy, isTagged: false, isEc2: false },
      };
      return patternKind(hosted, this.connector, this.providerOf(release));
    });
  }

  override choose(requirement: Requirement): { release?: Release; fault?: string } {
    return this.allowed.includes(requirement.source)
      ? super.choose(requirement)
      : { fault: notAllowed(requirement.source) };
  }

  override schemasOf(release: Release): ProviderSchemas {
    if (this.allowed.includes(release.source)) return super.schemasOf(release);
    const message = `the stack needs the provider ${release.source}, ${notAllowed(release.source)}`;
    throw new ProblemError('identity', 'ProviderNotAllowed', message);
  }

  call(release: Release, name: string, args: Json[]): { value: Json } | { fault: string } {
    return this.caller.call(release.source, this.schemasOf(release), name, args);
  }

  /** Ends every provider. */
  close(): void {
    this.caller.close();
    this.connector.close();
    this.aws.close();
  }

  protected fill(cache: SchemaCache, program: string): never {
    const filling = this.filling.get(program) ?? cache.fill().finally(() => this.filling.delete(program));
    this.filling.set(program, filling);
    throw new Pending(filling);
  }

  protected kindFor(hosted: HostedType): Kind {
    return hostedKind(hosted, this.connector, this.providerOf(hosted.release));
  }

  protected lookupFor(hosted: HostedType, section: Section): LookupKind {
    return hostedLookup(hosted, section, this.connector, this.providerOf(hosted.release));
  }

  private providerOf({ source }: Release): Provider<Calls> {
    return {
      name: source,
      connect: async (calls) => calls,
      identify: source === AWS ? (region, { callMs }) => this.aws.identify(region, callMs) : undefined,
    };
  }
}

function notAllowed(source: string): string {
  return `which this worker may not run: start it with --allow-provider ${source.replace(/^hashicorp\//, '')}`;
}
