import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../support/docs.js';
import { modulesLoadedBy } from '../support/modules.js';
import { CLI, runCli } from '../support/processes.js';

const { bin, version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
const EXAMPLE = join(ROOT, 'examples/network-rules.yaml');

test("the CLI that the tests run is the package's executable", () => {
  expect(CLI).toBe(join(ROOT, bin.holdfast));
});

test('a shell can start the executable', () => {
  expect(execFileSync(CLI, ['--version'], { encoding: 'utf8' })).toBe(`${version}\n`);
});

test('the executable runs commands, and exits with their codes', async () => {
  const run = (...args) => runCli(args, {}).done;

  expect(await run('--version')).toMatchObject({ code: 0, stdout: `${version}\n` });
  expect(await run('validate', EXAMPLE)).toMatchObject({ code: 0, stdout: expect.stringContaining('is valid') });
  expect(await run('validate', 'no-such-file.yaml')).toMatchObject({ code: 2, stdout: '' });
});

test('each package in the bundle comes with its licence', async () => {
  const modules = await modulesLoadedBy(['validate', EXAMPLE], {});
  const packages = new Set(modules.flatMap((url) => /node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(url)?.[1] ?? []));
  const notices = readFileSync(join(ROOT, 'dist/bin/LICENSES.txt'), 'utf8');

  expect([...packages]).toEqual(expect.arrayContaining(['commander', 'yaml', 'zod']));
  for (const name of packages) expect(notices).toMatch(new RegExp(`^${name} [\\d.]+\\n\\n.*\\w`, 'm'));
});
