// The worker as a service: its logs, metrics, health and shutdown, each seen from outside its process.

import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';
import { expect, inject, onTestFinished } from 'vitest';
import { claimAddress, parseAccount, parseAllowList } from '../../src/cli/worker-settings.js';
import { BUSY_WORDS } from '../../src/model/protocol.js';
import { eventsFrom, LISTENING, readable, scrape, startEntry } from '../support/operating.js';
import { nodes, VPC } from '../support/stacks.js';
import { eventually, idsOf, test, withFate } from '../support/world.js';

async function healthAt(url) {
  const response = await fetch(url);
  return { code: response.status, ...(await response.json()) };
}

test('logs and metrics agree with what EC2 saw, and no user data is in a log, a plan or a summary', async ({
  newWorld,
}) => {
  const world = await newWorld({ worker: false });
  const worker = await world.spawnWorker({ ...LISTENING, HOLDFAST_LOG_LEVEL: 'debug' });
  const { metrics } = await startEntry(worker);
  const stack = (user_data) => world.stack(nodes({ count: 2, user_data }));
  world.sim.inject({ action: 'RunInstances', kind: 'refuse', code: 'RequestLimitExceeded', times: 2 });
  world.sim.inject({ action: 'RunInstances', kind: 'refuse', code: 'InsufficientInstanceCapacity', nth: 3 });

  await world.converge(stack('first-secret'));
  const plan = await world.holdfast.plan(stack('second-secret'));
  world.sim.inject({ action: 'RunInstances', kind: 'refuse', code: 'InvalidParameterValue' });
  const failed = await world.apply(stack('second-secret'));

  const refused = (code) => world.sim.calls.filter(({ error }) => error === code).length;
  expect([refused('RequestLimitExceeded'), refused('InsufficientInstanceCapacity')]).toEqual([2, 1]);
  await eventually(async () => {
    const total = await scrape(metrics);
    expect(total('holdfast_operations_total', { operation: 'apply', outcome: 'succeeded' })).toBe(1);
    expect(total('holdfast_operations_total', { operation: 'apply', outcome: 'failed' })).toBe(1);
    expect(total('holdfast_operations_total', { outcome: 'cancelled' })).toBe(0);
    expect(total('holdfast_ec2_throttles_total', { action: 'RunInstances', region: 'us-east-1' })).toBe(2);
    expect(total('holdfast_ec2_capacity_errors_total', { code: 'InsufficientInstanceCapacity' })).toBe(1);
    expect(total('holdfast_ec2_calls_total')).toBe(world.sim.calls.length - world.callsTo('GetCallerIdentity').length);
    expect(total('holdfast_stacks', { status: 'incomplete' })).toBe(1);
    expect(total('holdfast_stacks')).toBe(1);
    for (const [operation, status] of Object.entries(BUSY_WORDS)) {
      expect(total('holdfast_operations_total', { operation, outcome: 'timed-out' }), operation).toBe(0);
      expect(total('holdfast_stacks', { status }), status).toBe(0);
    }
  });

  worker.kill('SIGTERM');
  const { stderr } = await worker.done;
  const entries = stderr
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const place = { stack: world.name, address: 'aws_instance.node' };
  const ids = idsOf(world.sim.inventory().instances);
  expect(entries.find(({ message }) => message === 'Created')).toMatchObject({
    ...place,
    ids: expect.arrayContaining(ids),
  });
  expect(entries).toContainEqual(expect.objectContaining({ ...place, level: 'WARN', code: 'RequestLimitExceeded' }));
  expect(entries).toContainEqual(expect.objectContaining({ ...place, outcome: 'failed', requestId: failed.requestId }));

  expect(JSON.stringify(plan)).toContain('user_data');
  const summaries = (await eventsFrom(world, `holdfast/${world.name}`)).map(({ userMetadata }) => userMetadata);
  const shown = [stderr, JSON.stringify([plan, failed]), readable(summaries)].join();
  for (const secret of ['first-secret', 'second-secret']) {
    expect(shown).not.toContain(secret);
    expect(shown).not.toContain(btoa(secret));
  }
});

test('a worker that has just started counts the unresolved intents of a terminated stack, until a sweep settles them', async ({
  newWorld,
}) => {
  const world = await newWorld({ profile: { callMs: 1000 } });
  const late = world.sim.inject({ action: 'CreateVpc', kind: 'stall' });
  const operation = await world.holdfast.apply(world.stack(VPC));
  await late.fired;
  await world.cancel(operation, 'aws_vpc.main');
  expect(withFate(await operation.result(), 'unresolved')).toHaveLength(1);
  await world.worker.stop();
  await world.temporal.workflow.getHandle(`holdfast/${world.name}`).terminate();

  const worker = await world.spawnWorker(LISTENING);
  const { metrics } = await startEntry(worker);
  const counts = async () => {
    const total = await scrape(metrics);
    return [total('holdfast_unresolved_intents'), total('holdfast_stacks', { status: 'needs-attention' })];
  };

  await eventually(async () => expect(await counts()).toEqual([1, 1]));
  late.release();
  await world.status();
  await eventually(async () => expect(await counts()).toEqual([0, 0]));
  expect(world.sim.leftovers()).toEqual([]);
  const [deletion] = await worker.prints(/^.*"action":"DescribeVpcs".*$|^.*"action":"DeleteVpc".*$/m);
  expect(JSON.parse(deletion)).toMatchObject({ stack: world.name, address: 'aws_vpc.main' });
});

/** The way to Temporal, which the test can cut. */
async function relayToTemporal() {
  const [host, port] = inject('temporalAddress').split(':');
  const sockets = new Set();
  const relay = { isCut: false };
  const server = createServer((socket) => {
    sockets.add(socket);
    if (relay.isCut) socket.destroy();
    else pipeline(socket, connect(Number(port), host), socket, () => sockets.delete(socket));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  relay.address = `127.0.0.1:${server.address().port}`;
  relay.cut = () => {
    relay.isCut = true;
    for (const socket of sockets) socket.destroy();
  };
  onTestFinished(() => {
    relay.cut();
    server.close();
  });
  return relay;
}

test('a worker is unhealthy, but alive, for as long as it cannot reach Temporal', async ({ newWorld }) => {
  const world = await newWorld({ worker: false });
  const relay = await relayToTemporal();
  const { health, metrics } = await startEntry(
    await world.spawnWorker({ ...LISTENING, TEMPORAL_ADDRESS: relay.address }),
  );
  const shows = (code, status, polling) =>
    eventually(async () => {
      expect((await scrape(metrics))('holdfast_worker_polling')).toBe(polling);
      expect(await healthAt(health)).toMatchObject({ code, status });
    });
  await shows(200, 'ok', 1);

  relay.cut();
  await shows(503, 'temporal-unreachable', 0);
  // An orchestrator's probe gives up after a few seconds.
  expect((await fetch(health, { signal: AbortSignal.timeout(5000) })).status).toBe(503);
  expect(await healthAt(new URL('/livez', health))).toMatchObject({ code: 200 });

  relay.isCut = false;
  await shows(200, 'ok', 1);
});

test('a worker shut down in mid-call hands over the reply, however many heartbeats later it comes', async ({
  newWorld,
}) => {
  const heartbeatMs = 2000;
  const world = await newWorld({ worker: false, profile: { heartbeatMs } });
  const hang = world.sim.inject({ action: 'CreateVpc', kind: 'hang' });
  const worker = await world.spawnWorker({ ...LISTENING, HOLDFAST_ALLOWED_REGIONS: 'eu-west-1, us-east-1' });
  const { health, allowedRegions } = await startEntry(worker);
  expect(allowedRegions).toEqual(['eu-west-1', 'us-east-1']);
  const operation = await world.holdfast.apply(world.stack(VPC));
  await hang.fired;

  worker.kill('SIGTERM');
  await worker.prints(/Stopping/);
  const stoppingAt = Date.now();
  expect(await healthAt(health)).toEqual({ code: 503, status: 'stopping', activitiesInFlight: 1 });
  await eventually(async () => {
    const { raw } = await world.temporal.workflow.getHandle(`holdfast/${world.name}/resource/aws_vpc.main`).describe();
    expect(raw.pendingActivities[0].lastHeartbeatTime.seconds * 1000).toBeGreaterThan(stoppingAt + heartbeatMs);
  });
  hang.release();

  expect((await worker.done).code).toBe(0);
  const [vpc, ...twins] = world.sim.inventory().vpcs;
  const events = await eventsFrom(world, `holdfast/${world.name}/resource/aws_vpc.main`);
  expect(readable(events.map((event) => event.activityTaskCompletedEventAttributes))).toContain(vpc.id);
  await world.startWorker();
  expect(idsOf(withFate(await operation.result(), 'kept'))).toEqual([vpc.id]);
  expect([twins, world.callsTo('CreateVpc')]).toMatchObject([[], [{}]]);
});

test('a setting that would leave a worker unrestricted, or unwatched, is refused', async () => {
  const accounts = (...values) => parseAllowList(values, '--allow-account', parseAccount);
  const address = (text) => claimAddress(text, '--health-address');

  expect(accounts('0123-4567-8901, 123456789012', '000000000042')).toEqual([
    '012345678901',
    '123456789012',
    '000000000042',
  ]);
  expect(() => accounts('')).toThrow(/lists nothing/);
  expect(() => accounts('12345')).toThrow(/--allow-account: expected an account ID of 12 digits/);
  expect(await address('0')).toMatchObject({ host: '127.0.0.1' });
  await expect(address('http://127.0.0.1:1')).rejects.toThrow(/takes PORT or HOST:PORT/);
  await expect(address(inject('temporalAddress'))).rejects.toThrow(/EADDRINUSE/);
});
