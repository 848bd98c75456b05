// What Terraform cannot judge. The rest is in test/peers/expressions-scalars.txt.
import { constants, generateKeyPairSync, publicEncrypt } from 'node:crypto';
import { gunzipSync } from 'node:zlib';
import { compareSync } from 'bcryptjs';
import { describe, expect, test } from 'vitest';
import { LimitError, UnsupportedError } from '../../../src/language/faults.js';
import { SCALAR_FUNCTIONS } from '../../../src/language/functions/scalars/index.js';
import { UNKNOWN } from '../../../src/language/plain.js';
import { toPlain } from '../../../src/language/values/plain.js';
import { listType, STRING, tupleType } from '../../../src/language/values/types.js';
import { NULL, typeOf, Unknown } from '../../../src/language/values/value.js';
import { evaluated } from './evaluating.js';

describe('the clock and chance', () => {
  const operation = {
    now: () => Date.UTC(2030, 0, 2, 3, 4, 5, 678),
    random: (length: number) => Uint8Array.from({ length }, (_, at) => at),
  };

  test('come from the operation', () => {
    expect(toPlain(evaluated('[timestamp(), plantimestamp(), uuid()]', NULL, operation))).toEqual([
      '2030-01-02T03:04:05Z',
      '2030-01-02T03:04:05Z',
      '00010203-0405-0607-0809-0a0b0c0d0e0f',
    ]);
  });

  test('are unknown where there is none', () => {
    const results = toPlain(evaluated('[timestamp(), plantimestamp(), uuid(), bcrypt("a")]'));
    expect(results).toEqual([UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN]);
    const impure = Object.entries(SCALAR_FUNCTIONS).flatMap(([name, { isImpure }]) => (isImpure ? [name] : []));
    expect(impure.sort()).toEqual(['bcrypt', 'plantimestamp', 'timestamp', 'uuid']);
  });

  test('give bcrypt its salt', () => {
    const hash = String(evaluated('bcrypt("é", 5)', NULL, operation));
    expect([hash.slice(0, 7), compareSync('é', hash)]).toEqual(['$2a$05$', true]);
    expect(evaluated('bcrypt("é", 5)', NULL, operation)).toBe(hash);
    expect(evaluated('bcrypt("é", 5)', NULL, { random: (length) => new Uint8Array(length) })).not.toBe(hash);
  });
});

test('what is sure of an unknown text is kept', () => {
  const known = (source: string): unknown => toPlain(evaluated(source, new Unknown(STRING, true)));
  expect(known('[for start in ["", "ami-", "sg-", "ami-1"] : startswith("ami-${var.x}", start)]')).toEqual([
    true,
    true,
    false,
    UNKNOWN,
  ]);
  expect(known('[startswith(format("a-%s", var.x), "a-"), startswith(jsonencode([var.x]), "[")]')).toEqual([
    true,
    true,
  ]);
  expect(known('formatlist("%s!", ["a", var.x])')).toEqual(['a!', UNKNOWN]);
  expect(typeOf(evaluated('regexall("(a)", var.x)', new Unknown()))).toEqual(listType(tupleType([STRING])));
});

test('base64gzip gives the same bytes on every machine, and they unpack to the text', () => {
  const script = '#!/bin/sh\necho é\n'.repeat(50);
  const packed = String(evaluated('base64gzip(var.x)', script));
  expect(gunzipSync(Buffer.from(packed, 'base64')).toString()).toBe(script);
  expect(packed).toMatchInlineSnapshot(`"H4sIAAAAAAAAA1NW1E/KzNMvzuBKTc7IVzi8kmtUZFRkVISeIgBYCChEhAMAAA=="`);
});

describe('rsadecrypt', () => {
  const { privateKey, publicKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const encrypted = (padding: number): string =>
    publicEncrypt({ key: publicKey, padding }, Buffer.from('sésame')).toString('base64');
  const decrypting = `rsadecrypt("${encrypted(constants.RSA_PKCS1_PADDING)}", var.x)`;

  test.each(['pkcs1', 'pkcs8'] as const)('reads a key in %s', (type) => {
    expect(evaluated(decrypting, String(privateKey.export({ type, format: 'pem' })))).toBe('sésame');
  });

  test('reads a key as ssh-keygen writes it', () => {
    const field = (bytes: Buffer): Buffer => Buffer.concat([Buffer.of(0, 0, bytes.length >> 8, bytes.length), bytes]);
    const words = (...all: string[]): Buffer[] => all.map((word) => field(Buffer.from(word)));
    const { n, e, d, qi, p, q } = privateKey.export({ format: 'jwk' });
    const numbers = [n, e, d, qi, p, q].map((part = '') => field(Buffer.from(part, 'base64url')));
    const body = Buffer.concat([
      Buffer.from('openssh-key-v1\0'),
      ...words('none', 'none', ''),
      Buffer.of(0, 0, 0, 1),
      ...words('the public key'),
      field(Buffer.concat([Buffer.alloc(8), ...words('ssh-rsa'), ...numbers])),
    ]);
    const label = 'OPENSSH PRIVATE KEY';
    const pem = `-----BEGIN ${label}-----\n${body.toString('base64')}\n-----END ${label}-----\n`;
    expect(evaluated(decrypting, pem)).toBe('sésame');
  });

  test('refuses another padding, and a key with a passphrase', () => {
    const pem = { type: 'pkcs8', format: 'pem' } as const;
    const other = `rsadecrypt("${encrypted(constants.RSA_PKCS1_OAEP_PADDING).slice(4)}", var.x)`;
    expect(() => evaluated(other, String(privateKey.export(pem)))).toThrow('not encrypted for this key');
    const locked = String(privateKey.export({ ...pem, cipher: 'aes-128-cbc', passphrase: 'secret' }));
    expect(() => evaluated(decrypting, locked)).toThrow('with no passphrase');
  });
});

test.each([
  'textencodebase64("a", "ISO-2022-JP")',
  'cidrhost("::ffff:10.0.0.0/104", 1)',
  'cidrsubnet("10.0.0.0/8", 8, -1)',
])('try does not hide that %s has a value in Terraform', (source) => {
  expect(() => evaluated(`try(${source}, "")`)).toThrow(UnsupportedError);
});

/** In processor time, which other work on the machine does not stretch. */
function secondsFor(work: () => void): number {
  const before = process.cpuUsage();
  work();
  return process.cpuUsage(before).user / 1e6;
}

describe('limits', () => {
  const long = 'a'.repeat(550_000);
  const aliases = Array.from({ length: 20 }, (_, at) => `a${at + 1}: &a${at + 1} [${`*a${at},`.repeat(9)}]`);
  const keys = Array.from({ length: 5000 }, (_, at) => `k${at}: 1`).join();

  test.each([
    ['a wide verb', 'format("%999999999s", "")', ''],
    ['a precise verb', 'format("%.999999999f", 1)', ''],
    ['a repeated argument', 'format("%[1]s%[1]s", var.x)', long],
    ['many fractions', 'format(var.x, 1e-9999)', '%.0[1]f'.repeat(100_000)],
    ['many long lines', 'formatlist("%s%s", var.x, [1, 2])', long],
    ['a wide indent', 'indent(100000, var.x)', '\n'.repeat(1000)],
    ['a long separator', 'join(var.x, [1, 2, 3])', long],
    ['a long replacement', 'replace(var.x, "a", var.x)', long],
    ['a repeated group', 'replace(var.x, "/.+/", "$0$0")', long],
    ['searches that each read to the end', 'regexall("a*b|a", var.x)', long],
    ['a pattern with many states', 'regex("(?:a?){1000}[bc]", var.x)', long],
    ['a pattern that multiplies', 'regex(var.x, "")', `(?:${'ab'.repeat(2000)}){1000}`],
    ['a long number', 'parseint(var.x, 16)', long],
    ['a huge exponent', 'jsondecode("1e999999999")', ''],
    ['deep JSON', 'jsondecode(var.x)', '['.repeat(200_000) + ']'.repeat(200_000)],
    ['long numbers in JSON', 'jsonencode([for a in split("", var.x) : 1e9999])', 'a'.repeat(10_000)],
    ['long numbers in YAML', 'yamlencode([for a in split("", var.x) : 1e9999])', 'a'.repeat(100_000)],
    ['deep brackets in YAML', 'yamldecode(var.x)', '['.repeat(100_000)],
    ['deep lists in YAML', 'yamldecode(var.x)', '- '.repeat(50_000)],
    ['YAML aliases', 'yamldecode(var.x)', ['a0: &a0 x', ...aliases].join('\n')],
    ['YAML merges', 'yamldecode(var.x)', `a: &a {${keys}}\nb:\n${'  <<: *a\n'.repeat(5000)}`],
    ['YAML of many tokens', 'yamldecode(var.x)', '- 1\n'.repeat(250_000)],
    ['long names for many rows', 'csvdecode(var.x)', `${long}\n${'1\n'.repeat(100_000)}`],
    ['a costly hash', 'bcrypt("a", 20)', ''],
  ])('stop %s quickly', (_, source, x) => {
    expect(secondsFor(() => expect(() => evaluated(source, x)).toThrow(LimitError))).toBeLessThan(3);
  });

  test.each([
    ['substr(var.x, -2, 1)', long, 'a'],
    ['substr(var.x, -1, 1)', '日👍🏽'.repeat(50_000), '👍🏽'],
    ['substr(strrev(var.x), 0, 1)', `x${'\u0301'.repeat(250_000)}y`, 'y'],
    ['trimspace(var.x) == var.x', `a${' '.repeat(550_000)}a`, true],
    ['replace(var.x, "/\\\\s+|,/", "") == ""', 'some words, '.repeat(40_000), false],
    ['jsondecode(jsonencode(var.x)) == var.x', '"'.repeat(400_000), true],
    ['yamldecode(yamlencode(var.x)) == var.x', 'some words '.repeat(40_000), true],
    ['yamldecode(var.x)[9999].name', '- name: web\n  size: 1\n'.repeat(10_000), 'web'],
    ['csvdecode(var.x)[0].a == ""', `a\n"${'""'.repeat(400_000)}"`, false],
  ])('leave room for %s of a long text', (source, x, expected) => {
    expect(secondsFor(() => expect(evaluated(source, x)).toBe(expected))).toBeLessThan(3);
  });
});
