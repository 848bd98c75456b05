// Bundles the compiled CLI as the package's executable. Node takes longer to find and link a few hundred small
// modules than most commands take to do their work.
import { chmodSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { build } from 'rolldown';

/** These run for long, or look for files beside their own, so they stay as they were compiled. */
const UNBUNDLED_COMMANDS = ['dev', 'init', 'simulate', 'worker'];

/** Temporal's and AWS's SDKs hold the credentials and the TLS, so an `npm update` has to reach them. */
const INSTALLED_PACKAGES = /^@(temporalio|grpc|aws-sdk|smithy|cdktn)\//;

const { output } = await build({
  input: { holdfast: 'dist/cli/main.js' },
  platform: 'node',
  external: [INSTALLED_PACKAGES, ...UNBUNDLED_COMMANDS.map((name) => resolve(`dist/cli/commands/${name}.js`))],
  output: {
    dir: 'dist/bin',
    cleanDir: true,
    // To import CommonJS, as Temporal's client is, from an ES module, Node first scans it for its exports.
    format: 'cjs',
    strict: true,
    postBanner: ({ isEntry }) => (isEntry ? '#!/usr/bin/env node' : ''),
    entryFileNames: '[name].cjs',
    chunkFileNames: '[name].cjs',
    paths: (id) => id.replace(resolve('dist'), '..'),
    sourcemap: true,
    sourcemapExcludeSources: true,
  },
});
chmodSync('dist/bin/holdfast.cjs', 0o755);

const bundled = output.flatMap(({ moduleIds = [] }) => moduleIds);
const packages = new Set(bundled.flatMap((id) => /^.*node_modules.(@[\w.-]+.)?[\w.-]+/.exec(id)?.[0] ?? []));
writeFileSync('dist/bin/LICENSES.txt', [...packages].sort().map(noticeOf).join('\n\n'));

function noticeOf(folder) {
  const { name, version } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const licence = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
  return `${name} ${version}\n\n${readFileSync(join(folder, licence), 'utf8')}`;
}
