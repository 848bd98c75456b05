// Has Terraform install providers for a configuration that names nothing else. In the user's own folder, `init` would
// rewrite the lock file, and read the backend even with -backend=false.
import {
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import type { Requirement } from '../kinds/catalog.js';
import { LOCK_FILE } from '../terraform/read/lock-file.js';
import { runTerraform } from './run-terraform.js';
import { note } from './terminal.js';

/** HOST/NAMESPACE/TYPE/VERSION/OS_ARCH */
const LEVELS = 5;

/** @param folder Where the lock file is, if there is one. */
export function fetchProviders(requirements: Requirement[], folder: string, pluginDir: string): boolean {
  if (requirements.length === 0) return true;
  mkdirSync(pluginDir, { recursive: true });
  // On the same file system, so that a package appears whole or not at all.
  const scratch = mkdtempSync(join(pluginDir, '.fetching-'));
  const init = (name: string, flags: string[], errors: 'ignore' | 'inherit'): string | undefined => {
    const cwd = join(scratch, name);
    mkdirSync(cwd);
    const required = Object.fromEntries(
      requirements.map(({ source, constraints }, at) => [
        `p${at}`,
        { source, version: constraints.join(', ') || undefined },
      ]),
    );
    writeFileSync(join(cwd, 'main.tf.json'), JSON.stringify({ terraform: { required_providers: required } }));
    if (existsSync(join(folder, LOCK_FILE))) copyFileSync(join(folder, LOCK_FILE), join(cwd, LOCK_FILE));
    const env = { TF_DATA_DIR: join(cwd, '.terraform'), TF_WORKSPACE: '', TF_CLI_ARGS: '', TF_CLI_ARGS_init: '' };
    const args = ['init', '-backend=false', '-input=false', ...flags];
    const isDone = runTerraform(args, { cwd, env, stdio: ['ignore', 'ignore', errors] });
    return isDone ? join(env.TF_DATA_DIR, 'providers') : undefined;
  };
  try {
    const present = init('present', [`-plugin-dir=${pluginDir}`], 'ignore');
    if (!present) note(`Fetching ${requirements.map(({ source }) => source).join(', ')}`);
    const installed = present ?? init('fetched', [], 'inherit');
    if (!installed) return false;
    for (const path of packagesIn(installed)) {
      place(join(installed, path), join(pluginDir, path), scratch);
      note(`${dirname(path)} is in ${pluginDir}`);
    }
    return true;
  } finally {
    rmSync(scratch, { recursive: true });
  }
}

function packagesIn(folder: string, levels = LEVELS): string[] {
  if (levels === 0) return [''];
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => !entry.isFile())
    .flatMap(({ name }) => packagesIn(join(folder, name), levels - 1).map((rest) => join(name, rest)));
}

/** Terraform links to a package that a mirror or its cache has unpacked, and so does this. */
function place(from: string, to: string, scratch: string): void {
  const real = realpathSync(from);
  if (existsSync(to) && realpathSync(to) === real) return;
  mkdirSync(dirname(to), { recursive: true });
  // What is there may be the very package that the lock file refused.
  if (lstatSync(to, { throwIfNoEntry: false })) renameSync(to, join(mkdtempSync(join(scratch, 'old-')), 'package'));
  if (lstatSync(from).isSymbolicLink()) symlinkSync(real, to, 'junction');
  else renameSync(from, to);
}
