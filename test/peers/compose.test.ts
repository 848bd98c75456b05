// No container is started. Docker Compose reads the file, and Holdfast's own services then run as plain processes.
import { execFile } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, inject } from 'vitest';
import { findTemporalCli } from '../../src/dev/temporal-cli.js';
import { freePort } from '../../src/dev/temporal-server.js';
import { diagnose } from '../../src/index.js';
import { readKeys } from '../../src/secrets/keys.js';
import { folderWith } from '../support/folders.js';
import { test } from '../support/world.js';
import { installPeer } from './install.js';

const run = promisify(execFile);
const ROOT = fileURLToPath(new URL('../..', import.meta.url));

async function compose(args, env = {}) {
  const prefix = await installPeer('docker-compose', ['docker-compose'], 'bin/docker-compose');
  const { stdout, stderr } = await run(
    join(prefix, 'bin/docker-compose'),
    ['--env-file', '/dev/null', '--file', join(ROOT, 'docker-compose.yml'), ...args, 'config', '--format', 'json'],
    { env: { HOME: '/nonexistent', ...env } },
  );
  expect(stderr).toBe('');
  return JSON.parse(stdout);
}

test('the compose file keeps the records on a volume, every port on loopback, and real credentials from the simulator', async () => {
  const plain = await compose([]);
  const shell = { AWS_ACCESS_KEY_ID: 'from-the-shell', HOLDFAST_ALLOWED_REGIONS: 'eu-west-1' };
  const { services } = await compose(['--profile', 'simulate'], shell);

  expect(Object.keys(services).filter((name) => !plain.services[name])).toEqual(['simulated-worker', 'simulator']);
  expect(services.postgres.volumes).toMatchObject([{ type: 'volume', source: 'postgres' }]);
  for (const { volumes, environment } of [services.worker, services['simulated-worker']]) {
    expect(volumes).toMatchObject([{ type: 'volume', source: 'keys', target: dirname(environment.HOLDFAST_OWN_KEY) }]);
    expect(readFileSync(join(ROOT, 'Dockerfile'), 'utf8')).toMatch(
      new RegExp(`--owner node .* ${volumes[0].target}\n`),
    );
  }
  const published = ({ ports }, port) => `http://127.0.0.1:${ports.find(({ target }) => target === port).published}`;
  const { HOLDFAST_CODEC_ADDRESS, HOLDFAST_UI_URL } = services.worker.environment;
  const codecPort = Number(HOLDFAST_CODEC_ADDRESS.split(':')[1]);
  expect(services.ui.environment.TEMPORAL_CODEC_ENDPOINT).toBe(published(services.worker, codecPort));
  expect(HOLDFAST_UI_URL).toBe(published(services.ui, 8080));
  const all = Object.values(services);
  expect(new Set(all.flatMap(({ ports = [] }) => ports.map(({ host_ip }) => host_ip)))).toEqual(new Set(['127.0.0.1']));
  expect(all.filter(({ healthcheck, image }) => !healthcheck && !image?.includes('admin-tools'))).toEqual([]);
  expect(services.worker.environment).toMatchObject(shell);
  expect(services['simulated-worker'].environment.AWS_ACCESS_KEY_ID).toBe('simulated');
  expect(services.ui.environment.TEMPORAL_CSRF_COOKIE_INSECURE).toBe('true');
  // Empty, these would be refused.
  expect(plain.services.worker.environment).toMatchObject({
    HOLDFAST_ALLOWED_REGIONS: null,
    HOLDFAST_ENCRYPTION_KEYS: null,
  });
  const { 'temporal-schema': schema, temporal } = services;
  expect(existsSync(onHost(schema, schema.command[0]))).toBe(true);
  expect(existsSync(onHost(temporal, temporal.environment.DYNAMIC_CONFIG_FILE_PATH))).toBe(true);
});

function onHost({ volumes: [{ source, target }] }, path) {
  return path.replace(target, source);
}

test('its namespace job, simulator and worker run with the commands, settings and health checks that it gives them', async ({
  newWorld,
}) => {
  const world = await newWorld({ worker: false });
  const address = inject('temporalAddress');
  let text = JSON.stringify((await compose(['--profile', 'simulate'])).services);
  text = text.replaceAll('temporal:7233', address).replaceAll('0.0.0.0', '127.0.0.1');
  const volume = folderWith({});
  text = text.replaceAll('"/keys', `"${volume}`);
  for (const port of [4566, 8081, 8234, 9464])
    text = text.replaceAll(new RegExp(`(?<=[:"])${port}(?=["/'])`, 'g'), await freePort(0));
  const { 'temporal-namespaces': job, ...services } = JSON.parse(text);

  const PATH = [dirname(await findTemporalCli()), process.env.PATH].join(delimiter);
  const [script, ...namespaces] = job.command;
  for (const _ of ['first', 'again'])
    await run(job.entrypoint[0], [onHost(job, script), ...namespaces], {
      env: { PATH, HOME: '/nonexistent', ...job.environment },
    });
  for (const name of ['simulator', 'simulated-worker']) {
    const { command, environment = {}, healthcheck } = services[name];
    // The worker for real accounts is not run, so this one serves its codec.
    const { HOLDFAST_CODEC_ADDRESS } = services.worker.environment;
    const set = Object.fromEntries(
      Object.entries({ ...environment, HOLDFAST_CODEC_ADDRESS }).filter(([, value]) => value !== null),
    );
    await world.cli(command ?? ['worker'], set).prints(/simulator is at|is serving/);
    await run(process.execPath, healthcheck.test.slice(2));
  }

  const keys = readKeys(join(volume, 'holdfast.key'));
  const checks = await diagnose({ address, namespace: 'simulated', taskQueue: world.name, keys });
  expect(checks.filter(({ status }) => status !== 'ok')).toEqual([]);
  const encoded = await fetch(`${services.ui.environment.TEMPORAL_CODEC_ENDPOINT}/encode`, {
    method: 'POST',
    headers: { origin: services.worker.environment.HOLDFAST_UI_URL },
    body: JSON.stringify({ payloads: [{}] }),
  });
  expect(await encoded.json()).toMatchObject({ payloads: [{ metadata: { 'encryption-key-id': btoa(keys[0].id) } }] });
});
