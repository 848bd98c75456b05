// No container is started. Docker Compose reads the file, and Holdfast's own services then run as plain processes.
import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, inject } from 'vitest';
import { findTemporalCli } from '../../src/dev/temporal-cli.js';
import { freePort } from '../../src/dev/temporal-server.js';
import { diagnose } from '../../src/index.js';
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
  const { services, volumes } = await compose(['--profile', 'simulate'], shell);

  expect(Object.keys(services).filter((name) => !plain.services[name])).toEqual(['simulated-worker', 'simulator']);
  expect(services.postgres.volumes).toMatchObject([{ type: 'volume', source: Object.keys(volumes)[0] }]);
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
  for (const port of [4566, 8081, 9464])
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
    const set = Object.fromEntries(Object.entries(environment).filter(([, value]) => value !== null));
    await world.cli(command ?? ['worker'], set).prints(/simulator is at|is serving/);
    await run(process.execPath, healthcheck.test.slice(2));
  }

  const checks = await diagnose({ address, namespace: 'simulated', taskQueue: world.name });
  expect(checks.filter(({ status }) => status !== 'ok')).toMatchObject([{ subject: 'encryption', status: 'warning' }]);
});
