import { fileURLToPath } from 'node:url';
import { bundleWorkflowCode, DefaultLogger, type WorkflowBundle } from '@temporalio/worker';
import { once } from 'es-toolkit';

const built = (name: string): string => fileURLToPath(new URL(`../dist/sandbox/${name}.js`, import.meta.url));

/** Temporal runs a bundle only on the very version of its SDK that made it, so the package cannot bring one along. */
export const workflowBundle = once(
  (): Promise<WorkflowBundle> =>
    bundleWorkflowCode({
      workflowsPath: built('workflows'),
      workflowInterceptorModules: [built('interceptors')],
      logger: new DefaultLogger('WARN'),
    }),
);
