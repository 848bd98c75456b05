import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseKeys, readKeys } from '../../src/secrets/keys.js';
import { folderWith } from '../support/folders.js';
import { runCli } from '../support/processes.js';

const keygen = (...args) => runCli(['keygen', ...args]).done;

test('keygen prints keys that differ, and that can be held together', async () => {
  const printed = await Promise.all([keygen(), keygen(), keygen('--id', 'k1')]);

  const keys = parseKeys(printed.map(({ stdout }) => stdout).join(''), 'stdout');

  expect(keys[2].id).toBe('k1');
  expect(new Set(keys.map(({ secret }) => secret.toString('hex'))).size).toBe(3);
});

test('keygen refuses an ID that could not be read back', async () => {
  expect(await keygen('--id', 'a:b')).toMatchObject({ code: 2, stdout: '' });
});

test('keygen --out writes a private file, prints no key, and never overwrites', async () => {
  const folder = folderWith({});
  const file = join(folder, 'holdfast.key');

  expect(await keygen('--out', file)).toMatchObject({ code: 0, stdout: '' });
  const written = readFileSync(file, 'utf8');

  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(readKeys(file)).toHaveLength(1);
  expect(await keygen('--out', file)).toMatchObject({ code: 2, stderr: expect.stringContaining('already exists') });
  expect(readFileSync(file, 'utf8')).toBe(written);
  expect(readdirSync(folder)).toEqual(['holdfast.key']);
  expect(await keygen('--out', join(file, 'below'))).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Cannot write a key'),
  });
});
