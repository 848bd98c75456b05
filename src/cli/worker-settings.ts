// The flags that say where a worker may act, and where it listens.
import { once } from 'node:events';
import { createServer } from 'node:net';
import { matching } from '../language/fields.js';
import { parseField } from '../language/parse-fields.js';
import { regionName } from '../language/settings.js';
import type { ProviderOptions } from '../worker.js';
import { UsageError } from './exit.js';
import type { WorkerFlags } from './options.js';

export function parseRegion(text: string, flag: string): string {
  return parseField(regionName, text, [flag]);
}

/** AWS's console writes an account as 1234-5678-9012. */
export function parseAccount(text: string, flag: string): string {
  return parseField(matching(/^\d{4}-?\d{4}-?\d{4}$/, 'an account ID of 12 digits'), text, [flag]).replaceAll('-', '');
}

/** Each value is a list with commas. An empty one is refused: it is likelier a mistake than a wish for no limit. */
export function parseAllowList(
  values: string[] | undefined,
  flag: string,
  parse: (text: string, flag: string) => string,
): string[] | undefined {
  const entries = values && entriesOf(values);
  if (entries?.length === 0) throw new UsageError(`${flag} is set, but lists nothing. Unset it to allow everything.`);
  return entries?.map((entry) => parse(entry, flag));
}

export function parseProviders(flags: WorkerFlags, byDefault: string[] = []): ProviderOptions {
  const name = matching(/^([\w.:-]+\/){0,2}[\w-]+$/, 'a provider, such as aws or cloudflare/cloudflare');
  const allowed = entriesOf(flags.allowProvider).map((entry) => parseField(name, entry, ['--allow-provider']));
  return { pluginDir: flags.pluginDir, allowed: flags.allowProvider ? allowed : byDefault };
}

export function parseRoles({ allowRole }: WorkerFlags): string[] {
  const arn = matching(/^arn:[\w-]+:iam::\d{12}:role\/[^*]*\*?$/, "a role's ARN, which can end in *");
  return entriesOf(allowRole).map((entry) => parseField(arn, entry, ['--allow-role']));
}

function entriesOf(values: string[] = []): string[] {
  return values.flatMap((value) => value.split(/[\s,]+/)).filter((entry) => entry !== '');
}

/** Commander would take the variable for a yes whatever its value, even `false`. */
export function allowsLocalExec(flag: boolean | undefined): boolean {
  const text = process.env.HOLDFAST_ALLOW_LOCAL_EXEC ?? '';
  if (flag || /^(1|true)$/i.test(text)) return true;
  if (/^(0|false|)$/i.test(text)) return false;
  throw new UsageError(`HOLDFAST_ALLOW_LOCAL_EXEC takes true or false, not "${text}".`);
}

export interface Listener {
  host: string;
  port: number;
  /** As it is written in a URL. */
  authority: string;
}

/** Takes `PORT` or `HOST:PORT`, and proves that it can be listened on. Port 0 gives any free one. */
export async function claimAddress(text: string | undefined, flag: string): Promise<Listener | undefined> {
  if (text === undefined) return undefined;
  const [, ipv6, host = ipv6 ?? '127.0.0.1', port] = /^(?:(?:\[(.+)\]|([^:]+)):)?(\d{1,5})$/.exec(text.trim()) ?? [];
  if (port === undefined || Number(port) > 65535)
    throw new UsageError(`${flag} takes PORT or HOST:PORT, such as 9464 or 0.0.0.0:9464, not "${text}".`);
  const probe = createServer().listen(Number(port), host);
  await once(probe, 'listening').catch((error: NodeJS.ErrnoException) => {
    throw new UsageError(`Cannot listen on ${text} (${error.code}). Choose another address with ${flag}.`);
  });
  const bound = probe.address();
  await once(probe.close(), 'close');
  if (bound === null || typeof bound === 'string') throw new Error(`${text} was not given a port`);
  const name = bound.family === 'IPv6' ? `[${bound.address}]` : bound.address;
  return { host: bound.address, port: bound.port, authority: `${name}:${bound.port}` };
}
