// Holdfast has no client for registries or repositories: Terraform or OpenTofu fetches the modules.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { isObject, mapValues } from '../../model/json.js';
import { isFolder } from '../../terraform/read/files.js';
import { dataFolder } from '../../terraform/read/installed.js';
import { readTextFile, readYamlFile } from '../../text-files.js';
import { Exit, UsageError } from '../exit.js';

export async function get(path: string): Promise<number> {
  if (isFolder(path)) return fetchModules(path);
  if (/\.tf(\.json)?$/.test(path)) {
    // Fails where there is no such file.
    readTextFile(path);
    return fetchModules(dirname(path));
  }
  // A stack file's calls are put to Terraform as a configuration of their own.
  const { value } = readYamlFile(path);
  const scratch = mkdtempSync(join(tmpdir(), 'holdfast-'));
  try {
    const module = mapValues(isObject(value) && isObject(value.modules) ? value.modules : {}, (call, name) => {
      if (!isObject(call) || typeof call.source !== 'string') throw new UsageError(`The module ${name} has no source.`);
      const local = `./${relative(realpathSync(scratch), resolve(dirname(path), call.source)).replaceAll(sep, '/')}`;
      const version = call.version?.toString();
      return { source: /^\.\.?([/\\]|$)/.test(call.source) ? local : call.source, version };
    });
    if (Object.keys(module).length === 0) return Exit.done;
    writeFileSync(join(scratch, 'main.tf.json'), JSON.stringify({ module }));
    return fetchModules(scratch, { TF_DATA_DIR: dataFolder(dirname(path), process.env) });
  } finally {
    rmSync(scratch, { recursive: true });
  }
}

function fetchModules(cwd: string, settings: Record<string, string> = {}): number {
  const env = { ...process.env, ...settings, CHECKPOINT_DISABLE: '1' };
  for (const program of ['terraform', 'tofu']) {
    const { error, status } = spawnSync(program, ['get'], { cwd, env, stdio: ['inherit', process.stderr, 'inherit'] });
    if (!error) return status === 0 ? Exit.done : Exit.failed;
    if (!('code' in error) || error.code !== 'ENOENT') throw error;
  }
  throw new UsageError('Fetching modules takes terraform or tofu, and neither is on the PATH.');
}
