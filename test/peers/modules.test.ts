import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { mapValues, omit } from 'es-toolkit';
import { expect, onTestFinished } from 'vitest';
import { loadTerraform } from '../../src/index.js';
import type { Json } from '../../src/model/json.js';
import { folderWith } from '../support/folders.js';
import { test } from '../support/world.js';
import { byAddress, type Members, membersIn, unordered } from './by-address.js';
import { terraformIn } from './terraform.js';

const ROOTS = fileURLToPath(new URL('roots', import.meta.url));

const FETCHED = process.env.TERRAFORM_AWS_MODULES;

const AT_ONCE = '-parallelism=100';

function rootModule(name: string): string {
  const folder = folderWith({ 'provider.tf': readFileSync(join(ROOTS, 'provider.tf'), 'utf8') });
  cpSync(join(ROOTS, name), folder, { recursive: true });
  return folder;
}

/** As docs/kinds.md says, a whole resource has no `timeouts`. */
function withoutKnownDifferences(outputs: Json): Json {
  return JSON.parse(JSON.stringify(outputs), (_key, part) => (part?.tags_all ? omit(part, ['timeouts']) : part));
}

function outcomeOf(sim, members: Members, outputs: unknown) {
  const inventory = sim.inventory();
  const publicIps = inventory.addresses.map(({ id, publicIp }) => [`address of ${byAddress(id, members)}`, publicIp]);
  // Holdfast's inventory has an ID of its own for an association.
  const associations = inventory.routeTableAssociations.map(({ id, subnetId }) => [
    `association of ${byAddress(subnetId, members)}`,
    id,
  ]);
  const names = { ...members, ...Object.fromEntries([...publicIps, ...associations]) };
  return {
    addresses: Object.keys(members).sort(),
    ec2: unordered(byAddress(inventory, names)),
    outputs: withoutKnownDifferences(byAddress(outputs, names)),
  };
}

/** Each tool has a simulator of its own. In the end Holdfast takes over Terraform's too, and destroys both. */
async function expectSameAsTerraform(newWorld, root: string): Promise<void> {
  const [ours, theirs] = await Promise.all([newWorld(), newWorld()]);
  const terraform = await terraformIn(root, theirs.sim.endpoint, onTestFinished);
  const { folder } = terraform;
  const state = join(folder, 'terraform.tfstate');

  async function applyWithTerraform() {
    await terraform('apply', '-auto-approve', AT_ONCE);
    const text = readFileSync(state, 'utf8');
    const outputs: Record<string, { value: unknown }> = JSON.parse(text).outputs;
    return outcomeOf(
      theirs.sim,
      membersIn(text),
      mapValues(outputs, ({ value }) => value),
    );
  }

  async function outcomeIn(world) {
    const stack = await loadTerraform(folder, { name: world.name });
    expect.soft(await world.holdfast.plan(stack)).toMatchObject({ changes: [], drift: [] });
    const { inventory, outputs } = await world.status();
    return outcomeOf(world.sim, Object.fromEntries(inventory.map(({ address, id }) => [address, id])), outputs);
  }

  async function applyWithBoth() {
    const stack = await loadTerraform(folder, { name: ours.name });
    const [expected] = await Promise.all([applyWithTerraform(), ours.converge(stack)]);
    expect.soft(await outcomeIn(ours)).toEqual(expected);
    return expected;
  }

  const first = await applyWithBoth();
  writeFileSync(join(folder, 'terraform.tfvars'), 'edited = true\n');
  const edited = await applyWithBoth();
  expect(first.addresses).not.toEqual(expect.arrayContaining(edited.addresses));
  expect(edited.addresses).not.toEqual(expect.arrayContaining(first.addresses));

  const { code, stdout, stderr } = await theirs.cli([
    'import',
    folder,
    '--name',
    theirs.name,
    '--state',
    state,
    '--yes',
  ]).done;
  expect(code, stdout + stderr).toBe(0);
  expect.soft(await outcomeIn(theirs)).toEqual(edited);

  await Promise.all([ours.expectCleanDestroy(), theirs.expectCleanDestroy()]);
}

test('nested modules leave what they leave in Terraform, under the same addresses', async ({ newWorld }) => {
  await expectSameAsTerraform(newWorld, rootModule('own'));
});

test('so do the VPC and security-group modules of terraform-aws-modules', async ({ newWorld, skip }) => {
  if (!FETCHED) return skip('TERRAFORM_AWS_MODULES names no folder. See docs/contributing.md.');
  const root = rootModule('community');
  for (const name of ['vpc', 'security-group'])
    cpSync(join(FETCHED, name), join(root, 'fetched', name), { recursive: true });
  await expectSameAsTerraform(newWorld, root);
});
