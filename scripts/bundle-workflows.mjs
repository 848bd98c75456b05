// Flattens the compiled workflows, and drops what they do not use. Temporal runs each module anew for each workflow.
import { build } from 'rolldown';

await build({
  input: { workflows: 'dist/workflows/index.js', interceptors: 'dist/workflows/interceptors.js' },
  external: /^@temporalio\//,
  output: { dir: 'dist/sandbox', chunkFileNames: 'shared.js' },
});
