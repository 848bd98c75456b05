// A worker's way to a configured provider.
import { conformBody } from '../../language/hosted/conform.js';
import { wireTypeOfAll } from '../../language/hosted/fields.js';
import { SETTING_OF_WORKER } from '../../language/hosted/settings.js';
import { Issues } from '../../language/issues.js';
import { PROVIDER_ARGUMENT, type Release } from '../../model/hosted.js';
import { canonical, definedEntries, isObject, type JsonObject } from '../../model/json.js';
import type { Calls } from '../calls.js';
import { notYet, ProblemError } from '../errors.js';
import type { AwsAccess } from './aws/access.js';
import { AWS, type Place } from './aws/ways.js';
import { type Plugin, Pool } from './plugin/pool.js';
import { PluginProcess } from './plugin/process.js';
import { configurationOf } from './plugin/proposal.js';
import { faultsIn } from './plugin/resources.js';
import { builtInPlugin } from './plugin/terraform-data.js';
import { toWire } from './plugin/wire.js';
import type { ProviderSchemas } from './schemas.js';

/** The version of Terraform whose language Holdfast has. */
const TERRAFORM_VERSION = '1.15.0';

/** Most calls are over by then, and one that is stopped half-way has to be searched for. */
const GRACE_MS = 2000;

/** What a provider is started and configured with. */
export interface Access {
  place: Place;
  settings: JsonObject;
  environment: Record<string, string>;
  /** The IDs of what has this tag. The value can end in `*`. */
  taggedInEc2?(key: string, value: string): Promise<string[]>;
}

export interface Connection extends Access {
  calls: Calls;
  plugin: Plugin;
  schemas: ProviderSchemas;
  /** Sends a change. At a cancel or a timeout the provider is asked to stop, and to say how far it got. */
  change<T>(send: () => Promise<T>): Promise<T>;
}

export class Connector {
  private readonly pool = new Pool();

  constructor(
    private readonly aws: AwsAccess,
    private readonly schemasOf: (release: Release) => ProviderSchemas,
  ) {}

  /**
   * @param args Those of a member, which say how its provider is configured.
   * @param sendsOnce Keeps the provider from sending again by itself a call that had no answer.
   */
  async use<T>(
    calls: Calls,
    release: Release,
    args: JsonObject,
    work: (connection: Connection) => Promise<T>,
    sendsOnce = false,
  ): Promise<T> {
    const { stack, profile, endsAt } = calls.context;
    const schemas = this.schemasOf(release);
    const access = await calls.read(() => this.accessOf(calls, release, args));
    // Despite its name, this counts the first attempt too.
    if (sendsOnce && release.source === AWS) access.settings.max_retries = 1;
    const lending = {
      source: release.source,
      key: canonical([stack, schemas.program, access.settings, access.environment]),
      start: () => this.start(release, schemas, access, profile.callMs),
      until: Math.min(endsAt, Date.now() + profile.callMs),
    };
    return this.pool.lend(lending, (plugin, stop) => {
      const change = <R>(send: () => Promise<R>): Promise<R> =>
        calls.changeSlowly(async (signal) => {
          const timers: NodeJS.Timeout[] = [];
          const onAbort = (): number =>
            timers.push(
              setTimeout(stop, GRACE_MS),
              setTimeout(() => plugin.end(), GRACE_MS + profile.callMs),
            );
          signal.addEventListener('abort', onAbort);
          try {
            return await send();
          } finally {
            signal.removeEventListener('abort', onAbort);
            timers.forEach(clearTimeout);
          }
        });
      return work({ ...access, calls, plugin, schemas, change });
    });
  }

  close(): void {
    this.pool.close();
  }

  private async accessOf(calls: Calls, { source }: Release, args: JsonObject): Promise<Access> {
    const { [PROVIDER_ARGUMENT]: given, region } = args;
    const settings = isObject(given) ? given : {};
    if (source === AWS) return this.aws.open(calls, settings, typeof region === 'string' ? region : undefined);
    const refused = Object.keys(settings).find((name) => SETTING_OF_WORKER.test(name));
    if (refused)
      throw new ProblemError(
        'invalid',
        'SettingNotAllowed',
        `${refused} of ${source} is for the worker's environment to set`,
      );
    // Such as CLOUDFLARE_API_TOKEN, or REST_API_URI for restapi.
    const prefix = new RegExp(
      `^${source
        .split('/')
        .at(-1)
        ?.toUpperCase()
        .match(/[A-Z0-9]/g)
        ?.join('_?')}_`,
    );
    const own = definedEntries(process.env).filter(
      ([name]) => prefix.test(name) && !/^(AWS|HOLDFAST|TEMPORAL)_/.test(name),
    );
    return { place: { partition: '', account: '', region: '' }, settings, environment: Object.fromEntries(own) };
  }

  private async start(
    { source }: Release,
    { program, index }: ProviderSchemas,
    { settings, environment }: Access,
    patienceMs: number,
  ): Promise<Plugin> {
    if (!program) return builtInPlugin;
    const issues = new Issues();
    const config = configurationOf(index.settings, conformBody(index.settings, settings, ['provider'], issues));
    issues.throwIfAny();
    const plugin = await PluginProcess.start({ name: `the provider ${source}`, program, environment, patienceMs });
    try {
      const request = { version: TERRAFORM_VERSION, config: toWire(config, wireTypeOfAll(index.settings)) };
      const [fault] = faultsIn(await plugin.call('configure', { ...request, capabilities: { writeOnly: true } }));
      if (fault) throw new ProblemError('identity', 'ProviderNotConfigured', `${source}: ${fault.message}`);
      return plugin;
    } catch (error) {
      plugin.end();
      throw error instanceof ProblemError && error.problem.kind === 'unknown'
        ? notYet(error.problem.code, error.problem.message)
        : error;
    }
  }
}
