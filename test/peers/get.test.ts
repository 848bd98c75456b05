// `holdfast get` with the real Terraform, whose only source of providers is a mirror on disk.
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { zipSync } from 'fflate';
import { expect, test } from 'vitest';
import { folderWith } from '../support/folders.js';
import { runCli } from '../support/processes.js';
import { installPeer } from './install.js';

const HOST = 'registry.terraform.io';
const PLATFORM = `${process.platform}_${process.arch === 'x64' ? 'amd64' : process.arch}`;

/** Beside the real providers, the mirror has two versions of acme/widget, packed as a registry serves them. */
async function setUp() {
  const [terraform, providers] = await Promise.all([
    installPeer('terraform', ['terraform', 'terraform-provider-aws'], `plugins/${HOST}/hashicorp/aws`),
    installPeer(
      'providers',
      ['aws', 'random', 'tls', 'null', 'time', 'cloudinit', 'local', 'archive'].map(
        (name) => `terraform-provider-${name}`,
      ),
      `plugins/${HOST}/hashicorp/random`,
    ),
  ]);
  const home = folderWith({});
  const packed = join(home, 'mirror', HOST, 'acme/widget');
  mkdirSync(packed, { recursive: true });
  for (const version of ['1.0.0', '1.1.0']) {
    const zip = zipSync({ [`terraform-provider-widget_v${version}`]: Buffer.from(version) });
    writeFileSync(join(packed, `terraform-provider-widget_${version}_${PLATFORM}.zip`), zip);
  }
  const get = (args, mirrors = [join(providers, 'plugins'), join(home, 'mirror')]) => {
    const methods = mirrors.map((path) => `filesystem_mirror { path = "${path}" }\n`).join('');
    writeFileSync(join(home, 'terraformrc'), `provider_installation {\n${methods}}\n`);
    const env = { HOME: home, PATH: join(terraform, 'bin'), TF_CLI_CONFIG_FILE: join(home, 'terraformrc') };
    return runCli(['get', ...args], { ...env, CHECKPOINT_DISABLE: '1' }).done;
  };
  return { home, get, plugins: join(home, '.cache/holdfast/plugins') };
}

/** NAMESPACE/TYPE/VERSION of each that has its executable. */
function providersIn(plugins) {
  expect(readdirSync(plugins).filter((name) => name !== HOST)).toEqual([]);
  const below = (path) => readdirSync(join(plugins, HOST, path)).map((name) => join(path, name));
  const versions = existsSync(join(plugins, HOST)) ? below('').flatMap(below).flatMap(below) : [];
  return versions.filter((path) => below(join(path, PLATFORM)).some((file) => file.includes('terraform-provider-')));
}

const typesIn = (plugins) => providersIn(plugins).map((path) => path.split('/')[1]);
const WIDGET =
  'terraform {\nrequired_providers {\nw = { source = "acme/widget", version = "~> 1.0" }\n}\n}\nresource "w_thing" "a" {}\n';
const lock = (hashes = '') => `provider "${HOST}/acme/widget" {\nversion = "1.0.0"\n${hashes}\n}\n`;

test('it fetches what any module needs at the locked version, and leaves the lock file and the backend alone', async () => {
  const { get, home, plugins } = await setUp();
  const files = {
    'main.tf': `terraform {\nbackend "local" {\npath = "state"\n}\n}\n${WIDGET}
      module "keys" { source = "./keys" }
      resource "aws_eip" "a" {}
      resource "terraform_data" "a" {}`,
    'keys/main.tf': 'resource "tls_private_key" "a" {}',
    '.terraform.lock.hcl': lock(),
    // Terraform fails if it reads this.
    state: 'not a state',
  };
  const folder = folderWith(files);
  expect(await get([folder])).toMatchObject({ code: 0, stdout: '' });
  expect(providersIn(plugins)).toEqual(['acme/widget/1.0.0', expect.stringContaining('hashicorp/tls/')]);
  expect(readFileSync(join(folder, '.terraform.lock.hcl'), 'utf8')).toBe(lock());
  expect(readdirSync(join(folder, '.terraform'))).toEqual(['modules']);

  // What is there already is not fetched again.
  expect((await get([folder], [folderWith({})])).code).toBe(0);
  expect(typesIn(plugins)).toEqual(['widget', 'tls']);
  expect(existsSync(join(home, '.terraform.lock.hcl'))).toBe(false);
});

test("a package that does not match the lock file's checksums is not installed", async () => {
  const { get, plugins } = await setUp();
  const folder = folderWith({ 'main.tf': WIDGET, '.terraform.lock.hcl': lock(`hashes = ["h1:${'A'.repeat(43)}="]`) });
  expect(await get([folder])).toMatchObject({ code: 1, stderr: expect.stringContaining('checksums') });
  expect(providersIn(plugins)).toEqual([]);
});

test('a stack file gets the providers of the types that are not built in', async () => {
  const { get, home } = await setUp();
  const stack = {
    name: 'lab',
    region: 'us-east-1',
    required_providers: { widget: { source: 'acme/widget', version: '>= 1.1' } },
    resources: { 'widget_thing.a': {}, 'random_id.a': {}, 'aws_eip.a': {} },
    data: { 'cloudinit_config.a': {} },
  };
  const file = join(folderWith({ 'stack.yaml': JSON.stringify(stack) }), 'stack.yaml');
  expect((await get([file, '--plugin-dir', join(home, 'own')])).code).toBe(0);
  expect(typesIn(join(home, 'own'))).toEqual(['widget', 'cloudinit', 'random']);
});
