// The providers in a plugin directory, which is laid out as HOST/NAMESPACE/TYPE/VERSION/OS_ARCH.
import { existsSync, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { compareVersions } from '../../../model/versions.js';

const REGISTRIES = ['registry.terraform.io', 'registry.opentofu.org'];

const PLATFORM = `${process.platform}_${process.arch === 'x64' ? 'amd64' : process.arch}`;

export interface Installed {
  version: string;
  program: string;
}

export function cacheFolder(): string {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'holdfast');
}

export function defaultPluginDir(): string {
  return process.env.HOLDFAST_PLUGIN_DIR || join(cacheFolder(), 'plugins');
}

/** The newest first. */
export function installedVersions(pluginDir: string, source: string): Installed[] {
  // A source is a stack's own text, and must not lead out of the directory.
  if (!/^([a-z0-9][a-z0-9.:-]*\/)?[a-z0-9][\w-]*\/[a-z0-9][\w-]*$/.test(source)) return [];
  const places = source.split('/').length === 3 ? [source] : REGISTRIES.map((host) => join(host, source));
  return places
    .flatMap((place) =>
      namesIn(join(pluginDir, place)).flatMap((version) => {
        const folder = join(pluginDir, place, version, PLATFORM);
        const program = namesIn(folder).find((name) => name.startsWith('terraform-provider-'));
        return program ? [{ version, program: join(folder, program) }] : [];
      }),
    )
    .sort((a, b) => compareVersions(b.version, a.version));
}

function namesIn(folder: string): string[] {
  return existsSync(folder) && !folder.endsWith('.zip') && !folder.endsWith('.json') ? readdirSync(folder) : [];
}
