import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/** Listens on loopback until the test ends, and returns the host and port. */
export async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return `127.0.0.1:${server.address().port}`;
}

/** Passes each request on to the simulator, unless `intercept` has answered it. */
export function relayTo(sim, intercept) {
  return async (request, response) => {
    const body = await text(request);
    const params = new URLSearchParams(body);
    intercept?.(request, response, params.get('Action'), params);
    if (response.writableEnded) return;
    const headers = { authorization: request.headers.authorization };
    const answer = await fetch(sim.endpoint, { method: 'POST', body, headers });
    response.writeHead(answer.status).end(await answer.text());
  };
}

/** A proxy that tunnels to a port of loopback. `tunnels` has what it was asked for. */
export async function tunnellingProxy() {
  const tunnels = [];
  const server = createServer().on('connect', ({ url }, client) => {
    tunnels.push(url);
    const upstream = connect(Number(url.split(':')[1]), '127.0.0.1', () => {
      client.write('HTTP/1.1 200 OK\r\n\r\n');
      client.pipe(upstream).pipe(client);
    });
    for (const socket of [client, upstream]) socket.on('error', () => socket.destroy());
  });
  return { url: `http://${await listen(server)}`, tunnels };
}
