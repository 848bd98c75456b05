// Hosted resources on their way between Terraform and Holdfast, and back from a lost record. On moto.
import { copyFileSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished } from 'vitest';
import { everyRun, exposedIn } from '../support/exposure.js';
import { folderWith } from '../support/folders.js';
import { test } from '../support/world.js';
import { onMoto, succeeded } from './hosted.js';
import { terraformIn } from './terraform.js';

const ESTATE = fileURLToPath(new URL('roots/estate', import.meta.url));

const hostedWorld = onMoto();

const terraformFor = (world, folder) =>
  terraformIn(folder, world.proxy.endpoint, onTestFinished, { pluginDir: world.pluginDir, ...world.moto.aws });

async function succeeds(world, ...args) {
  const result = await world.cli(args).done;
  expect(result.code, result.stdout + result.stderr).toBe(0);
  return result;
}

function changesSince({ proxy }, count) {
  return proxy.calls
    .slice(count)
    .map(({ name }) => name)
    .filter((name) => !/^(Describe|Get|List)/.test(name));
}

async function inMoto(world) {
  const [roles, policies, parameters, groups, ...vpcs] = await world.ask(
    ['iam', 'list_roles'],
    ['iam', 'list_policies', { Scope: 'Local' }],
    ['ssm', 'describe_parameters'],
    ['logs', 'describe_log_groups', {}, 'eu-west-1'],
    ...['us-east-1', 'us-west-2'].map((region) => ['ec2', 'describe_vpcs', {}, region]),
  );
  return [
    ...roles.Roles.map(({ RoleId }) => RoleId),
    ...policies.Policies.map(({ PolicyId }) => PolicyId),
    ...parameters.Parameters.map(({ Name }) => Name),
    ...groups.logGroups.map(({ logGroupName }) => logGroupName),
    ...vpcs.flatMap(({ Vpcs }) => Vpcs.flatMap(({ VpcId, IsDefault }) => (IsDefault ? [] : VpcId))),
  ];
}

/** By address, what Terraform's plan would do besides importing. */
async function plannedBy(terraform) {
  const shown = await terraform('plan', '-out=plan');
  const { resource_changes: changes } = JSON.parse(await terraform('show', '-json', 'plan'));
  const acting = changes.filter(({ change }) => change.actions[0] !== 'no-op');
  return { shown, actions: Object.fromEntries(acting.map(({ address, change }) => [address, change.actions.join()])) };
}

test('a whole state moves to Holdfast with nothing rebuilt and no secret shown, and back to Terraform', async ({
  newWorld,
}) => {
  const world = await hostedWorld(newWorld, { flags: ['--log-level', 'debug'] });
  const { name, holdfast } = world;
  const terraform = await terraformFor(world, ESTATE);
  await terraform('apply', '-auto-approve');
  const outputs = JSON.parse(await terraform('output', '-json'));
  const made = await inMoto(world);
  expect(made).toHaveLength(8);

  // As an older provider wrote it, with no region and without what later schemas have added.
  const state = JSON.parse(readFileSync(join(terraform.folder, 'terraform.tfstate'), 'utf8'));
  const entryOf = (type) => state.resources.find((resource) => resource.type === type).instances[0];
  const password = entryOf('random_password');
  password.schema_version = 0;
  for (const added of ['bcrypt_hash', 'numeric']) delete password.attributes[added];
  const secrets = [password.attributes.result, entryOf('tls_private_key').attributes.private_key_pem.split('\n')[1]];
  const file = world.file(JSON.stringify(state), 'state.json');

  const calls = world.proxy.calls.length;
  const imported = await succeeds(world, 'import', ESTATE, '--name', name, '--state', file, '--yes');
  expect(await holdfast.plan(await world.load(ESTATE))).toMatchObject({ changes: [], drift: [] });
  expect(await holdfast.outputs(name)).toEqual({
    fingerprint: outputs.fingerprint.value,
    suffix: outputs.suffix.value,
  });
  expect(changesSince(world, calls)).toEqual(['CreateTags']);
  const removed = [...imported.stdout.matchAll(/from = (.*)/g)].map(([, address]) => address);
  const blocks = state.resources.map(
    ({ module, type, name: label }) => `${module ? 'module.team.' : ''}${type}.${label}`,
  );
  expect(new Set(removed)).toEqual(new Set(blocks));

  const stateFile = join(folderWith({}), 'terraform.tfstate');
  const exported = await succeeds(world, 'export', name, '--state', stateFile);
  expect(statSync(stateFile).mode & 0o777).toBe(0o600);
  expect((await world.cli(['export', name, '--state', stateFile]).done).code).toBe(2);
  const back = await terraformFor(world, folderWith({ 'main.tf': exported.stdout }));
  copyFileSync(stateFile, join(back.folder, 'terraform.tfstate'));
  await back('fmt', '-check', '-diff');
  const { shown, actions } = await plannedBy(back);
  // The native VPC still has Holdfast's tags, as the stack has not been released.
  expect(actions, exported.stdout + shown).toEqual({ 'aws_vpc.main': 'update' });
  expect(shown).toContain(outputs.fingerprint.value);
  expect(exported.stdout).toMatch(/value += random_password.database.result/);
  const stateless = await succeeds(world, 'export', name, '--json');
  expect(JSON.parse(stateless.stdout).text).toMatch(/value += var.aws_ssm_parameter_password_value/);

  expect(await inMoto(world)).toEqual(made);
  succeeded(await world.destroy());
  expect(await inMoto(world)).toEqual([]);

  const runs = await everyRun(world.temporal);
  world.worker.kill('SIGKILL');
  const texts = [
    ...runs.flatMap((run) => run.texts),
    ...exposedIn([await world.worker.done, imported, exported, stateless]),
  ];
  expect(texts.filter((text) => secrets.some((secret) => text.includes(secret)))).toEqual([]);
});

const role = (name) => `resource "aws_iam_role" "${name}" {
  name = "${name}"
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [] })
}`;
const inlinePolicy = (name, owner) => `resource "aws_iam_role_policy" "${name}" {
  name   = "${name}"
  role   = ${owner}
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "s3:*", Resource = "*" }] })
}`;
const TRUST = JSON.stringify({ Version: '2012-10-17', Statement: [] });

test('hosted blocks are imported by ID, audited, recovered as far as is sound, and released for Terraform to import', async ({
  newWorld,
}) => {
  const world = await hostedWorld(newWorld, { profile: { consistencyMs: 3000 } });
  const { name, holdfast } = world;
  const newRole = (RoleName) => ['iam', 'create_role', { RoleName, AssumeRolePolicyDocument: TRUST }];
  await world.ask(newRole('old'), newRole('theirs'));
  const main = `provider "aws" {\ndefault_tags { tags = { Team = "a $\${b}" } }\n}
    ${role('app')}\n${role('old')}\n${inlinePolicy('own', 'aws_iam_role.app.id')}\n${inlinePolicy('guest', '"theirs"')}
    resource "random_pet" "name" {}
    resource "aws_secretsmanager_secret" "key" {
      region                  = "eu-west-1"
      name                    = "key"
      description             = random_pet.name.id
      recovery_window_in_days = 0
    }
    resource "aws_iam_role_policy_attachment" "app" {
      role       = aws_iam_role.app.name
      policy_arn = aws_iam_policy.app.arn
    }
    resource "aws_iam_policy" "app" {
      name   = "app"
      policy = aws_iam_role_policy.own.policy
    }`;
  const stack = await world.configuration(`${main}\nimport {\nto = aws_iam_role.old\nid = "old"\n}`);
  await world.settle(stack);
  expect(world.proxy.callsTo(/^CreateRole$/)).toHaveLength(1);

  await world.ask(['iam', 'delete_role_policy', { RoleName: 'app', PolicyName: 'own' }]);
  expect((await holdfast.audit('us-east-1')).stacks).toMatchObject([
    {
      gone: [{ address: 'aws_iam_role_policy.own' }],
      hosted: expect.arrayContaining(['aws_iam_role.app']),
      unchecked: [{ address: 'random_pet.name' }],
    },
  ]);
  await world.converge(stack);

  // Another Temporal has never heard of the stack.
  const other = await hostedWorld(newWorld, { name });
  await expect(
    other.holdfast.survey(stack, { operation: 'import', ids: { 'aws_iam_role.app': 'app' } }),
  ).rejects.toThrow(`of the stack ${name}`);
  const { taken, left, warnings } = await other.holdfast.survey(stack, { operation: 'recover' });
  expect(taken.map(({ address }) => address).sort()).toEqual([
    'aws_iam_policy.app',
    'aws_iam_role.app',
    'aws_iam_role_policy.own',
    'aws_iam_role_policy_attachment.app',
    'aws_secretsmanager_secret.key',
  ]);
  expect(left.map(({ address }) => address).sort()).toEqual(['aws_iam_role.old', 'aws_iam_role_policy.guest']);
  expect(warnings).toContainEqual(expect.stringContaining('random_pet.name was known only to the record, and is lost'));
  const recovery = await other.holdfast.recover(stack);
  succeeded(await recovery.result());
  const folder = folderWith({ 'main.tf': main });
  const pairs = ['aws_iam_role.old=old', 'aws_iam_role_policy.guest=theirs:guest'];
  await succeeds(other, 'import', folder, ...pairs, '--name', name, '--region', 'us-east-1', '--yes');
  const { changes } = await other.holdfast.plan(stack);
  expect(changes.map(({ address, action }) => `${action} ${address}`)).toEqual([
    'create random_pet.name',
    'update aws_secretsmanager_secret.key',
  ]);

  const { text, notices } = await holdfast.export(name);
  expect(notices).toContainEqual(expect.stringMatching(/^random_pet.name: Terraform cannot import it/));
  const calls = world.proxy.calls.length;
  expect(succeeded(await (await holdfast.release(name)).result()).warnings).toEqual([]);
  expect(changesSince(world, calls).sort()).toEqual(['UntagPolicy', 'UntagResource', 'UntagRole']);
  const { shown, actions } = await plannedBy(await terraformFor(world, folderWith({ 'main.tf': text })));
  expect(actions, text + shown).toEqual({ 'random_pet.name': 'create' });
  expect(shown).toContain('7 to import');
});
