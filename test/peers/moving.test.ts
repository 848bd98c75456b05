import { copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished } from 'vitest';
import { loadStack } from '../../src/index.js';
import { EC2_SCHEMAS } from '../../src/kinds/ec2/schemas.js';
import { parseYaml } from '../../src/language/yaml.js';
import { folderWith } from '../support/folders.js';
import { stateOf } from '../support/inventory.js';
import { test } from '../support/world.js';
import { SIMULATED, terraformIn } from './terraform.js';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

const AT_ONCE = '-parallelism=100';

const withoutOwnTags = (inventory) =>
  JSON.parse(JSON.stringify(inventory, (key, value) => (key.startsWith('holdfast:') ? undefined : value)));

const idsIn = (inventory) =>
  JSON.stringify(withoutOwnTags(inventory))
    .match(/\b[a-z]+-[0-9a-f]{17}\b/g)
    .sort();

async function succeeds(world, ...args) {
  const { code, stdout, stderr } = await world.cli(args).done;
  expect(code, stdout + stderr).toBe(0);
  return stdout;
}

/** Exports and releases the stack, and has a Terraform with no state take it over. */
async function leave(world) {
  const before = withoutOwnTags(world.sim.inventory());
  const { outputs } = await world.status();
  const text = await succeeds(world, 'export', world.name);
  await succeeds(world, 'release', world.name, '--yes');
  expect(world.sim.inventory()).toEqual(before);

  const terraform = await terraformIn(
    folderWith({ 'main.tf': text, 'override.tf': SIMULATED }),
    world.sim.endpoint,
    onTestFinished,
  );
  await terraform('fmt', '-check', '-diff');
  const shown = await terraform('plan', '-out=plan', AT_ONCE);
  const plan = JSON.parse(await terraform('show', '-json', 'plan'));
  const changed = plan.resource_changes.filter(({ change }) => !change.importing || change.actions[0] !== 'no-op');
  expect(
    changed.map(({ address }) => address),
    shown.replace(/^ {6,}\w.*\n/gm, ''),
  ).toEqual([]);
  expect(shown).toContain(`${plan.resource_changes.length} to import, 0 to add, 0 to change, 0 to destroy`);
  expect(Object.entries(plan.output_changes).map(([name, { after }]) => [name, after])).toEqual(
    Object.entries(outputs),
  );
  await terraform('apply', AT_ONCE, 'plan');
  expect(world.sim.inventory()).toEqual(before);
  return { text, addresses: plan.resource_changes.map(({ address }) => address).sort() };
}

test('what Terraform made moves to Holdfast, is resized there, and moves back, with nothing rebuilt', async ({
  newWorld,
}) => {
  const world = await newWorld();
  const { sim, name } = world;
  const terraform = await terraformIn(here('configuration'), sim.endpoint, onTestFinished);
  const inFolder = (file) => join(terraform.folder, file);
  copyFileSync(here('moving/shop.tf'), inFolder('shop.tf'));
  await terraform('apply', '-auto-approve', AT_ONCE);
  const made = sim.inventory();
  const addresses = (await terraform('state', 'list')).match(/^aws_.*/gm).sort();
  expect(EC2_SCHEMAS.filter(({ type }) => !addresses.some((address) => address.startsWith(`${type}.`)))).toEqual([]);
  const callsBefore = sim.calls.length;

  const stack = world.file(await succeeds(world, 'convert', terraform.folder, '--name', name));
  const imported = await succeeds(world, 'import', stack, '--state', inFolder('terraform.tfstate'), '--yes');
  expect(withoutOwnTags(sim.inventory())).toEqual(made);
  expect(new Set(world.mutations(callsBefore).map(({ action }) => action))).toEqual(new Set(['CreateTags']));
  for (const source of [[stack], [terraform.folder, '--name', name]]) {
    expect(JSON.parse(await succeeds(world, 'plan', ...source, '--json'))).toMatchObject({ changes: [], drift: [] });
  }
  expect(await world.holdfast.outputs(name)).toEqual({ shop: JSON.parse(await terraform('output', '-json', 'shop')) });

  for (const file of readdirSync(terraform.folder)) if (/(?<!provider)\.tf$/.test(file)) rmSync(inFolder(file));
  writeFileSync(inFolder('removed.tf'), imported.slice(imported.indexOf('# ')));
  await terraform('apply', '-auto-approve', AT_ONCE);
  expect(await terraform('state', 'list')).toBe('');
  expect(withoutOwnTags(sim.inventory())).toEqual(made);

  await succeeds(world, 'apply', stack, '--var', 'sizes=[t3.micro, t3.large, t3.micro]', '--yes');
  const resized = made.instances.map((one) =>
    one.tags.Name === 'shop-02' ? { ...one, instanceType: 't3.large' } : one,
  );
  expect(resized).not.toEqual(made.instances);
  expect(stateOf(withoutOwnTags(sim.inventory()))).toEqual(stateOf(withoutOwnTags({ ...made, instances: resized })));
  expect(idsIn(sim.inventory())).toEqual(idsIn(made));

  expect((await leave(world)).addresses).toEqual(addresses);
});

test('what Holdfast made moves to Terraform, whose plan has imports and no changes', async ({ newWorld }) => {
  const world = await newWorld();
  const { value } = parseYaml(readFileSync(here('moving/awkward.yaml'), 'utf8'), 'awkward.yaml');
  await world.converge(loadStack({ ...value, name: world.name }));
  const members = (await world.status()).inventory.map(({ address }) => address);

  const { text, addresses } = await leave(world);

  const parts = ['aws_security_group_rule.everyone_group', 'aws_security_group_rule.everyone_self'];
  expect(addresses).toEqual([...members, ...parts].sort());
  const configuration = text.slice(0, text.indexOf('\nimport {'));
  expect(new Set(configuration.match(/\b[a-z]+-[0-9a-f]{17}\b/g))).toEqual(new Set([value.variables.ami]));
  expect(text).toMatch(/user_data += "echo the secret is swordfish"/);
  expect(text).not.toMatch(/sha256|left out/);
});
