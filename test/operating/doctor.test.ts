import { expect, inject } from 'vitest';
import { freePort } from '../../src/dev/temporal-server.js';
import { diagnose } from '../../src/index.js';
import { newKey, spelled } from '../support/operating.js';
import { test } from '../support/world.js';

async function findings(world, options) {
  const checks = await diagnose({ address: inject('temporalAddress'), taskQueue: world.name, ...options });
  return checks.map(({ status, subject, message }) => `${status} ${subject}: ${message}`).join('\n');
}

test('doctor follows a request from Temporal to EC2, and changes nothing', async ({ newWorld }) => {
  const world = await newWorld({ worker: false });
  const key = newKey('k1');
  await world.startWorker({ keys: [key] });

  const { code, stdout } = await world.cli(['doctor', '--region', 'eu-west-1'], {
    HOLDFAST_ENCRYPTION_KEYS: spelled(key),
  }).done;

  expect(stdout).toMatch(/^(ok .*\n){6}$/);
  expect(stdout).toContain('arn:aws:iam::123456789012:user/simulator');
  expect(code).toBe(0);
  expect(world.sim.calls.map(({ action, region }) => `${action} ${region}`)).toEqual([
    'GetCallerIdentity eu-west-1',
    'DescribeVpcs eu-west-1',
  ]);
  expect(await findings(world)).toMatch(/failed encryption: The client has no key "k1"/);
});

test('doctor names credentials that AWS has stopped accepting, a denied read and a missing namespace', async ({
  newWorld,
}) => {
  const world = await newWorld();
  expect(await findings(world)).toMatch(/warning encryption: off[\s\S]*ok ec2/);

  world.sim.inject({ action: 'GetCallerIdentity', kind: 'refuse', code: 'InvalidClientTokenId' });
  expect(await findings(world)).toMatch(/failed aws: InvalidClientTokenId.*\nskipped ec2/);

  world.sim.inject({ action: 'DescribeVpcs', kind: 'refuse', code: 'UnauthorizedOperation' });
  expect(await findings(world)).toMatch(/ok aws.*\nfailed ec2: UnauthorizedOperation/);

  expect(await findings(world, { namespace: 'prod' })).toMatch(/^failed temporal: .* has no namespace "prod"/);
});

test('doctor tries a read again that went astray, as a plan would', async ({ newWorld }) => {
  const world = await newWorld();
  world.sim.inject({ action: 'DescribeVpcs', kind: 'drop-reply' });

  expect(await findings(world)).toMatch(/ok ec2/);
  expect(world.callsTo('DescribeVpcs')).toHaveLength(2);
});

test('doctor exits 4 without a worker, and without Temporal', async ({ newWorld }) => {
  const world = await newWorld({ worker: false });

  const [noWorker, noTemporal] = await Promise.all([
    world.cli(['doctor', '--json']).done,
    world.cli(['doctor'], { TEMPORAL_ADDRESS: `127.0.0.1:${await freePort(0)}` }).done,
  ]);

  expect(noWorker.code).toBe(4);
  expect(JSON.parse(noWorker.stdout).slice(0, 3)).toMatchObject([
    { subject: 'temporal', status: 'ok' },
    { subject: 'worker', status: 'failed', message: expect.stringContaining('No worker answers') },
    { status: 'skipped' },
  ]);
  expect(noTemporal).toMatchObject({ code: 4, stdout: expect.stringMatching(/^failed +temporal +Cannot reach/) });
});
