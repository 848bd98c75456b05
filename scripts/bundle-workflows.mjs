// Bundles the compiled workflows, so that a worker starts without running webpack.
import { renameSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';

const { code } = await bundleWorkflowCode({
  workflowsPath: resolve('dist/workflows/index.js'),
  workflowInterceptorModules: [resolve('dist/workflows/interceptors.js')],
  logger: new DefaultLogger('WARN'),
});
// A worker that starts meanwhile must not read half a bundle.
const draft = `dist/workflow-bundle.${process.pid}.tmp`;
writeFileSync(draft, code);
renameSync(draft, 'dist/workflow-bundle.js');
