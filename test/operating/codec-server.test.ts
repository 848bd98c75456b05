import { once } from 'node:events';
import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { serveCodec } from '../../src/secrets/codec-server.js';
import { newKey } from '../support/operating.js';

const UI = 'http://127.0.0.1:8233';

const payloadOf = (value) => ({ metadata: { encoding: btoa('json/plain') }, data: btoa(JSON.stringify(value)) });

async function codecWith(key) {
  const { port, close } = await serveCodec({ keys: [key], host: '127.0.0.1', port: 0, uiUrl: UI });
  onTestFinished(close);
  // Unlike fetch, this sends the Host that it is given.
  return async (path, body, headers = {}, method = 'POST') => {
    const sent = request({ host: '127.0.0.1', port, path, method, headers }).end(JSON.stringify(body));
    const [response] = await once(sent, 'response');
    const { statusCode: status, headers: answered } = response;
    return { status, allowed: answered['access-control-allow-origin'], body: status !== 204 && (await json(response)) };
  };
}

test('it decodes what is both compressed and encrypted, and passes on what is neither', async () => {
  const call = await codecWith(newKey('k1'));
  const [large, small] = [payloadOf({ text: 'x'.repeat(600_000) }), payloadOf({ size: 1 })];

  const [encoded] = (await call('/encode', { payloads: [large] })).body.payloads;

  expect(atob(encoded.metadata['encryption-key-id'])).toBe('k1');
  expect(encoded.data.length).toBeLessThan(10_000);
  expect((await call('/decode?any=thing', { payloads: [encoded, small] })).body).toEqual({ payloads: [large, small] });
});

test("it answers the web UI's origin and no other, and only under a loopback name", async () => {
  const call = await codecWith(newKey('k1'));
  const body = { payloads: [] };

  for (const origin of [UI, 'http://localhost:8233']) {
    expect(await call('/decode', undefined, { origin }, 'OPTIONS')).toMatchObject({ status: 204, allowed: origin });
    expect(await call('/decode', body, { origin })).toMatchObject({ status: 200, allowed: origin });
  }
  for (const headers of [{ origin: 'http://127.0.0.1:3000' }, { origin: 'null' }, { host: 'other.example:8234' }])
    expect(await call('/decode', body, headers)).toMatchObject({ status: 403, allowed: undefined });
});

test('it says what is wrong with a request, and goes on serving', async () => {
  const [call, other] = [await codecWith(newKey('k1')), await codecWith(newKey('k2'))];
  const { body: foreign } = await other('/encode', { payloads: [payloadOf({})] });

  expect((await call('/decode', foreign)).body.message).toContain('no key "k2"');
  expect((await call('/decode', { payloads: 'none' })).status).toBe(400);
  expect((await call('/decode', undefined)).status).toBe(400);
  expect((await call('/', { payloads: [] })).status).toBe(404);
  expect((await call('/decode', { payloads: [] })).status).toBe(200);
});
