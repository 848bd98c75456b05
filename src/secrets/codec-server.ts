// Temporal's remote codec protocol, through which its web UI and its CLI read what is encrypted or compressed.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import type { Payload, PayloadCodec } from '@temporalio/common';
import { z } from 'zod';
import { createDataConverter } from './codec.js';
import { type EncryptionKey, KeyError } from './keys.js';

export interface CodecServerOptions {
  keys: readonly EncryptionKey[];
  host: string;
  port: number;
  /** The only web page that may call it. */
  uiUrl: string;
}

export interface CodecServer {
  port: number;
  close(): void;
}

interface Reply {
  status: number;
  body?: object;
}

/** A whole history, of at most 50 MiB, in base64. */
const MOST_BODY_BYTES = 70 * 1024 * 1024;

const LOOPBACK_NAMES = ['127.0.0.1', 'localhost', '[::1]'];

const bytes = z.base64().transform((text) => Buffer.from(text, 'base64'));
const bodySchema = z.object({
  payloads: z.array(z.object({ metadata: z.record(z.string(), bytes).nullish(), data: bytes.nullish() })).default([]),
});

/** It asks for no login: whoever can connect to it can decrypt. Its checks keep other web pages out. */
export async function serveCodec({ keys, host, port, uiUrl }: CodecServerOptions): Promise<CodecServer> {
  const codecs = createDataConverter(keys, 'worker').payloadCodecs ?? [];
  const origins = spellingsOf(new URL(uiUrl));
  const server = createServer(async (request, response) => {
    const { origin, host: authority = '' } = request.headers;
    const send = ({ status, body }: Reply, headers?: OutgoingHttpHeaders): void => {
      response.writeHead(status, { 'content-type': 'application/json', 'cache-control': 'no-store', ...headers });
      response.end(body && JSON.stringify(body));
    };
    // A page whose own name has been pointed at this machine is not held back by CORS, but it gives that name here.
    if (!LOOPBACK_NAMES.includes(authority.replace(/:\d+$/, ''))) send(refusal(403, 'Call this at 127.0.0.1.'));
    else if (origin !== undefined && !origins.includes(origin)) send(refusal(403, `Only ${uiUrl} may call this.`));
    else send(await answer(request, codecs).catch(explain), origin === undefined ? {} : corsHeaders(origin));
  });
  await once(server.listen(port, host), 'listening');
  const bound = server.address();
  return {
    port: typeof bound === 'object' && bound ? bound.port : port,
    close: () => server.close().closeAllConnections(),
  };
}

/** Links say 127.0.0.1, and people type localhost. */
function spellingsOf({ origin, hostname }: URL): string[] {
  if (!LOOPBACK_NAMES.includes(hostname)) return [origin];
  return [hostname, '127.0.0.1', 'localhost'].map((name) => origin.replace(hostname, name));
}

function corsHeaders(origin: string): OutgoingHttpHeaders {
  return {
    'access-control-allow-origin': origin,
    'access-control-allow-methods': 'POST',
    'access-control-allow-headers': 'content-type, x-namespace',
  };
}

async function answer(request: IncomingMessage, codecs: PayloadCodec[]): Promise<Reply> {
  if (request.method === 'OPTIONS') return { status: 204 };
  const path = request.url?.split('?')[0];
  if (request.method !== 'POST' || (path !== '/encode' && path !== '/decode'))
    return refusal(404, 'POST to /encode or /decode.');
  const text = await readBody(request);
  if (text === undefined) return refusal(413, 'The request is too large.');
  let payloads: Payload[] = bodySchema.parse(JSON.parse(text)).payloads;
  if (path === '/encode') for (const codec of codecs) payloads = await codec.encode(payloads);
  else for (const codec of codecs.toReversed()) payloads = await codec.decode(payloads);
  return { status: 200, body: { payloads: payloads.map(toJson) } };
}

async function readBody(request: AsyncIterable<Buffer>): Promise<string | undefined> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of request) {
    length += chunk.length;
    if (length <= MOST_BODY_BYTES) chunks.push(chunk);
  }
  return length > MOST_BODY_BYTES ? undefined : Buffer.concat(chunks).toString();
}

function toJson({ metadata, data }: Payload): object {
  const base64 = (value: Uint8Array): string => Buffer.from(value).toString('base64');
  return {
    metadata: Object.fromEntries(Object.entries(metadata ?? {}).map(([name, value]) => [name, base64(value)])),
    data: base64(data ?? new Uint8Array()),
  };
}

function explain(error: unknown): Reply {
  return refusal(400, error instanceof KeyError ? error.message : "These are not Temporal's payloads, as JSON.");
}

function refusal(status: number, message: string): Reply {
  return { status, body: { message } };
}
