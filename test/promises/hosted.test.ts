// Blocks that Terraform's providers serve, beside native ones on the simulator. test/peers has those of AWS's types.
import { once } from 'node:events';
import { mkdirSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname } from 'node:path';
import { text } from 'node:stream/consumers';
import { beforeAll, expect, inject, onTestFinished, vi } from 'vitest';
import { Holdfast } from '../../src/index.js';
import { cacheFolder, installedVersions } from '../../src/kinds/hosted/plugin/installed.js';
import { installPeer } from '../peers/install.js';
import { folderWith } from '../support/folders.js';
import { newKey } from '../support/operating.js';
import { installProviders, PROVIDERS } from '../support/providers.js';
import { ENCRYPTED_NAMESPACE } from '../support/temporal.js';
import { configuration, disk } from '../support/terraform.js';
import { test } from '../support/world.js';

const KEY = newKey('k1');

let pluginDir = '';
beforeAll(async () => {
  pluginDir = await installProviders();
}, 600_000);

/** Its client has no provider, as one need not. */
async function hosting(newWorld, providers = {}) {
  const namespace = ENCRYPTED_NAMESPACE;
  const world = await newWorld({ worker: false, namespace });
  await world.startWorker({ keys: [KEY], providers: { pluginDir, allowed: PROVIDERS, ...providers } });
  const client = await Holdfast.connect({
    address: inject('temporalAddress'),
    namespace,
    taskQueue: world.name,
    keys: [KEY],
  });
  onTestFinished(() => client.close());
  const apply = async (main, files) => (await client.apply(await configuration(world, main, files))).result();
  return {
    ...world,
    client,
    apply,
    plan: async (main, files) => client.plan(await configuration(world, main, files)),
    async converge(main, files) {
      const account = await apply(main, files);
      expect(account.outcome, JSON.stringify(account)).toBe('succeeded');
      return account;
    },
    volumes: () => world.sim.inventory().volumes,
  };
}

const block = (header, ...lines) => `${header} {\n${lines.join('\n')}\n}\n`;
const pet = (...lines) => block('resource "random_pet" "a"', ...lines);
const NAMED = disk('a', 'tags = { Name = random_pet.a.id }');

test('a hosted value reaches a native block, stays, and is put back with it after a failure', async ({ newWorld }) => {
  const world = await hosting(newWorld);
  await world.converge(pet() + NAMED);
  const [{ tags }] = world.volumes();
  expect(tags.Name).toMatch(/^\w+-\w+$/);
  expect((await world.plan(pet() + NAMED)).changes).toEqual([]);

  const renamed = pet('length = 3') + NAMED;
  const failing = disk('b', 'depends_on = [aws_ebs_volume.a]');
  world.sim.inject({ kind: 'refuse', action: 'CreateVolume', code: 'InvalidParameterValue' });
  expect((await world.apply(renamed + failing)).outcome).toBe('failed');
  expect(world.volumes()).toMatchObject([{ tags }]);
  expect((await world.plan(pet() + NAMED)).changes).toEqual([]);

  await world.converge(renamed);
  expect(world.volumes()).toMatchObject([{ tags: { Name: expect.stringMatching(/^\w+-\w+-\w+$/) } }]);
});

test.for([
  [{ allowed: ['tls'] }, 'start it with --allow-provider random'],
  [{ pluginDir: '/nonexistent' }, 'run "holdfast get"'],
])('a worker with %j refuses before anything is made', async ([providers, remedy], { newWorld }) => {
  const world = await hosting(newWorld, providers);
  await expect(world.apply(pet() + disk('first'))).rejects.toThrow(remedy);
  expect(world.mutations()).toEqual([]);
});

test('a check whose provider is not allowed only warns', async ({ newWorld }) => {
  const world = await hosting(newWorld);
  const assertion = block('assert', 'condition = data.http.up.status_code == 200', 'error_message = "down"');
  const main = disk('a') + block('check "up"', block('data "http" "up"', 'url = "http://127.0.0.1:1"'), assertion);
  expect((await world.plan(main)).warnings).toEqual([expect.stringContaining('--allow-provider http')]);
  await world.converge(main);
});

test('the lock file picks the version, an upgrade keeps what there is, and a downgrade is refused', async ({
  newWorld,
}) => {
  const [{ program }] = installedVersions(pluginDir, 'hashicorp/random');
  const own = folderWith({});
  for (const version of ['3.0.0', '4.0.0']) {
    const link = program.replace(pluginDir, own).replace(/\/\d+\.\d+\.\d+\//, `/${version}/`);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(program, link);
  }
  const locked = (version) => ({
    '.terraform.lock.hcl': block('provider "registry.terraform.io/hashicorp/random"', `version = "${version}"`),
  });
  const world = await hosting(newWorld, { pluginDir: own });
  expect((await world.plan(pet(), locked('3.0.0'))).changes).toMatchObject([{ hosted: { version: '3.0.0' } }]);
  await world.converge(pet() + NAMED, locked('3.0.0'));
  const before = world.volumes();
  await world.converge(pet() + NAMED + disk('b'), locked('4.0.0'));
  expect(world.volumes()[0]).toEqual(before[0]);
  await expect(world.plan(pet() + NAMED, locked('3.0.0'))).rejects.toThrow('cannot go back to 3.0.0');
});

test("a provider's function is called in the plan, during the apply and for an output", async ({ newWorld }) => {
  const world = await hosting(newWorld);
  const parsed = (time) => `provider::time::rfc3339_parse(${time})`;
  const main = [
    block('resource "time_offset" "a"', 'base_rfc3339 = "2031-01-01T00:00:00Z"', 'offset_years = 1'),
    disk(
      'a',
      `count = ${parsed('"2030-02-01T00:00:00Z"')}.month\ntags = { Year = ${parsed('time_offset.a.rfc3339')}.year }`,
    ),
    block('output "day"', `value = ${parsed('time_offset.a.rfc3339')}.weekday_name`),
  ].join('');
  expect((await world.converge(main)).outputs).toEqual({ day: 'Thursday' });
  expect(world.volumes()).toMatchObject([{ tags: { Year: '2032' } }, { tags: { Year: '2032' } }]);
  expect((await world.client.status(world.name)).outputs).toEqual({ day: 'Thursday' });
  expect((await world.plan(main)).changes).toEqual([]);

  await expect(world.plan(disk('a', `count = ${parsed('"noon"')}.month`))).rejects.toThrow('not a valid RFC3339');
  await expect(world.plan(disk('a', 'count = provider::time::rfc3339_pars("")'))).rejects.toThrow('did you mean');
});

test('an ephemeral value reaches only a write-only argument', async ({ newWorld }) => {
  const world = await hosting(newWorld);
  const secret = block('ephemeral "random_password" "a"', 'length = 12');
  const use = 'tags = { Name = ephemeral.random_password.a.result }';
  await expect(world.plan(secret + disk('a', use))).rejects.toThrow('cannot take an ephemeral value');
  const output = block('output "a"', 'value = ephemeral.random_password.a.result', 'sensitive = true');
  await expect(world.plan(secret + disk('a') + output)).rejects.toThrow('cannot be ephemeral');
});

test('a provider of protocol 6 is served, and reaches its service as the worker is told to', async ({ newWorld }) => {
  const things = new Map();
  const service = createServer(async (request, response) => {
    const body = await text(request);
    if (request.method === 'DELETE') things.delete('a');
    else if (request.method !== 'GET') things.set('a', body);
    response.writeHead(things.has('a') || request.method === 'DELETE' ? 200 : 404).end(things.get('a'));
  });
  await once(service.listen(0, '127.0.0.1'), 'listening');
  vi.stubEnv('REST_API_URI', `http://127.0.0.1:${service.address().port}`);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    service.close().closeAllConnections();
  });
  const prefix = await installPeer('restapi', ['terraform-provider-restapi=3.0.0'], 'plugins');
  const world = await hosting(newWorld, { pluginDir: `${prefix}/plugins`, allowed: ['restapi'] });
  const main = (size) =>
    block('provider "restapi"', 'uri = "http://127.0.0.1:1"') +
    block('resource "restapi_object" "a"', 'path = "/things"', `data = jsonencode({ id = "a", size = ${size} })`);

  await world.converge(main(1));
  expect((await world.plan(main(1))).changes).toEqual([]);
  await world.converge(main(2));
  expect([...things.values()].map((thing) => JSON.parse(thing))).toEqual([{ id: 'a', size: 2 }]);
  await (await world.client.destroy(world.name)).result();
  expect(things.size).toBe(0);
});

test('terraform_data needs no provider', async ({ newWorld }) => {
  const world = await hosting(newWorld, { allowed: [], pluginDir: '/nonexistent' });
  const main = (version) =>
    block('resource "terraform_data" "a"', `input = { version = ${version} }`) +
    disk(
      'a',
      'tags = { Version = terraform_data.a.output.version }\nlifecycle { replace_triggered_by = [terraform_data.a] }',
    );
  await world.converge(main(1));
  const [first] = world.volumes();
  await world.converge(main(2));
  expect(world.volumes()).toMatchObject([{ id: expect.not.stringMatching(first.id), tags: { Version: '2' } }]);
});

test('validate has the provider check a block, and says where the fault is', async ({ newWorld }) => {
  const world = await newWorld({ worker: false });
  const validate = (main, ...flags) =>
    world.cli(['validate', folderWith({ 'main.tf': main }), '--name', 'a', '--region', 'us-east-1', ...flags], {
      XDG_CACHE_HOME: dirname(cacheFolder()),
    }).done;
  const key = (algorithm) => block('resource "tls_private_key" "a"', `algorithm = "${algorithm}"`);
  expect(await validate(key('RSA'), '--plugin-dir', pluginDir)).toMatchObject({ code: 0 });
  const whole = block(
    'resource "tls_cert_request" "a"',
    'private_key_pem = tls_private_key.a.private_key_pem',
    'subject { common_name = "a" }',
  );
  const read = 'locals { subject = tls_cert_request.a.subject[0].country }';
  expect(await validate(key('RSA') + whole + read, '--plugin-dir', pluginDir)).toMatchObject({ code: 0 });
  expect(await validate(key('RSB'), '--plugin-dir', pluginDir)).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/main\.tf:2: tls_private_key\.a\.algorithm: .*must be one of/),
  });
  expect(await validate(key('RSA'), '--plugin-dir', '/nonexistent')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('holdfast get'),
  });
});
