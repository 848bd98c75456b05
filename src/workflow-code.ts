import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import type { WorkerOptions } from '@temporalio/worker';

/**
 * Temporal runs a bundle only on the very version of its SDK that made it, and npm may have installed a later one
 * than this package was built with. The worker then bundles the workflows itself, which takes a few seconds.
 */
export function workflowCode(): Pick<WorkerOptions, 'workflowBundle' | 'workflowsPath'> {
  const { version }: { version: string } = createRequire(import.meta.url)('@temporalio/worker/package.json');
  const code = readFileSync(new URL('../dist/workflow-bundle.js', import.meta.url), 'utf8');
  const annotation = code.slice(0, code.indexOf('\n'));
  return annotation.includes(`"${version}"`)
    ? { workflowBundle: { code } }
    : { workflowsPath: fileURLToPath(new URL('../dist/workflows/index.js', import.meta.url)) };
}
