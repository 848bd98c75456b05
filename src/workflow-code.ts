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
  const codePath = fileURLToPath(new URL('../dist/workflow-bundle.js', import.meta.url));
  const [annotation = ''] = readFileSync(codePath, 'utf8').split('\n', 1);
  return annotation.includes(`"${version}"`)
    ? { workflowBundle: { codePath } }
    : { workflowsPath: fileURLToPath(new URL('../dist/workflows/index.js', import.meta.url)) };
}
