// A world whose worker hosts Terraform's providers, on moto.
import { dirname } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, onTestFinished } from 'vitest';
import { Holdfast, loadTerraform } from '../../src/index.js';
import { cacheFolder } from '../../src/kinds/hosted/plugin/installed.js';
import { startFaultProxy } from '../support/fault-proxy.js';
import { folderWith } from '../support/folders.js';
import { newKey, spelled } from '../support/operating.js';
import { installProviders, PROVIDERS } from '../support/providers.js';
import { startMoto } from './moto-server.js';

const INSTALL_MS = 600_000;

/** Gives each test of a file an empty moto. It returns the function that makes a test's world. */
export function onMoto() {
  let [moto, pluginDir] = [null, ''];
  beforeAll(async () => {
    [moto, pluginDir] = [await startMoto(), await installProviders()];
  }, INSTALL_MS);
  beforeEach(() => moto.reset());
  afterAll(() => moto?.stop());
  return (newWorld, settings) => hostedWorld(newWorld, moto, pluginDir, settings);
}

/** It has a Temporal of its own, a key, and a worker in a process that can be killed. */
async function hostedWorld(newWorld, moto, pluginDir, { flags = [], ...settings } = {}) {
  const world = await newWorld({ server: {}, worker: false, ...settings });
  const proxy = await startFaultProxy(moto.aws.endpoint);
  onTestFinished(proxy.close);
  const key = newKey('k1');
  const env = {
    HOLDFAST_ENCRYPTION_KEYS: spelled(key),
    HOLDFAST_PLUGIN_DIR: pluginDir,
    XDG_CACHE_HOME: dirname(cacheFolder()),
  };
  const { address } = world.temporal.connection.options;
  const holdfast = await Holdfast.connect({ address, taskQueue: world.name, keys: [key] });
  onTestFinished(() => holdfast.close());

  const hosted = {
    ...world,
    moto,
    proxy,
    holdfast,
    pluginDir,
    cli: (args) => world.cli(args, env),
    load: (folder, options) => loadTerraform(folder, { name: world.name, region: 'us-east-1', pluginDir, ...options }),
    configuration: (main, options) => hosted.load(folderWith({ 'main.tf': main }), options),
    apply: async (stack, options) => (await holdfast.apply(stack, options)).result(),
    destroy: async (options) => (await holdfast.destroy(world.name, options)).result(),
    status: () => holdfast.status(world.name),
    converge: async (stack) => succeeded(await hosted.apply(stack)),
    /** Applies, and expects a second plan to be empty. */
    async settle(stack) {
      const account = await hosted.converge(stack);
      expect((await holdfast.plan(stack)).changes).toEqual([]);
      return account;
    },
    async startWorker(more = []) {
      // Some of S3's calls put the account before the host's name, and only a proxy leads those to loopback.
      const reach = { AWS_ENDPOINT_URL: proxy.endpoint, HTTP_PROXY: proxy.endpoint, NO_PROXY: '' };
      const allowed = ['--allow-provider', PROVIDERS.join()];
      hosted.worker = await world.spawnWorker({ ...env, ...reach }, [...allowed, ...flags, ...more]);
    },
    ask: moto.ask,
  };
  await hosted.startWorker();
  return hosted;
}

export function succeeded(account) {
  expect(account.outcome, JSON.stringify({ ...account, outputs: undefined }, null, 1)).toBe('succeeded');
  return account;
}
