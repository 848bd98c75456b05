import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith } from '../support/folders.js';
import { runCli } from '../support/processes.js';

/** Stands in for the program, and fetches one module. */
const FETCHER = `#!${process.execPath}
const fs = require('node:fs');
const modules = (process.env.TF_DATA_DIR ?? '.terraform') + '/modules';
fs.mkdirSync(modules + '/net', { recursive: true });
fs.writeFileSync(modules + '/net/main.tf', 'resource "aws_eip" "a" {}');
const Modules = [{ Key: 'net', Source: 'registry.opentofu.org/org/net/aws', Dir: modules + '/net' }];
fs.writeFileSync(modules + '/modules.json', JSON.stringify({ Modules }));
fs.writeFileSync(__dirname + '/ran', process.argv.slice(2) + ' ' + process.env.CHECKPOINT_DISABLE);
`;

const FILES = {
  'main.tf': 'module "net" { source = "org/net/aws" }',
  'holdfast.yaml': 'name: lab\nregion: us-east-1',
  'stack.yaml': 'name: lab\nregion: us-east-1\nresources: {}\nmodules: { net: { source: org/net/aws } }',
};

test.for(['', 'stack.yaml'])(
  'get fetches what validate lacks in %j, with tofu if there is no terraform',
  async (file) => {
    const [path, bin] = [join(folderWith(FILES), file), folderWith({ tofu: FETCHER })];
    expect(await runCli(['validate', path]).done).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(`holdfast get ${path}`),
    });
    expect(await runCli(['get', path], { PATH: join(bin, 'none') }).done).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('neither is on the PATH'),
    });

    chmodSync(join(bin, 'tofu'), 0o755);
    expect((await runCli(['get', path], { PATH: bin }).done).code).toBe(0);
    expect(readFileSync(join(bin, 'ran'), 'utf8')).toBe('get 1');
    const { stdout } = await runCli(['validate', path, '--json']).done;
    expect(JSON.parse(stdout).blocks).toEqual(['module.net.aws_eip.a']);
  },
);

test('the later of --var and --var-file wins for a Terraform folder', async () => {
  const text = 'variable "v" {}\nresource "aws_eip" "a" {}';
  const folder = folderWith({ ...FILES, 'main.tf': text, 'a.tfvars': 'v = "file"' });
  const flags = [
    ['--var', 'v=flag'],
    ['--var-file', join(folder, 'a.tfvars')],
  ];
  const runs = [flags, flags.toReversed()].map((order) => runCli(['convert', folder, '--json', ...order.flat()]).done);
  expect((await Promise.all(runs)).map(({ stdout }) => JSON.parse(stdout).stack.variables.v)).toEqual(['file', 'flag']);
});
