import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { defaultPayloadConverter } from '@temporalio/common';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { formatEntry } from '../../src/monitoring/logs.js';
import { EncryptionCodec } from '../../src/secrets/codec.js';
import { keysFromEnvironment } from '../../src/secrets/keys.js';
import { newKey, readable, spelled } from '../support/operating.js';

const [old, fresh] = [newKey('old'), newKey('fresh')];
const codec = (...keys) => new EncryptionCodec(keys, 'client');
const encode = (keys, value) => codec(...keys).encode([defaultPayloadConverter.toPayload(value)]);
const decode = async (keys, payloads) =>
  defaultPayloadConverter.fromPayload((await codec(...keys).decode(payloads))[0]);

test('any value comes back as it was, under a key that is no longer the first', () =>
  fc.assert(
    fc.asyncProperty(fc.jsonValue(), async (value) => {
      expect(JSON.stringify(await decode([fresh, old], await encode([old], value)))).toBe(JSON.stringify(value));
    }),
  ));

test('one value never encrypts the same way twice, and shows only the ID of its key', async () => {
  const [first, second] = [await encode([fresh, old], { a: 'hunter2' }), await encode([fresh, old], { a: 'hunter2' })];

  expect(readable(first)).not.toContain('hunter2');
  expect(readable(first[0].metadata['encryption-key-id'])).toBe('fresh');
  expect(first[0].data).not.toEqual(second[0].data);
});

test('a payload that is changed or cut short, or a key that only shares its ID, is refused', async () => {
  const [payload] = await encode([old], { a: 1 });
  const flipped = [...payload.data.keys()].map((at) => payload.data.map((byte, index) => byte ^ Number(index === at)));

  for (const data of [...flipped, payload.data.subarray(0, -1), payload.data.subarray(0, 4), null]) {
    await expect(decode([old], [{ ...payload, data }])).rejects.toThrow(/key "old" is not the one .* damaged/);
  }
  await expect(decode([newKey('old')], [payload])).rejects.toThrow(/key "old" is not the one/);
  await expect(decode([fresh], [payload])).rejects.toThrow(/has no key "old".*it has "fresh"/);
});

test('a file of keys reads the same however it was saved', () => {
  const folder = mkdtempSync(join(tmpdir(), 'holdfast-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const text = `# newest first\n${spelled(fresh)}\n\n${spelled(old)}  # until March\n`;
  const windows = `\ufeff${text.replaceAll('\n', '\r\n')}`;

  for (const content of [text, windows]) {
    writeFileSync(join(folder, 'keys'), content);
    expect(keysFromEnvironment({ HOLDFAST_ENCRYPTION_KEYS_FILE: join(folder, 'keys') })).toEqual([fresh, old]);
  }
  writeFileSync(join(folder, 'keys'), windows, 'utf16le');
  expect(() => keysFromEnvironment({ HOLDFAST_ENCRYPTION_KEYS_FILE: join(folder, 'keys') })).toThrow('as UTF-8 text');
});

const secret = old.secret.toString('base64');

test.for([
  ['nothing', { HOLDFAST_ENCRYPTION_KEYS: ' ' }, /holds no key/],
  ['no ID', { HOLDFAST_ENCRYPTION_KEYS: secret }, /Key 1 .* is not ID:SECRET/],
  ['a short secret', { HOLDFAST_ENCRYPTION_KEYS: `${spelled(fresh)},k:${secret.slice(0, 24)}` }, /Key 2 .* 32 bytes/],
  ['one ID twice', { HOLDFAST_ENCRYPTION_KEYS: spelled(old, newKey('old')) }, /Two keys have the ID "old"/],
  ['a key for a path', { HOLDFAST_ENCRYPTION_KEYS_FILE: spelled(old) }, /cannot be read .*\(ENOENT\)/],
  ['both variables', { HOLDFAST_ENCRYPTION_KEYS: spelled(old), HOLDFAST_ENCRYPTION_KEYS_FILE: 'keys' }, /not both/],
])('a key setting with %s is refused, and not quoted', ([, env, message]) => {
  expect(() => keysFromEnvironment(env)).toThrow(message);
  expect(() => keysFromEnvironment(env)).not.toThrow(secret.slice(0, 20));
});

test.for(['json', 'text'])("a %s log entry is one line, without the SDK's dumps or an error's details", (format) => {
  const error = Object.assign(new Error('two\nlines \u001b[31m'), { details: [{ user_data: 'hunter2' }] });
  const meta = { workflowId: 'holdfast/lab/resource/aws_vpc.main', error, task: 'hunter2', taskEncoded: 'hunter2' };

  const line = formatEntry({ level: 'ERROR', message: 'It failed', meta, timestampNanos: 0n }, format);

  expect(line).toMatch(/1970-01-01T00:00:00.000Z.*ERROR.*It failed.*stack\W+lab.*address\W+aws_vpc.main.*two/);
  expect(line).not.toMatch(/hunter2|\p{Cc}/u);
});
