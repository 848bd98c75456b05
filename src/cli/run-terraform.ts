import { type SpawnSyncOptions, spawnSync } from 'node:child_process';
import { resolve } from 'node:path';
import { UsageError } from './exit.js';

/** Runs terraform, or tofu if only that is installed, and says whether it succeeded. */
export function runTerraform(args: string[], { env, ...options }: SpawnSyncOptions): boolean {
  const { TF_CLI_CONFIG_FILE: config } = process.env;
  const settings = { ...process.env, TF_CLI_CONFIG_FILE: config && resolve(config), ...env, CHECKPOINT_DISABLE: '1' };
  for (const program of ['terraform', 'tofu']) {
    const { error, status } = spawnSync(program, args, { ...options, env: settings });
    if (!error) return status === 0;
    if (!('code' in error) || error.code !== 'ENOENT') throw error;
  }
  throw new UsageError('Fetching modules and providers takes terraform or tofu, and neither is on the PATH.');
}
