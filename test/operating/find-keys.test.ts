// The shared server stands in for that of a `dev`. test/long/dev-keys.test.ts runs the command itself.
import { join } from 'node:path';
import { expect, inject, onTestFinished, vi } from 'vitest';
import { devKeys } from '../../src/dev/dev-keys.js';
import { findKeys, Holdfast } from '../../src/index.js';
import { announceDevServer } from '../../src/secrets/dev-servers.js';
import { folderWith } from '../support/folders.js';
import { newKey, spelled } from '../support/operating.js';
import { ENCRYPTED_NAMESPACE } from '../support/temporal.js';
import { test } from '../support/world.js';

async function setUp(newWorld) {
  const world = await newWorld({ worker: false });
  const state = folderWith({});
  vi.stubEnv('XDG_STATE_HOME', state);
  onTestFinished(() => vi.unstubAllEnvs());
  const address = inject('temporalAddress');
  return { world, state, address, port: Number(address.split(':')[1]), connection: world.temporal.connection };
}

test("dev's key is found for its own namespace at its own address, and for nothing else", async ({ newWorld }) => {
  const { world, port, connection } = await setUp(newWorld);
  const { keys, share, withdraw } = devKeys(port, undefined);
  await share(connection);

  expect(await findKeys({ connection })).toEqual(keys);
  expect(await findKeys({ connection, address: `localhost:${port}` })).toEqual(keys);
  expect(await findKeys({ connection: world.nativeConnection })).toEqual(keys);
  for (const namespace of [ENCRYPTED_NAMESPACE, 'no-such-namespace']) {
    expect(await findKeys({ connection, namespace })).toEqual([]);
    expect(await findKeys({ connection: world.nativeConnection, namespace })).toEqual([]);
  }
  // The address is only compared here: the call would go over the same loopback connection.
  for (const address of [`temporal.example:${port}`, `127.0.0.1:${port + 1}`])
    expect(await findKeys({ connection, address })).toEqual([]);
  withdraw();
  expect(await findKeys({ connection })).toEqual([]);
});

test('the note of a dev that was killed is not applied to the next Temporal on its port', async ({ newWorld }) => {
  const { world, state, port, connection } = await setUp(newWorld);
  const { file } = devKeys(port, join(state, 'temporal.db'));
  announceDevServer(port, { keyFile: file, pid: process.pid, startedAt: Date.now(), namespaceId: 'of-another' });

  expect(await findKeys({ connection })).toEqual([]);
  expect(await findKeys({ connection: world.nativeConnection })).toEqual([]);
  expect(await world.holdfast.isEncrypting()).toBe(false);
});

test('a process that connects while dev is starting waits for the key, unless that dev has died', async ({
  newWorld,
}) => {
  const { world, port, connection } = await setUp(newWorld);
  const { keys, file, share } = devKeys(port, undefined);
  const asked = vi.spyOn(world.nativeConnection, 'withDeadline');
  onTestFinished(() => asked.mockRestore());

  const found = findKeys({ connection: world.nativeConnection });
  await asked.mock.results[0].value;
  await share(connection);

  expect(await found).toEqual(keys);
  // No system gives out a process ID this high.
  announceDevServer(port, { keyFile: file, pid: 2 ** 30, startedAt: Date.now() + 3_600_000 });
  expect(await findKeys({ connection })).toEqual([]);
});

test('keys that are given win over that of dev, even if they are none', async ({ newWorld }) => {
  const { world, address, port, connection } = await setUp(newWorld);
  await devKeys(port, undefined).share(connection);
  const isEncrypting = async (options) => {
    const holdfast = await Holdfast.connect({ address, ...options });
    return holdfast.isEncrypting().finally(() => holdfast.close());
  };

  expect(await isEncrypting({})).toBe(true);
  expect(await isEncrypting({ keys: [] })).toBe(false);
  const given = newKey('given');
  vi.stubEnv('HOLDFAST_ENCRYPTION_KEYS', spelled(given));
  expect(await findKeys({ connection })).toEqual([given]);
  expect(await world.holdfast.isEncrypting()).toBe(false);
  expect(devKeys(port, undefined)).toMatchObject({ keys: [given] });
  vi.stubEnv('HOLDFAST_ENCRYPTION_KEYS', undefined);
  expect(await isEncrypting({})).toBe(false);
});

test('copies of one database with two keys are told apart by port, and never guessed at', async ({ newWorld }) => {
  const { world, state, port, connection } = await setUp(newWorld);
  const [here, copy] = [devKeys(port, join(state, 'a.db')), devKeys(port + 1, join(state, 'b.db'))];
  await Promise.all([here.share(connection), copy.share(connection)]);

  expect(await findKeys({ connection })).toEqual(here.keys);
  await expect(findKeys({ connection: world.nativeConnection })).rejects.toThrow(/Two dev servers/);
});
