// Terraform states, and an S3 to keep them in.
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { onTestFinished } from 'vitest';
import { simulatedAws } from '../../src/dev/environment.js';

/** @param ids By `TYPE.NAME`, or `data.TYPE.NAME`. */
export function stateWith(ids, outputs = {}) {
  const resources = Object.entries(ids).map(([address, id]) => {
    const [type, name] = address.split('.').slice(-2);
    const mode = address.startsWith('data.') ? 'data' : 'managed';
    return { mode, type, name, instances: [{ attributes: { id, password: 'hush-attribute' } }] };
  });
  return JSON.stringify({ version: 4, serial: 1, outputs, resources });
}

/**
 * A world whose worker has one endpoint, which answers a GET as S3 does and passes the rest to the simulator.
 *
 * @param objects By `BUCKET/KEY`: a text, or a status and a code, or a list of those to give in turn.
 */
export async function worldWithS3(newWorld, objects, { aws, keys, ...settings } = {}) {
  const world = await newWorld({ ...settings, worker: false });
  const reads = [];
  const server = createServer((incoming, response) => {
    const { method, headers, url } = incoming;
    if (method !== 'GET') {
      const onward = request(world.sim.endpoint, { method, headers }, (answer) =>
        answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
      );
      incoming.pipe(onward.on('error', () => response.destroy()));
      return;
    }
    const path = decodeURIComponent(url.slice(1).split('?')[0]);
    reads.push({ path, signer: /Credential=(\w+)\/\d+\/([\w-]+)/.exec(headers.authorization).slice(1).join(' ') });
    const found = (Array.isArray(objects[path]) ? objects[path].shift() : objects[path]) ?? {
      status: 404,
      code: 'NoSuchKey',
    };
    if (typeof found === 'string') response.end(found);
    else response.writeHead(found.status).end(`<Error><Code>${found.code}</Code><Message>no</Message></Error>`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  const endpoint = `http://127.0.0.1:${server.address().port}`;
  await world.startWorker({ aws: { ...simulatedAws({ endpoint }), ...aws }, keys });
  return { ...world, reads };
}
