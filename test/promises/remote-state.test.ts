// `terraform_remote_state` reads a team's other states. Each secret here has "hush" in it.
import { expect, onTestFinished } from 'vitest';
import { Holdfast } from '../../src/index.js';
import { everyRun, exposedIn } from '../support/exposure.js';
import { folderWith } from '../support/folders.js';
import { newKey } from '../support/operating.js';
import { stateWith, worldWithS3 } from '../support/states.js';
import { configuration, disk } from '../support/terraform.js';
import { test } from '../support/world.js';

const OUTPUTS = {
  team: { value: 'red', type: 'string' },
  names: { value: ['b', 'a'], type: ['set', 'string'] },
  sizes: { value: { list: [1, 2] }, type: ['object', { list: ['list', 'number'] }] },
};
const NETWORK = stateWith({ 'aws_vpc.main': 'vpc-1' }, OUTPUTS);
const SECRET = stateWith({}, { ...OUTPUTS, password: { value: 'hush-output', type: 'string', sensitive: true } });

const remote = (backend, config, lines = '') =>
  `data "terraform_remote_state" "net" {\nbackend = "${backend}"\nconfig = ${config}\n${lines}\n}\n` +
  'locals { net = data.terraform_remote_state.net.outputs }\n';
const inS3 = (key, lines) => remote('s3', `{ bucket = "states", key = "${key}" }`, lines);
const inFile = (lines) => remote('local', '{ path = "${path.module}/net.tfstate" }', lines);
const tagged = (value) => disk('a', `tags = { Read = ${value} }`);
const tagsRead = ({ sim }) => sim.inventory().volumes.flatMap(({ tags }) => tags.Read ?? []);
const secretsIn = (texts) => texts.filter((text) => text.includes('hush'));

test('outputs come from S3 with their types, a workspace and defaults', async ({ newWorld }) => {
  const objects = { 'states/env:/prod/net': NETWORK };
  const world = await worldWithS3(newWorld, objects);
  const config = `{ bucket = "states", key = "net", secret_key = var.key, endpoints = { s3 = "${world.sim.endpoint}" } }`;
  const main =
    remote('s3', config, 'workspace = terraform.workspace\ndefaults = { team = "none", tier = "web" }') +
    'variable "key" { default = "hush" }\noutput "same" { value = local.net.sizes.list == tolist([1, 2]) }\n' +
    disk('a', 'for_each = local.net.names\ntags = { Read = "${local.net.team}-${local.net.tier}-${each.key}" }');
  const stack = await configuration(world, main, {}, { workspace: 'prod' });
  expect(JSON.stringify(stack.submission)).not.toMatch(/hush|127\.0\.0\.1/);

  expect((await world.converge(stack)).outputs).toEqual({ same: true });
  expect(tagsRead(world).sort()).toEqual(['red-web-a', 'red-web-b']);
  expect((await world.holdfast.plan(stack)).changes).toEqual([]);

  const approval = await world.holdfast.plan(stack);
  objects['states/env:/prod/net'] = NETWORK.replace('"red"', '"blue"');
  await world.apply(stack, { approval });
  expect(tagsRead(world).sort()).toEqual(['red-web-a', 'red-web-b']);
  await world.converge(stack);
  expect(tagsRead(world).sort()).toEqual(['blue-web-a', 'blue-web-b']);
});

test('of a local state only the outputs are submitted, also for a lookup that waits', async ({ newWorld }) => {
  const world = await newWorld();
  const main = inFile('depends_on = [aws_ebs_volume.first]') + disk('first') + tagged('local.net.team');
  const stack = await configuration(world, main, { 'net.tfstate': NETWORK });
  expect(JSON.stringify(stack.submission)).not.toMatch(/hush|vpc-1/);
  await world.converge(stack);
  expect(tagsRead(world)).toEqual(['red']);
});

test('a stack file reads a state too', async ({ newWorld }) => {
  const world = await worldWithS3(newWorld, { 'states/net': NETWORK });
  const data = { 'terraform_remote_state.net': { backend: 's3', config: { bucket: 'states', key: 'net' } } };
  const tags = { Read: '${data.terraform_remote_state.net.outputs.team}' };
  await world.converge(
    world.stack({ 'aws_ebs_volume.a': { availability_zone: 'us-east-1a', size: 1, tags } }, { data }),
  );
  expect(tagsRead(world)).toEqual(['red']);
});

test('a state that cannot be had is named, and nothing is made', async ({ newWorld }) => {
  const objects = { 'states/denied': { status: 403, code: 'AccessDenied' }, 'states/odd': '{"hush' };
  const world = await worldWithS3(newWorld, objects);
  const cases = [
    [inS3('none'), 'no state at s3://states/none'],
    [inS3('denied'), 'AccessDenied: the state s3://states/denied cannot be read: the worker needs s3:GetObject'],
    [inS3('odd'), 's3://states/odd is damaged'],
    [inFile(), 'net.tfstate": no such file'],
    [remote('s3', '{ bucket = "a/b", key = "net" }'), 'not the name of a bucket'],
    [remote('s3', '{ bucket = "states", key = "net", region = "Ohio" }'), 'its region is not'],
  ];
  for (const [lookup, said] of cases) {
    const stack = await configuration(world, lookup + tagged('local.net.team'));
    await expect(world.holdfast.plan(stack)).rejects.toThrow(said);
  }
  expect(world.mutations()).toEqual([]);
});

test.for([
  [`${remote('s3', 'local.access')}locals { access = { bucket = "b", key = "k", token = "hush" } }\n`, "worker's own"],
  [remote('s3', 'merge({ key = aws_ebs_volume.a.id }, { https_proxy = "x" })'), "worker's own"],
  [remote('s3', '{ key = "k" }'), 'needs a bucket and a key'],
  [remote('consul', '{ path = "k" }'), 'one of s3, local'],
])('what cannot be read is refused offline: %#', async ([lookup, said]) => {
  await expect(configuration({ name: 'lab' }, lookup + disk('a'))).rejects.toThrow(said);
});

test('a sensitive output is in no plan, account or history in clear', async ({ newWorld }) => {
  const keys = [newKey('k1')];
  const world = await worldWithS3(newWorld, { 'states/net': SECRET }, { keys, server: {} });
  const { address } = world.temporal.connection.options;
  const client = await Holdfast.connect({ address, taskQueue: world.name, keys });
  onTestFinished(() => client.close());
  const shown = [];
  const waiting = inS3('net', 'depends_on = [aws_ebs_volume.first]') + disk('first');
  for (const [at, lookup] of [inS3('net'), inFile(), waiting].entries()) {
    const main = `${lookup}${tagged(`"\${local.net.password}-${at}"`)}output "team" { value = local.net.team }`;
    const stack = await configuration(world, main, { 'net.tfstate': SECRET });
    const approval = await client.plan(stack);
    const account = await (await client.apply(stack, { approval })).result();
    expect(tagsRead(world)).toEqual([`hush-output-${at}`]);
    expect(account.outputs).toEqual({ team: 'red' });
    shown.push(approval, account, await client.status(world.name));
  }
  expect(secretsIn(exposedIn(shown))).toEqual([]);
  expect(secretsIn((await everyRun(world.temporal)).flatMap(({ texts }) => texts))).toEqual([]);
});

test('with no key, a state with a sensitive output is refused before it is stored', async ({ newWorld }) => {
  const world = await worldWithS3(newWorld, { 'states/net': SECRET }, { server: {} });
  for (const lookup of [inS3('net'), inFile()]) {
    const stack = await configuration(world, lookup + tagged('local.net.password'), { 'net.tfstate': SECRET });
    await expect(world.holdfast.plan(stack)).rejects.toThrow('holdfast keygen');
  }
  expect(secretsIn((await everyRun(world.temporal)).flatMap(({ texts }) => texts))).toEqual([]);
});

test('terraform.workspace comes from the flag, then holdfast.yaml, then the variable', async ({ newWorld }) => {
  const world = await newWorld();
  const [main, settings] = [tagged('terraform.workspace'), { 'holdfast.yaml': 'workspace: file' }];
  const environment = { TF_WORKSPACE: 'variable' };
  const folder = folderWith({ 'main.tf': main, ...settings });
  const args = ['apply', folder, '--yes', '--name', world.name, '--region', 'us-east-1', '--workspace', 'flag'];
  await world.cli(args, environment).done;
  expect(tagsRead(world)).toEqual(['flag']);

  for (const [workspace, files] of Object.entries({
    file: settings,
    variable: { '.terraform/environment': 'chosen' },
  })) {
    await world.converge(await configuration(world, main, files, { environment }));
    expect(tagsRead(world)).toEqual([workspace]);
  }
});
