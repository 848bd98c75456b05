import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CLI, type Environment, startNode } from '../../bench/processes.js';

const WORKER_OR_EC2 = [
  /\/node_modules\/@(aws-sdk|smithy)\//,
  /\/node_modules\/@temporalio\/(activity|core-bridge|testing|worker|workflow)\//,
  /\/dist\/(worker\.js$|(activities|simulator|workflows)\/)/,
];

export function isWorkerOrEc2(url: string): boolean {
  return WORKER_OR_EC2.some((pattern) => pattern.test(url));
}

/** The URL of each module that a command loads. V8's coverage lists what is imported and what is required alike. */
export async function modulesLoadedBy(args: string[], env: Environment): Promise<string[]> {
  const folder = mkdtempSync(join(tmpdir(), 'holdfast-modules-'));
  try {
    await startNode([CLI, ...args], { ...env, NODE_V8_COVERAGE: folder }).exits();
    return readdirSync(folder).flatMap((file) => {
      const { result }: { result: { url: string }[] } = JSON.parse(readFileSync(join(folder, file), 'utf8'));
      return result.flatMap(({ url }) => (url.includes('/dist/bin/') ? sourcesOf(url) : url));
    });
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** The modules that one file of the CLI's bundle was made of. */
function sourcesOf(url: string): string[] {
  const { sources }: { sources: string[] } = JSON.parse(readFileSync(new URL(`${url}.map`), 'utf8'));
  return sources.map((source) => new URL(source, url).href);
}
