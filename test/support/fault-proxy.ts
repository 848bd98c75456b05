// Stands in front of moto, and loses, holds or refuses the calls that a test picks.
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { buffer } from 'node:stream/consumers';

/** `CreateRole` for the query and JSON protocols, and `PUT /bucket?tagging` for the rest. */
function nameOf({ method, url, headers }, body) {
  const action = headers['x-amz-target']?.split('.').at(-1) ?? /(?:^|&)Action=(\w+)/.exec(body)?.[1];
  return action ?? `${method} ${url.replace(/^http:\/\/[^/]+/, '')}`;
}

/** In the form of that service's protocol. */
function errorBody(service, code) {
  const error = `<Error><Code>${code}</Code><Message>refused</Message></Error>`;
  if (service === 's3') return error;
  if (service === 'ec2') return `<Response><Errors>${error}</Errors></Response>`;
  const isXml = ['iam', 'sns', 'rds', 'sts', 'elasticloadbalancing'].includes(service);
  return isXml ? `<ErrorResponse>${error}</ErrorResponse>` : JSON.stringify({ __type: code, message: 'refused' });
}

export async function startFaultProxy(endpoint) {
  const { hostname, port } = new URL(endpoint);
  const calls = [];
  let faults = [];
  const server = createServer(async (incoming, outgoing) => {
    const body = await buffer(incoming).catch(() => undefined);
    if (!body) return;
    const name = nameOf(incoming, body.toString());
    const call = { name, body: body.toString(), key: /Credential=(\w+)/.exec(incoming.headers.authorization)?.[1] };
    calls.push(call);
    const fault = faults.filter((one) => one.call.test(name) && one.times > 0 && one.skip-- <= 0)[0];
    if (fault) fault.times--;
    call.fault = fault?.does;
    if (fault?.does === 'refuse') {
      const error = errorBody(/\/([\w-]+)\/aws4_request/.exec(incoming.headers.authorization)?.[1], fault.code);
      fault.reached.resolve();
      return outgoing.writeHead(fault.status, { 'x-amzn-errortype': fault.code }).end(error);
    }
    if (fault?.does === 'lose request') return fault.reached.resolve();
    const path = incoming.url.replace(/^http:\/\/[^/]+/, '');
    const sent = request({ hostname, port, path, method: incoming.method, headers: incoming.headers }).end(body);
    const [reply] = await once(sent, 'response').catch(() => []);
    if (!reply) return outgoing.destroy();
    const answer = await buffer(reply);
    fault?.reached.resolve();
    if (fault?.does === 'lose reply') return outgoing.destroy();
    if (fault?.does === 'hold reply') await fault.released.promise;
    outgoing.writeHead(reply.statusCode, reply.headers).end(answer);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    endpoint: `http://127.0.0.1:${server.address().port}`,
    calls,
    callsTo: (pattern) => calls.filter(({ name }) => pattern.test(name)),
    /** `does` is one of: refuse, lose request, lose reply, hold reply. The first `skip` such calls go through. */
    inject(call, does, { times = 1, skip = 0, code = 'ValidationError', status = 400 } = {}) {
      const fault = { call, does, times, skip, code, status, reached: deferred(), released: deferred() };
      faults.push(fault);
      return { reached: fault.reached.promise, release: fault.released.resolve };
    },
    clearFaults() {
      for (const { released } of faults) released.resolve();
      faults = [];
    },
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}

function deferred() {
  let resolve = null;
  const promise = new Promise((settle) => {
    resolve = settle;
  });
  return { promise, resolve };
}
