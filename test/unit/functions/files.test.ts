import { createHash } from 'node:crypto';
import { symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { diskAt } from '../../../src/disk.js';
import { fail, LimitError, UnsupportedError } from '../../../src/language/faults.js';
import type { Disk } from '../../../src/language/functions/builtin.js';
import { submittedDisk } from '../../../src/language/functions/scalars/files.js';
import { toPlain } from '../../../src/language/values/plain.js';
import { NULL, Unknown } from '../../../src/language/values/value.js';
import { folderWith } from '../../support/folders.js';
import { evaluated } from './evaluating.js';

const FILES = {
  'windows.txt': '\ufeffa\r\nb',
  binary: Buffer.from([0xff, 0]),
  'boot.tftpl': '${name} ${file("deep/a.txt")}',
  'deep/a.txt': 'A',
  'deep/er/.b.txt': 'B',
};

function outcome(source: string, disk: Disk): unknown {
  try {
    return toPlain(evaluated(source, NULL, { disk }));
  } catch (error) {
    return error instanceof Error ? error.message : error;
  }
}

test.each([
  ['file("windows.txt")', 'a\nb'],
  ['filebase64("windows.txt")', Buffer.from(FILES['windows.txt']).toString('base64')],
  ['filesha1("windows.txt")', createHash('sha1').update(FILES['windows.txt']).digest('hex')],
  ['filebase64sha256("binary")', createHash('sha256').update(FILES.binary).digest('base64')],
  ['[fileexists("binary"), fileexists("none")]', [true, false]],
  ['[for name in fileset("deep", "**/*.txt") : file("deep/${name}")]', ['A', 'B']],
  ['templatefile("boot.tftpl", { name = "web" })', 'web A'],
  ['pathexpand("~/a")', join(homedir(), 'a')],
  ['basename(abspath("."))', 'lab'],
  [
    '[try(file("none"), 1), try(filemd5("none"), 2), try(file("binary"), 3), can(fileexists("deep"))]',
    [1, 2, 3, false],
  ],
  ['file("none")', 'file("none"): no such file'],
  ['file("deep")', 'file("deep"): is a folder, not a file'],
  ['file("binary")', 'file("binary"): is not UTF-8 text: save it as UTF-8'],
  ['filesha512("none")', 'filesha512("none"): no such file'],
  ['fileset(".", "{a")', 'fileset("."): "{a" is not a pattern'],
  ['[filemd5("binary"), file("binary\\u0000md5")]', 'file("binary\0md5"): no such file'],
])('%s is the same on the client and on a worker', (source, expected) => {
  const answers = new Map<string, string>();
  expect(outcome(source, diskAt(folderWith(FILES), answers))).toEqual(expected);
  expect(outcome(source, submittedDisk(JSON.parse(JSON.stringify(Object.fromEntries(answers)))))).toEqual(expected);
});

test('texts are kept as in earlier releases: by their paths, and a missing one not at all', () => {
  const answers = new Map<string, string>();
  outcome('[file("deep/a.txt"), try(file("none"), "")]', diskAt(folderWith(FILES), answers));
  expect([...answers]).toEqual([['deep/a.txt', 'A']]);
});

test('a worker does not pass off a question that the client never asked as a missing file', () => {
  expect(() => evaluated('try(fileexists("a"), false)')).toThrow(UnsupportedError);
});

test('an answer stands though the file changes', () => {
  const folder = folderWith(FILES);
  const disk = diskAt(folder, new Map());
  const before = disk('deep/a.txt', 'md5');
  writeFileSync(join(folder, 'deep/a.txt'), 'other');
  expect(disk('deep/a.txt', 'md5')).toBe(before);
});

test.each(['{ name = var.x }', 'var.x'])('a template reads its files while its values are %s', (values) => {
  const answers = new Map<string, string>();
  const disk = diskAt(folderWith(FILES), answers);
  expect(evaluated(`templatefile("boot.tftpl", ${values})`, new Unknown(), { disk })).toBeInstanceOf(Unknown);
  expect([...answers.keys()]).toEqual(['boot.tftpl', 'deep/a.txt']);
});

test.each(['file(var.x)', 'filemd5(var.x)', 'abspath(var.x)', 'fileset(".", var.x)', 'templatefile(var.x, var.x)'])(
  'the disk can refuse %s, whose path is unknown',
  (source) => {
    expect(evaluated(source, new Unknown())).toBeInstanceOf(Unknown);
    const disk: Disk = (path, about) => fail(`asked ${about} of "${path}"`);
    expect(() => evaluated(source, new Unknown(), { disk })).toThrow('asked unknown of ""');
  },
);

test('a large file can be hashed, for one line of the submission, but not read', () => {
  const folder = folderWith({ large: '' });
  truncateSync(join(folder, 'large'), 100_000_000);
  const answers = new Map<string, string>();
  const disk = diskAt(folder, answers);
  expect(outcome('filemd5("large")', disk)).toBe(createHash('md5').update(Buffer.alloc(100_000_000)).digest('hex'));
  for (const name of ['file', 'filebase64'])
    expect(outcome(`try(${name}("large"), "")`, disk)).toBe(`${name}("large"): over the limit of 1 MiB`);
  expect(JSON.stringify([...answers]).length).toBeLessThan(80);
});

test('fileset stops at its limit among links that lead back to their folder', () => {
  const folder = folderWith(Object.fromEntries(Array.from({ length: 50 }, (_, at) => [`file-${at}`, ''])));
  for (const name of ['a', 'b']) symlinkSync('.', join(folder, name));
  const disk = diskAt(folder, new Map());
  expect(() => evaluated('fileset(".", "**/none")', NULL, { disk })).toThrow(LimitError);
  expect(() => evaluated('fileset(".", "**")', NULL, { disk })).toThrow('over the limit of 10000 files');
});
