import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { formatIssue } from '../../src/language/issues.js';
import { readTerraformState } from '../../src/terraform/read/state.js';
import { folderWith } from '../support/folders.js';

const STACK = { addresses: ['aws_vpc.main', 'aws_instance.node', 'aws_subnet.zone', 'aws_key_pair.me'] };

const resource = (address, instances, rest) => {
  const [type, name] = address.split('.');
  return { mode: 'managed', type, name, instances, ...rest };
};
const made = (id, rest) => ({ attributes: { id }, ...rest });
const VPC = resource('aws_vpc.main', [made('vpc-1')]);
const stateWith = (...resources) => JSON.stringify({ version: 4, resources }, null, 2);
const read = (text, options) => readTerraformState(join(folderWith({ state: text }), 'state'), STACK, options);

test('a state gives an ID for each member, and lookups and empty blocks give none', () => {
  const state = stateWith(
    VPC,
    resource('aws_instance.node', [made('i-0', { index_key: 0 }), { index_key: 1, attributes_flat: { id: 'i-1' } }]),
    resource('aws_subnet.zone', [made('subnet-1', { index_key: 'a "b"' })]),
    resource('aws_key_pair.me', [{ attributes: { id: 'me', key_pair_id: 'key-1', padding: 'x'.repeat(2 ** 21) } }]),
    resource('aws_ami.linux', [made('ami-1')], { mode: 'data' }),
    resource('aws_eip.none', []),
  );
  expect(read(`\ufeff${state.replaceAll('\n', '\r\n')}`)).toEqual({
    ids: {
      'aws_vpc.main': 'vpc-1',
      'aws_instance.node[0]': 'i-0',
      'aws_instance.node[1]': 'i-1',
      'aws_subnet.zone["a \\"b\\""]': 'subnet-1',
      'aws_key_pair.me': 'key-1',
    },
    notices: [],
  });
});

test('resources in modules keep the keys of their modules', () => {
  const modules = ['module.a["x"]', 'module.b[0].module.c'];
  const state = stateWith(...modules.map((module, at) => resource('aws_vpc.this', [made(`vpc-${at}`)], { module })));
  const addresses = ['module.a["x"].aws_vpc.this', 'module.b[*].module.c.aws_vpc.this'];
  expect(readTerraformState(join(folderWith({ state }), 'state'), { addresses }).ids).toEqual({
    'module.a["x"].aws_vpc.this': 'vpc-0',
    'module.b[0].module.c.aws_vpc.this': 'vpc-1',
  });
});

test('what the stack lacks is listed in full, or left with Terraform on request', () => {
  const state = stateWith(
    VPC,
    resource('aws_vpc.main', [made('vpc-2')], { module: 'module.network' }),
    resource('aws_s3_bucket.logs', [made('logs')]),
    resource('aws_instance.nodes', [made('i-1')]),
  );
  const lines =
    /module.network.aws_vpc.main: .*no such block.*\n.*aws_s3_bucket.logs: .*no such block.*\n.*did you mean "aws_instance.node"/;
  expect(() => read(state)).toThrow(lines);
  const { ids, notices } = read(state, { partial: true });
  expect(ids).toEqual({ 'aws_vpc.main': 'vpc-1' });
  expect(notices.map(formatIssue).join('\n')).toMatch(lines);
});

test("only a hosted member's entry is taken, and it needs no ID", () => {
  const entry = { schema_version: 1, private: 'e30=', attributes: { key_name: 'me', key_pair_id: 'key-1', id: 'me' } };
  const state = stateWith(
    VPC,
    resource('aws_key_pair.me', [{ ...entry, status: 'tainted', dependencies: ['aws_vpc.main'] }]),
    resource('acme_rule.a', [{ index_key: 0, attributes: { port: 1 } }], { module: 'module.m[2]' }),
  );
  const hosted = ['aws_key_pair.me', 'module.m[*].acme_rule.a'];
  const stack = { addresses: ['aws_vpc.main', ...hosted], hosted };
  const { ids, states, notices } = readTerraformState(join(folderWith({ state }), 'state'), stack);
  const rule = 'module.m[2].acme_rule.a[0]';
  expect(ids).toEqual({ 'aws_vpc.main': 'vpc-1', 'aws_key_pair.me': 'me', [rule]: rule });
  expect(states).toEqual({ 'aws_key_pair.me': entry, [rule]: { attributes: { port: 1 } } });
  expect(notices.map(formatIssue)).toEqual([expect.stringContaining('aws_key_pair.me: is tainted')]);
});

test('entries that no record could hold are refused before they are sent', () => {
  const big = made('a', { private: randomBytes(2 ** 20).toString('base64') });
  const file = join(folderWith({ state: stateWith(resource('acme_blob.a', [big])) }), 'state');
  expect(() => readTerraformState(file, { addresses: ['acme_blob.a'], hosted: ['acme_blob.a'] })).toThrow('split');
});

test.for([
  ['format 3', '{"version": 3, "modules": []}', 'is in state format 3'],
  ["a backend's settings", '{"version": 3, "backend": {}}', 'terraform state pull'],
  ['the output of terraform show', '{"format_version": "1.0", "values": {}}', 'is not a state file'],
  ['a file that is cut short', '{"version": 4, "secret": "swordfish', /^(?!.*swordfish).*is not valid JSON/],
  ['a damaged state', stateWith({ type: 'aws_vpc' }), 'is damaged at resources.0.mode'],
  ['an empty state', stateWith(), 'holds none of the resources'],
  [
    'a replacement that is half done',
    stateWith(resource('aws_vpc.main', [made('vpc-1'), made('vpc-0', { deposed: '0a' })])),
    'yet to delete',
  ],
])('%s is refused', ([, text, message]) => {
  expect(() => read(text)).toThrow(message);
});
