import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import type { WorkerOptions } from '@temporalio/worker';

/**
 * Temporal runs a bundle only on the very version of its SDK that made it, and npm may have installed a later one
 * than this package was built with. The worker then bundles the workflows itself, which takes a few seconds.
 */
export function workflowCode(): Pick<WorkerOptions, 'workflowBundle' | 'workflowsPath' | 'interceptors'> {
  const { version }: { version: string } = createRequire(import.meta.url)('@temporalio/worker/package.json');
  const built = (path: string): string => fileURLToPath(new URL(`../dist/${path}`, import.meta.url));
  const codePath = built('workflow-bundle.js');
  const [annotation = ''] = readFileSync(codePath, 'utf8').split('\n', 1);
  return annotation.includes(`"${version}"`)
    ? { workflowBundle: { codePath } }
    : {
        workflowsPath: built('workflows/index.js'),
        interceptors: { workflowModules: [built('workflows/interceptors.js')] },
      };
}
