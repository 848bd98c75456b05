// What Terraform has already applied is not made a second time.
import { join } from 'node:path';
import { CreateVolumeCommand } from '@aws-sdk/client-ec2';
import { expect } from 'vitest';
import { folderWith } from '../support/folders.js';
import { stateWith, worldWithS3 } from '../support/states.js';
import { configuration, disk } from '../support/terraform.js';
import { test } from '../support/world.js';

const HELD = stateWith({ 'aws_ebs_volume.a': 'vol-0123456789abcdef0' });
const backend = (type, settings = '') => `terraform {\nbackend "${type}" {\n${settings}\n}\n}\n${disk('a')}`;
const s3 = (key, more = '') => backend('s3', `bucket = "states"\nkey = "${key}"\n${more}`);
const initialised = (config, type = 's3') => ({
  '.terraform/terraform.tfstate': JSON.stringify({ version: 3, backend: { type, config } }),
});
const newVolume = async ({ ec2 }) =>
  (await ec2.send(new CreateVolumeCommand({ AvailabilityZone: 'us-east-1a', Size: 1 }))).VolumeId;

/** Gives the refusal, or undefined where the plan would make something. */
async function refusalOf(world, ...source) {
  const stack = await configuration(world, ...source);
  expect(JSON.stringify(stack.submission)).not.toMatch(/hush|127\.0\.0\.1/);
  return world.holdfast.plan(stack).then(
    ({ changes }) => void expect(changes).not.toEqual([]),
    ({ message }) => message,
  );
}

test('an apply beside a local state is refused, and the import that it names works', async ({ newWorld }) => {
  const world = await newWorld();
  const state = stateWith({ 'aws_ebs_volume.a': await newVolume(world) });
  const folder = folderWith({ 'main.tf': disk('a') + disk('b'), 'terraform.tfstate': state });
  const run = (...args) => world.cli([...args, folder, '--name', world.name, '--region', 'us-east-1']).done;

  const [refused, checked] = await Promise.all([run('apply', '--yes'), run('validate')]);
  expect(world.sim.inventory().volumes).toHaveLength(1);
  expect([refused.code > 0, checked.code]).toEqual([true, 0]);
  const [, command] = /holdfast (import .*)/.exec(refused.stdout + refused.stderr);
  expect(command).toContain(`import ${folder} --state ${join(folder, 'terraform.tfstate')}`);

  expect((await world.cli([...command.split(' '), '--yes']).done).code).toBe(0);
  expect((await run('apply', '--yes')).code).toBe(0);
  expect(world.sim.inventory().volumes).toHaveLength(2);
});

test('an apply beside a state in S3 makes nothing, unless it is to start anew', async ({ newWorld }) => {
  const world = await worldWithS3(newWorld, { 'states/lab': HELD });
  const main = s3('lab', 'region = "eu-west-1"\naccess_key = "hush"\nsecret_key = "hush"');
  const { failure } = await world.apply(await configuration(world, main));
  expect(world.mutations()).toEqual([]);
  expect(failure.message).toMatch(
    /s3:\/\/states\/lab holds 1 resource .*terraform state pull.*holdfast import .*--new/s,
  );
  expect(world.reads).toEqual([{ path: 'states/lab', signer: 'simulated eu-west-1' }]);

  await world.converge(await configuration(world, main, {}, { startNew: true }));
  await world.converge(await configuration(world, main + disk('b')));
  expect(world.sim.inventory().volumes).toHaveLength(2);
  expect(world.reads).toHaveLength(1);
});

test('the state is found wherever Terraform keeps it', async ({ newWorld }) => {
  const objects = { 'states/lab': HELD, 'states/env:/prod/app': HELD, 'states/teams/prod/app': HELD };
  const world = await worldWithS3(newWorld, { ...objects, 'states/busy': [{ status: 503, code: 'SlowDown' }, HELD] });
  const inProd = { environment: { TF_WORKSPACE: 'prod' } };
  const json = JSON.stringify({ terraform: { backend: { s3: { bucket: 'states', key: 'lab' } } } });
  const old = JSON.stringify({ version: 3, modules: [{ path: ['root'], resources: { 'aws_eip.a.0': {} } }] });
  const cases = [
    ['prod/terraform.tfstate', disk('a'), { 'terraform.tfstate.d/prod/terraform.tfstate': HELD }, inProd],
    ['var/x.tfstate', backend('local', 'path = "var/x.tfstate"'), { 'var/x.tfstate': `\ufeff${HELD}` }],
    ['(aws_eip.a[0])', disk('a'), { 'terraform.tfstate': old }],
    ['lab/terraform.tfstate', s3('none'), { 'terraform.tfstate': HELD }],
    ['states/lab', disk('a'), { 'backend.tf.json': json }],
    ['states/lab', s3('none'), { 'override.tf.json': json }],
    ['states/lab', backend('s3'), initialised({ bucket: 'states', key: 'lab', region: null, secret_key: 'hush' })],
    ['states/lab', disk('a'), initialised({ bucket: 'states', key: 'lab' })],
    ['states/lab', s3('lab'), initialised({ bucket: 'states', key: 'none' })],
    ['states/busy', s3('busy')],
    ['TF_WORKSPACE=prod terraform state pull', s3('app'), { '.terraform/environment': 'prod' }],
    ['states/teams/prod/app', s3('app', 'workspace_key_prefix = "teams"'), { 'holdfast.yaml': 'workspace: prod' }],
  ];
  for (const [said, ...source] of cases) {
    const refusal = await refusalOf(world, ...source);
    expect(refusal, said).toContain('has already applied this configuration:');
    expect(refusal).toContain(said);
  }
});

test('a state that holds nothing, or is that of another workspace, is no obstacle', async ({ newWorld }) => {
  const empty = stateWith({ 'data.aws_ami.linux': 'ami-1' });
  const objects = { 'states/empty': empty, 'states/lab': HELD, 'states/gone': { status: 404, code: 'NoSuchBucket' } };
  const world = await worldWithS3(newWorld, objects);
  const cases = [
    [disk('a'), { 'terraform.tfstate': empty }],
    [s3('empty'), { 'terraform.tfstate': '' }],
    [s3('none')],
    [s3('gone')],
    [s3('lab'), {}, { workspace: 'new' }],
  ];
  for (const source of cases) expect(await refusalOf(world, ...source)).toBeUndefined();
});

test('a state that cannot be read is taken to hold resources', async ({ newWorld }) => {
  const objects = { 'states/denied': { status: 403, code: 'AccessDenied' }, 'states/odd': 'hush' };
  const world = await worldWithS3(newWorld, objects, { aws: { allowedRegions: ['us-east-1'] } });
  const cases = [
    ['consul backends', backend('consul', 'access_token = "hush"')],
    ['a cloud block', `terraform {\ncloud {\ntoken = "hush"\n}\n}\n${disk('a')}`],
    ['lacks a bucket or a key', backend('s3')],
    ['AccessDenied', s3('denied')],
    ['damaged, encrypted', s3('odd')],
    ['damaged, encrypted', disk('a'), { 'terraform.tfstate': '{"version": 4, hush' }],
    ['may not act in the region eu-west-1', s3('far', 'region = "eu-west-1"')],
    ['an endpoint of its own', s3('none', `endpoints = { s3 = "${world.sim.endpoint}" }`)],
  ];
  for (const [said, ...source] of cases) {
    const refusal = await refusalOf(world, ...source);
    expect(refusal, said).toMatch(/cannot tell .*terraform state pull.*holdfast import.*--new/s);
    expect(refusal).toContain(said);
    expect(refusal).not.toContain('hush');
  }
  expect(world.reads.map(({ path }) => path)).not.toContain('states/far');
  // The simulator has no S3.
  expect(await refusalOf(await newWorld(), s3('lab'))).toContain('cannot tell');
});

test('what import blocks take over is not refused', async ({ newWorld }) => {
  const world = await newWorld();
  const id = await newVolume(world);
  const importing = `import {\nto = aws_ebs_volume.a\nid = "${id}"\n}\n`;
  const main = importing + disk('a') + disk('b');
  const both = stateWith({ 'aws_ebs_volume.a': id, 'aws_ebs_volume.b': 'vol-1' });
  expect(await refusalOf(world, main, { 'terraform.tfstate': both })).toContain('1 resource (aws_ebs_volume.b)');
  // Whatever an unreadable state holds, a plan that makes nothing doubles nothing.
  await world.holdfast.plan(await configuration(world, importing + backend('consul')));

  await world.converge(
    await configuration(world, main, { 'terraform.tfstate': stateWith({ 'aws_ebs_volume.a': id }) }),
  );
  expect(world.sim.inventory().volumes).toHaveLength(2);
});
