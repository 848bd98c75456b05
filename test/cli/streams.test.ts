// Pipes, devices and terminals, on the way in and on the way out.
import { spawnSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { printData } from '../../src/cli/terminal.js';
import { folderWith } from '../support/folders.js';
import { CLI } from '../support/processes.js';

const stack = (rest) => JSON.stringify({ name: 'lab', region: 'us-east-1', resources: {}, ...rest });
const MAIN = 'provider "aws" { region = "us-east-1" }\nresource "aws_eip" "a" {}\n';

/** Memory is capped, so that a read without end fails the test and not the machine. */
function shell(line, cwd) {
  const script = `ulimit -c 0 -v 3000000; holdfast() { "$0" "${CLI}" "$@"; }; ${line}`;
  const env = { PATH: process.env.PATH, HOME: '/nonexistent', AWS_EC2_METADATA_DISABLED: 'true' };
  return spawnSync('bash', ['-c', script, process.execPath], { cwd, env, encoding: 'utf8' });
}

test.for([
  ["yes '# x' | holdfast validate /dev/stdin", 1],
  ['holdfast validate reads.json', 1],
  ['holdfast validate stack.json --var-file /dev/zero', 1],
  ['holdfast validate stack.json --var-file zero.tfvars', 1],
  ['holdfast validate zero.tf --name lab', 1],
  ['holdfast import stack.json --state /dev/zero', 256],
  ['holdfast simulate --config /dev/zero', 1],
  ['HOLDFAST_ENCRYPTION_KEYS_FILE=/dev/zero TEMPORAL_ADDRESS=127.0.0.1:1 holdfast list', 1],
])('%s stops reading at %i MiB', ([line, limit]) => {
  const cwd = folderWith({ 'stack.json': stack(), 'reads.json': stack({ outputs: { a: '${file("/dev/zero")}' } }) });
  for (const name of ['zero.tf', 'zero.tfvars']) symlinkSync('/dev/zero', join(cwd, name));
  expect(shell(line, cwd)).toMatchObject({ status: 2, stderr: expect.stringContaining(`limit of ${limit} MiB`) });
});

test('a stack that comes through a pipe in many parts is read whole', () => {
  const cwd = folderWith({ 'stack.json': stack({ variables: { a: 'é'.repeat(200_000) } }) });
  expect(shell('cat stack.json | holdfast validate /dev/stdin', cwd).stdout).toContain('lab is valid');
});

test("a result far larger than a pipe's buffer arrives whole", () => {
  const text = 'x'.repeat(500_000);
  const cwd = folderWith({ 'main.tf': `${MAIN}output "a" { value = "${text}" }` });
  const { stdout } = spawnSync(process.execPath, [CLI, 'convert', cwd, '--name', 'lab', '--json'], {
    encoding: 'utf8',
  });
  expect(JSON.parse(stdout).stack.outputs.a).toBe(text);
});

test('a result that cannot be written is a failure', () => {
  expect(shell('holdfast policy > /dev/full')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('could not be written'),
  });
});

test.for([
  [false, 'a\tb\u001b[2J\u202e\nc\n'],
  [true, 'a\\u0009b\\u001b[2J\\u202e\nc\n'],
])('data is altered only for a terminal (isTTY: %s)', ([isTTY, expected]) => {
  const written = [];
  printData('a\tb\u001b[2J\u202e\nc', { isTTY, write: (text) => written.push(text) });
  expect(written).toEqual([expected]);
});
