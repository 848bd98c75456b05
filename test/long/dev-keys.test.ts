import { execFile } from 'node:child_process';
import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Client, Connection } from '@temporalio/client';
import { NativeConnection } from '@temporalio/worker';
import { expect, onTestFinished, vi } from 'vitest';
import { findTemporalCli } from '../../src/dev/temporal-cli.js';
import { diagnose, Holdfast } from '../../src/index.js';
import { readKeys } from '../../src/secrets/keys.js';
import { startDev } from '../support/dev.js';
import { folderWith } from '../support/folders.js';
import { eventsFrom, newKey, readable, spelled, startEntry } from '../support/operating.js';
import { test } from '../support/world.js';

const MARKED = { 'aws_vpc.main': { cidr_block: '10.0.0.0/16', tags: { Note: 'marker' } } };

test('dev makes a key, and commands, workers, the library and the temporal CLI all get at it', async ({ newWorld }) => {
  const world = await newWorld({ worker: false });
  const state = folderWith({});
  const dev = await startDev(state);
  const { address } = dev;

  expect(statSync(join(state, 'holdfast/simulate.key')).mode & 0o777).toBe(0o600);
  expect(await dev.cli(['apply', world.file(world.document(MARKED)), '--yes']).done).toMatchObject({ code: 0 });
  const connection = await Connection.connect({ address });
  const temporal = new Client({ connection });
  expect(readable(await eventsFrom({ temporal }, `holdfast/${world.name}`))).not.toContain('marker');

  const { stdout } = await promisify(execFile)(
    await findTemporalCli(),
    ['workflow', 'query', '--workflow-id', `holdfast/${world.name}`, '--name', 'state', '--output', 'json'],
    { env: { HOME: state, TEMPORAL_ADDRESS: address, TEMPORAL_CODEC_ENDPOINT: dev.codec } },
  );
  expect(stdout).toContain('marker');

  const worker = dev.cli(['worker', '--task-queue', 'beside']);
  onTestFinished(() => worker.kill('SIGKILL'));
  expect((await startEntry(worker)).keyIds).toEqual([dev.keyId]);

  vi.stubEnv('XDG_STATE_HOME', state);
  onTestFinished(() => vi.unstubAllEnvs());
  // Each is a new client's first call, which is the one that finds the key.
  expect(await new Holdfast(temporal).list()).toMatchObject([{ name: world.name }]);
  expect((await new Holdfast(temporal).status(world.name)).inventory).toHaveLength(1);
  expect(await new Holdfast(temporal).cancel(world.name)).toBeUndefined();
  const native = await NativeConnection.connect({ address });
  const own = await world.startWorker({ connection: native });
  const holdfast = await Holdfast.connect({ address, taskQueue: world.name });
  expect(await holdfast.outputs(world.name)).toEqual({});
  expect(await diagnose({ address, taskQueue: world.name })).toContainEqual(
    expect.objectContaining({ subject: 'encryption', message: expect.stringContaining(`worker with "${dev.keyId}"`) }),
  );
  await own.stop();
  await Promise.all([holdfast.close(), connection.close(), native.close()]);

  await dev.stop();
  expect(readdirSync(join(state, 'holdfast/dev-servers'))).toEqual([]);
});

test('each database has its own key, kept beside it for the next start, unless one is set', async () => {
  const [state, cwd] = [folderWith({}), folderWith({})];
  const start = (db, env) => startDev(state, ['--simulate', '--db', db], { cwd, env });
  const keyOf = async (dev, env) =>
    /client encrypts with "(.+?)"/.exec((await dev.cli(['doctor'], env).done).stdout)?.[1];

  const [one, two] = await Promise.all([start('one.db'), start('two.db')]);
  const ids = ['one.db.key', 'two.db.key'].map((file) => readKeys(join(cwd, file))[0].id);
  expect(await Promise.all([keyOf(one), keyOf(two)])).toEqual(ids);
  await Promise.all([one.stop(), two.stop()]);

  const env = { HOLDFAST_ENCRYPTION_KEYS: spelled(newKey('given')) };
  const [again, given] = await Promise.all([start('one.db'), start('three.db', env)]);
  expect(await Promise.all([keyOf(again), keyOf(given, env)])).toEqual([ids[0], 'given']);
  expect(existsSync(join(cwd, 'three.db.key'))).toBe(false);
  await Promise.all([again.stop(), given.stop()]);
});

test('workers that start together make one key of their own, unless one is set', async ({ newWorld }) => {
  const world = await newWorld({ worker: false });
  const own = { HOLDFAST_OWN_KEY: join(folderWith({}), 'holdfast.key') };
  const keysOf = async (env) => (await startEntry(await world.spawnWorker(env))).keyIds;

  const given = { ...own, HOLDFAST_ENCRYPTION_KEYS: spelled(newKey('given')) };
  const held = await Promise.all([keysOf(own), keysOf(own), keysOf(given)]);

  const [{ id }] = readKeys(own.HOLDFAST_OWN_KEY);
  expect(held).toEqual([[id], [id], ['given']]);
});
