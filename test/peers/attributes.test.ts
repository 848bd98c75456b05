// What a reference reads of each kind and lookup, in Terraform and in Holdfast, of the very same resources.
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished } from 'vitest';
import { loadTerraform } from '../../src/index.js';
import { LOOKUP_SCHEMAS } from '../../src/kinds/ec2/lookups/schema.js';
import { EC2_SCHEMAS } from '../../src/kinds/ec2/schemas.js';
import { equal, isObject } from '../../src/model/json.js';
import { folderWith } from '../support/folders.js';
import { test } from '../support/world.js';
import { terraformIn } from './terraform.js';

const ROOTS = fileURLToPath(new URL('roots', import.meta.url));

const ADDRESSES = [
  ...EC2_SCHEMAS.map(({ type }) => `${type}.it`),
  ...LOOKUP_SCHEMAS.map(({ type }) => `data.${type}.it`),
  'aws_instance.bare',
];

/** Where the two differ, and why. */
const DIFFERENT: Record<string, string[]> = {};

/** The paths at which Holdfast has another value. What it does not have at all is for provider-view.test.ts. */
function differences(ours, theirs, path): Record<string, unknown> {
  const hasBodies = (value) => Array.isArray(value) && value.length > 0 && value.every(isObject);
  const isAlike = hasBodies(ours)
    ? hasBodies(theirs) && ours.length === theirs.length
    : isObject(ours) && isObject(theirs);
  if (!isAlike || /\.tags(_all)?$/.test(path)) return equal(ours, theirs) ? {} : { [path]: { ours, theirs } };
  const names = Object.keys(ours).filter((name) => name in theirs);
  return Object.assign({}, ...names.map((name) => differences(ours[name], theirs[name], `${path}.${name}`)));
}

test("every attribute has the provider's value", async ({ newWorld }) => {
  const world = await newWorld();
  const root = folderWith({
    'provider.tf': readFileSync(join(ROOTS, 'provider.tf'), 'utf8'),
    'outputs.tf': `output "all" {\nvalue = {\n${ADDRESSES.map((address) => `"${address}" = ${address}`).join('\n')}\n}\n}\n`,
  });
  cpSync(join(ROOTS, 'every-kind'), root, { recursive: true });
  const terraform = await terraformIn(root, world.sim.endpoint, onTestFinished);
  const state = join(terraform.folder, 'terraform.tfstate');
  await terraform('apply', '-auto-approve', '-parallelism=100');
  // What one block did to another, as an address does to its instance, shows only after that.
  await terraform('apply', '-refresh-only', '-auto-approve', '-parallelism=100');
  const theirs = JSON.parse(readFileSync(state, 'utf8')).outputs.all.value;

  const imported = await world.cli(['import', terraform.folder, '--name', world.name, '--state', state, '--yes']).done;
  expect(imported.code, imported.stdout + imported.stderr).toBe(0);
  const { outputs, entries } = await world.converge(await loadTerraform(terraform.folder, { name: world.name }));

  expect(entries).toEqual([]);
  const found = Object.assign({}, ...ADDRESSES.map((at) => differences(outputs.all[at], theirs[at], at)));
  writeFileSync(
    '/tmp/attrs-w/diff.txt',
    Object.entries(found)
      .map(([k, v]) => `${k} ${JSON.stringify(v)}\n`)
      .join(''),
  );
  expect(Object.keys(found).sort(), JSON.stringify(found, null, 1)).toEqual(Object.values(DIFFERENT).flat().sort());
});
