import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { afterEach, expect, vi } from 'vitest';
import { simulatedAws } from '../../src/dev/environment.js';
import { listen, relayTo, tunnellingProxy } from '../support/relay.js';
import { nodes, VPC } from '../support/stacks.js';
import { test } from '../support/world.js';

afterEach(() => vi.unstubAllEnvs());

const startWorker = (world, aws) => world.startWorker({ aws: { ...simulatedAws(world.sim), ...aws } });

test('no call waits for a socket, however many are in flight', async ({ newWorld }) => {
  const world = await newWorld({ profile: { callMs: 600_000 }, simulator: { quotas: { addresses: 60 } } });
  const held = world.sim.inject({ kind: 'stall', action: 'AllocateAddress', times: 'always' });
  const blocks = Object.fromEntries(Array.from({ length: 52 }, (_, n) => [`aws_eip.n${n}`, {}]));
  const operation = await world.holdfast.apply(world.stack(blocks));

  await world.sim.until(() => held.count === 52);
  world.sim.clearFaults();

  await operation.result();
  expect(world.sim.inventory().addresses).toHaveLength(52);
});

test("the SDK's retry settings do not make it resend a create", async ({ newWorld }) => {
  vi.stubEnv('AWS_MAX_ATTEMPTS', '5');
  vi.stubEnv('AWS_RETRY_MODE', 'adaptive');
  const world = await newWorld();
  world.sim.inject({ kind: 'drop-reply', action: 'CreateVpc' });

  await world.converge(world.stack(VPC));

  expect(world.callsTo('CreateVpc')).toHaveLength(1);
});

test("a worker whose clock is 20 minutes behind signs with AWS's", async ({ newWorld }) => {
  const world = await newWorld({ worker: false });
  const refused = [];
  const checkClock = (request, response, action) => {
    const now = new Date(Date.now() + 20 * 60_000);
    const signedAt = request.headers['x-amz-date'].replace(/(....)(..)(..T..)(..)/, '$1-$2-$3:$4:');
    response.setHeader('date', now.toUTCString());
    if (Math.abs(now - new Date(signedAt)) < 5 * 60_000) return;
    refused.push(action);
    response.writeHead(403).end('<ErrorResponse><Error><Code>SignatureDoesNotMatch</Code></Error></ErrorResponse>');
  };
  await startWorker(world, { endpoint: `http://${await listen(createServer(relayTo(world.sim, checkClock)))}` });

  await world.converge(world.stack(VPC));

  expect(refused).toEqual(['GetCallerIdentity']);
});

test('credentials that never come are given up on, and asked for afresh', async ({ newWorld }) => {
  const world = await newWorld({ worker: false, profile: { callMs: 1000 } });
  const credentials = vi.fn(async () => simulatedAws(world.sim).credentials).mockReturnValueOnce(new Promise(() => {}));
  await startWorker(world, { credentials });
  const operation = await world.holdfast.apply(world.stack(VPC));

  await world.waitsFor(operation, 'SlowCredentials');

  await operation.result();
  expect(world.sim.inventory().vpcs).toHaveLength(1);
});

test('HTTP_PROXY is used, but not for a host in NO_PROXY', async ({ newWorld }) => {
  const world = await newWorld({ worker: false });
  const proxied = [];
  const proxy = createServer(relayTo(world.sim, (_request, _response, action) => proxied.push(action)));
  vi.stubEnv('HTTP_PROXY', `http://${await listen(proxy)}`);
  await startWorker(world, { ignoreProxy: false });

  await world.converge(world.stack(VPC));
  expect(proxied).toHaveLength(world.sim.calls.length);

  vi.stubEnv('NO_PROXY', '127.0.0.1');
  await world.expectCleanDestroy();
  expect(proxied).not.toContain('DeleteVpc');
});

test('a role is assumed, and EC2 called, through HTTPS_PROXY and with AWS_CA_BUNDLE', async ({ newWorld }) => {
  const world = await newWorld({ worker: false });
  const [key, cert] = [world.file('', 'key.pem'), world.file('', 'cert.pem')];
  const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1';
  execFileSync('openssl', [...request.split(' '), '-keyout', key, '-out', cert], { stdio: 'ignore' });
  const role = '<AccessKeyId>assumed</AccessKeyId><SecretAccessKey>x</SecretAccessKey><SessionToken>x</SessionToken>';
  const assumeRole = (_request, response, action) =>
    action === 'AssumeRole' &&
    response.end(
      `<AssumeRoleResponse><AssumeRoleResult><Credentials>${role}</Credentials></AssumeRoleResult></AssumeRoleResponse>`,
    );
  const aws = createTlsServer({ key: readFileSync(key), cert: readFileSync(cert) }, relayTo(world.sim, assumeRole));
  let connections = 0;
  aws.on('connection', () => connections++);
  const proxy = await tunnellingProxy();
  const profiles =
    '[profile base]\naws_access_key_id = x\naws_secret_access_key = x\n' +
    '[profile role]\nrole_arn = arn:aws:iam::123456789012:role/worker\nsource_profile = base\n';
  vi.stubEnv('AWS_CONFIG_FILE', world.file(profiles, 'config'));
  vi.stubEnv('AWS_SHARED_CREDENTIALS_FILE', world.file('', 'credentials'));
  vi.stubEnv('AWS_PROFILE', 'role');
  vi.stubEnv('AWS_ENDPOINT_URL', `https://${await listen(aws)}`);
  vi.stubEnv('AWS_CA_BUNDLE', cert);
  vi.stubEnv('HTTPS_PROXY', proxy.url);
  await world.startWorker({ aws: {} });

  await world.converge(world.stack(VPC));

  expect(world.sim.inventory().vpcs).toHaveLength(1);
  expect(proxy.tunnels).toHaveLength(connections);
});

test('an image that the account may not use fails the apply at once', async ({ newWorld }) => {
  const world = await newWorld();

  const account = await world.apply(world.stack(nodes({ ami: 'ami-0dead00000000dead' }), { deadline: '20s' }));

  expect(account).toMatchObject({ outcome: 'failed', failure: { code: 'AuthFailure' } });
  expect(world.callsTo('RunInstances')).toHaveLength(1);
});
