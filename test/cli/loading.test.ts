import { readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { expect } from 'vitest';
import { VPC } from '../support/stacks.js';
import { test } from '../support/world.js';

test('validate, status and --help load neither the worker nor the AWS SDK', async ({ newWorld }) => {
  const world = await newWorld({ worker: false });
  const list = world.file('', 'loaded.txt');
  const hooks = `import { appendFileSync } from 'node:fs';
    export function load(url, context, next) {
      appendFileSync(${JSON.stringify(list)}, url + '\\n');
      return next(url, context);
    }`;
  world.file(hooks, 'hooks.mjs');
  const register = world.file(
    "(await import('node:module')).register('./hooks.mjs', import.meta.url);",
    'register.mjs',
  );
  const commands = [
    ['--help'],
    ['worker', '--help'],
    ['validate', world.file(world.document(VPC))],
    ['status', world.name],
  ];

  const env = { NODE_OPTIONS: `--import=${pathToFileURL(register)}` };
  const results = await Promise.all(commands.map((args) => world.cli(args, env).done));

  expect(results.map(({ code }) => code)).toEqual([0, 0, 0, 2]);
  const loaded = readFileSync(list, 'utf8').split('\n');
  expect(loaded).toContainEqual(expect.stringContaining('@temporalio/client'));
  const heavy = /@aws-sdk|@temporalio\/(worker|activity|testing)|dist\/(worker|activities|monitoring|simulator)/;
  expect(loaded.filter((url) => heavy.test(url))).toEqual([]);
});
