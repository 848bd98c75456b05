// What a folder of Terraform files is read as, before anything is evaluated.
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { catalogWith } from '../../src/kinds/ec2/schemas.js';
import { formatIssue, type Path } from '../../src/language/issues.js';
import { parseYaml } from '../../src/language/yaml.js';
import { whyStale } from '../../src/terraform/read/installed.js';
import { type ReadOptions, readRoot } from '../../src/terraform/read/root.js';
import { removedBlocks } from '../../src/terraform/removed.js';
import { folderWith } from '../support/folders.js';

type Files = Record<string, string>;

function read(text: string, files: Files = {}, options: ReadOptions = {}) {
  const folder = folderWith({ 'main.tf': text, ...files });
  const root = readRoot(folder, { name: 'lab', region: 'us-east-1', ...options }, catalogWith());
  const lines = (issues = root.faults) => issues.map((issue) => formatIssue(issue).replaceAll(`${folder}/`, ''));
  const where = (path: Path, near?: string) => {
    const { file, line, source } = root.locate({ path, message: '', near });
    return [`${file?.replace(`${folder}/`, '')}:${line}`, source];
  };
  return { ...root, lines, where, sent: JSON.stringify([root.document, root.modules, root.variables]) };
}

const block = (header: string, ...lines: string[]) => `${header} {\n${lines.join('\n')}\n}\n`;
const instance = (...lines: string[]) => block('resource "aws_instance" "a"', ...lines);
const condition = (type: string) => block(type, 'condition = var.v > 0', 'error_message = "no"');
const CONDITION = [{ condition: '${var.v > 0}', error_message: 'no' }];

test('each type of block has its place in the document', () => {
  const { document, faults, notices } = read(
    [
      block('terraform', 'required_version = ">= 1"', 'required_providers {}'),
      block('variable "v"', 'type = list(number)', 'default = [-1]', 'nullable = false', condition('validation')),
      block('variable "w"', 'sensitive = true'),
      block('locals', 'l = { a = "$${x} %%{y} ${var.v}", b = [] }'),
      instance(
        'count = 2',
        'depends_on = [module.m, "aws_vpc.b"]',
        'root_block_device { volume_size = 8 }',
        'timeouts { create = "5m" }',
        block(
          'lifecycle',
          'create_before_destroy = true',
          'ignore_changes = [ami, tags["a"], "root_block_device.0.volume_size"]',
          'replace_triggered_by = [aws_vpc.a[count.index].id]',
          condition('postcondition'),
        ),
      ),
      block('resource "aws_s3_bucket" "b"', 'count = 0', 'bucket = "b"'),
      block('output "o"', 'value = 1', 'sensitive = true', condition('precondition')),
      block('check "c"', 'data "aws_vpc" "d" { default = true }', condition('assert')),
      block('moved', 'from = module.a["x"]', 'to = module.b'),
      block('removed', 'from = aws_vpc.old', 'lifecycle { destroy = false }'),
      block('import', 'for_each = {}', 'to = aws_vpc.a[each.key]', 'id = each.value'),
    ].join(''),
    { '.terraform/environment': 'blue' },
  );
  expect([faults, notices]).toEqual([[], []]);
  expect(document).toEqual({
    name: 'lab',
    region: 'us-east-1',
    dialect: 'terraform',
    workspace: 'blue',
    variables: { v: [-1], w: '${required}' },
    constraints: {
      'var.v': { type: 'list(number)', nullable: false, validation: CONDITION },
      'var.w': { sensitive: true },
      'output.o': { sensitive: true, validation: CONDITION },
    },
    locals: { l: { a: '$${x} %{y} ${var.v}', b: [] } },
    data: { 'aws_vpc.d': { default: true, lifecycle: { optional: true } } },
    resources: {
      'aws_instance.a': {
        count: 2,
        depends_on: ['module.m', 'aws_vpc.b'],
        root_block_device: [{ volume_size: 8 }],
        timeouts: { create: '5m' },
        lifecycle: {
          create_before_destroy: true,
          ignore_changes: ['ami', 'tags["a"]', 'root_block_device[0].volume_size'],
          replace_triggered_by: ['aws_vpc.a[count.index].id'],
          postcondition: CONDITION,
        },
      },
      'aws_s3_bucket.b': { bucket: 'b', count: 0 },
    },
    outputs: { o: 1 },
    checks: { c: CONDITION },
    moved: [{ from: 'module.a["x"]', to: 'module.b' }],
    removed: [{ from: 'aws_vpc.old', destroy: false }],
    imports: [{ to: 'aws_vpc.a[each.key]', id: '${each.value}', for_each: {} }],
  });
});

test('dynamic blocks keep their order, nest, and capture no name', () => {
  const inner = block('dynamic "y"', 'for_each = x.value', 'content { a = [x.key, y.value.b] }');
  const content = block('content', 'c = [for x_value in x["value"] : [x_value, [for x in [] : x.value]]]', inner);
  const { document } = read(instance('x { n = 1 }', block('dynamic "x"', 'for_each = var.v', content), 'x { n = 2 }'));
  expect(
    JSON.stringify(document.resources)
      .replace(/(\\n|\s)+/g, '')
      .replace(/,([\])])/g, '$1'),
  ).toContain(
    'holdfast::blocks([{n=1}],[forx_key,x_value_invar.v:{' +
      'c=[forx_valuein{key=x_key,value=x_value_}[\\"value\\"]:[x_value,[forxin[]:x.value]]]' +
      'y=holdfast::blocks([fory_valueinx_value_:{a=[x_key,y_value.b]}])}],[{n=2}])',
  );
});

test('JSON gives the document that the native syntax does, and its numbers keep their digits', () => {
  const rule = { for_each: '${var.v}', iterator: 'p', content: { '//': 'x', from_port: '${p.value}' } };
  const json = JSON.stringify({
    variable: { v: { type: 'set(number)', default: [1] } },
    locals: { n: 0 },
    resource: {
      aws_security_group: {
        a: { egress: [], ingress: { self: true }, dynamic: { ingress: rule }, lifecycle: { ignore_changes: 'all' } },
      },
    },
  }).replace(':0', ':9007199254740993');
  const native =
    block('variable v', 'type = set(number)', 'default = [1]') +
    'locals { n = 9007199254740993 }\n' +
    block(
      'resource aws_security_group a',
      'egress = []',
      'ingress { self = true }',
      block('dynamic ingress', 'for_each = var.v', 'iterator = p', 'content { from_port = p.value }'),
      'lifecycle { ignore_changes = all }',
    );
  expect(read('', { 'a.tf.json': json }).document).toEqual(read(native).document);
});

test('holdfast.yaml gives settings and overrides, on top of the provider', () => {
  const provider = block(
    'provider "aws"',
    'allowed_account_ids = ["1"]',
    'default_tags { tags = local.tags }',
    'ignore_tags { keys = ["k"] }',
  );
  const settings =
    'name: other\ndeadline: 2h\ntags: { a: b }\nresources:\n  aws_instance.a: { rollout: {} }\ndealine: 1';
  const { document, lines, where } = read(provider + instance(), { 'holdfast.yaml': settings });
  expect(document).toMatchObject({
    name: 'lab',
    deadline: '2h',
    tags: '${merge(local.tags, { a = "b" })}',
    ignore_tags: { keys: ['k'] },
    allowed_account_ids: ['1'],
    overrides: { 'aws_instance.a': { rollout: {} } },
  });
  expect(lines()).toEqual([expect.stringMatching(/^holdfast.yaml:6: dealine: unknown key.*deadline/)]);
  expect(where(['overrides', 'aws_instance.a'])).toEqual(['holdfast.yaml:5', 'aws_instance.a: { rollout: {} }']);
  expect(read(instance(), { 'holdfast.yaml': 'name: other' }, { name: undefined }).document.name).toBe('other');
});

const call = (name: string, source: string, ...lines: string[]) =>
  block(`module "${name}"`, `source = "${source}"`, ...lines);
const manifest = (Source: string, Dir = '.terraform/modules/far') =>
  JSON.stringify({ Modules: [{ Key: 'near.far', Source, Version: '5.1.0', Dir }] });
const TREE = {
  'near/main.tf': call('far', 'org/net/aws', 'version = "~> 5.0"'),
  '.terraform/modules/far/main.tf': call('sub', './sub'),
  '.terraform/modules/far/sub/main.tf': `locals {\n  x = [\n    1,\n    var.y,\n  ]\n}\n${instance('ami = 1')}`,
};

test('modules are collected at any depth, and a fault in one has its line there', () => {
  const files = { ...TREE, '.terraform/modules/modules.json': manifest('registry.terraform.io/org/net/aws') };
  const { modules, faults, where } = read(call('near', './near', 'size = 1'), files);
  expect(faults).toEqual([]);
  expect(modules?.folders).toEqual({
    near: 'near',
    'near.far': '.terraform/modules/far',
    'near.far.sub': '.terraform/modules/far/sub',
  });
  const [module, file] = ['module.near["a.b]"].module.far.module.sub[0]', '.terraform/modules/far/sub/main.tf'];
  expect(where([module, 'locals', 'x'], 'var.y')).toEqual([`${file}:4`, 'var.y,']);
  expect(where([`${module}.aws_instance.a[0]`, 'ami'])).toEqual([`${file}:8`, 'ami = 1']);
  expect(where(['module.near', 'variables', 'size'])).toEqual(['main.tf:3', 'size = 1']);
});

test('TF_DATA_DIR says where the modules are', () => {
  const files = { ...TREE, 'data/modules/modules.json': manifest('org/net/aws') };
  expect(read(call('near', './near'), files).lines()).toEqual([
    expect.stringMatching(/^near\/main.tf:2: module.near.module.far.source: .*not been fetched: run "holdfast get \//),
  ]);
  expect(read(call('near', './near'), files, { environment: { TF_DATA_DIR: 'data' } }).faults).toEqual([]);
});

test.for<[string, string, string | undefined, boolean]>([
  ['git::https://github.com/o/r.git//m?ref=v1', 'github.com/o/r//m?ref=v1', undefined, true],
  ['git::ssh://git@github.com/o/r.git', 'git@github.com:o/r.git', undefined, true],
  ['git::https://u:p@h/r.git', 'git::https://h/r.git', undefined, true],
  ['git::https://h/r.git?ref=v1', 'git::https://h/r.git?ref=v2', undefined, false],
  ['registry.opentofu.org/o/n/aws', 'o/n/aws', '>= 5, != 5.2.0, ~> 5.1.0', true],
  ['registry.terraform.io/o/n/aws', 'o/n/aws', '~> 5.0.0', false],
  ['registry.terraform.io/o/n/aws', 'o/n/aws', '~> 4', true],
  ['registry.terraform.io/o/n/aws', 'o/n/aws', '6.0.0', false],
  ['registry.terraform.io/o/n/aws', 'o/other/aws', undefined, false],
])('%s at 5.1.0 for %s at %s: %s', ([Source, source, version, fits]) => {
  expect(whyStale({ Key: '', Dir: '', Source, Version: '5.1.0' }, source, version) === undefined).toBe(fits);
});

test('a cycle of modules is refused, also through a link, and so is a run-away fan-out', () => {
  expect(
    read(call('a', './a'), { 'a/main.tf': call('b', '../') })
      .lines()
      .join(),
  ).toContain('a cycle');
  const folder = folderWith({ 'main.tf': call('a', './again') });
  symlinkSync('.', join(folder, 'again'));
  expect(readRoot(folder, { name: 'a', region: 'r' }, catalogWith()).faults[0]?.message).toContain('a cycle');
  const levels = Array.from({ length: 30 }, (_, n) => [
    `m${n}/main.tf`,
    n < 29 ? call('a', `../m${n + 1}`) + call('b', `../m${n + 1}`) : instance(),
  ]);
  expect(() => read(call('a', './m0'), Object.fromEntries(levels))).toThrow('over the limit of 1000 calls');
});

test.for([
  ['action "a" "b" {}', 'main.tf:1: action.a.b: action blocks are not supported'],
  [instance('lifecycle { destroy = false }'), 'lifecycle.destroy: this setting is not supported'],
  [block('variable "v"', 'default = var.w'), 'var.v.default: has to be a plain value'],
  [block('variable "v"', 'sensitiv = true'), 'did you mean "sensitive"'],
  [instance('dynamic "x" {}'), 'takes one content block'],
  [call('m', './nowhere'), 'there is no folder nowhere'],
])('%j is refused', ([text = '', message]) => {
  expect(read(text).lines().join('\n')).toContain(message);
});

test('what only credentials are made of is not sent, and not quoted', () => {
  const { sent, document, where } = read(
    block('terraform', 'backend "s3" { access_key = "hunter2" }') +
      block('provider "aws"', 'region = var.region', 'secret_key = local.key', 'profile = var.region') +
      block('provider "other"', 'key = var.other') +
      block('locals', 'key = "hunter2${var.part}"', 'unused = var.part') +
      ['region', 'part', 'other', 'login'].map((name) => `variable "${name}" {}\n`).join('') +
      call('m', 'git::https://user:hunter2@host/r.git?sshkey=hunter2') +
      call('n', './n', 'login = "hunter2${var.login}"'),
    {
      'n/main.tf': `variable "login" { default = "hunter2" }\n${instance('connection { host = var.login }')}`,
      'terraform.tfvars': 'region = "eu-west-1"\npart = "hunter2"\nother = "hunter2"\nlogin = "hunter2"',
    },
  );
  expect(sent).not.toContain('hunter2');
  expect(document.variables).toEqual({ region: '${required}' });
  expect(where(['locals', 'key'])).toEqual(['main.tf:13', undefined]);
  expect(where(['options', 'variables', 'region'])).toEqual(['terraform.tfvars:1', undefined]);
});

test('a credential in a local that the stack reads too is refused', () => {
  const text = 'locals { k = "hunter2" }\nprovider "aws" { token = local.k }\n';
  const { faults } = read(text + instance('ami = local.k'));
  expect(faults).toEqual([
    expect.objectContaining({ line: 1, message: expect.stringContaining('holds a credential') }),
  ]);
  expect(JSON.stringify(faults)).not.toContain('hunter2');
});

test('a line that could hold a secret is not quoted', () => {
  const { where } = read(
    block('variable "v"', 'default = "hunter2"', 'sensitive = true') +
      instance('user_data = <<E\nhunter2 ${var.x}\nE', 'ami = sensitive(\n"hunter2${var.y}")', 'key_name = "k"') +
      call('m', './m', 'v = "hunter2"'),
    { 'm/main.tf': 'variable "v" { sensitive = true }' },
  );
  expect([
    where(['variables', 'v', 'default']),
    where(['resources', 'aws_instance.a', 'user_data'], 'var.x'),
    where(['resources', 'aws_instance.a', 'ami'], 'var.y'),
    where(['modules', 'm', 'v']),
    where(['aws_instance.a[0]', 'key_name']),
  ]).toEqual([
    ['main.tf:2', undefined],
    ['main.tf:7', undefined],
    ['main.tf:10', undefined],
    ['main.tf:15', undefined],
    ['main.tf:11', 'key_name = "k"'],
  ]);

  const { quote } = parseYaml('variables:\n  v: hunter2\na:\n  user_data: |\n    hunter2 ${var.x}\n  b: 1', 'a.yaml');
  const paths = [
    ['variables', 'v'],
    ['a', 'user_data'],
    ['a', 'b'],
  ];
  expect(
    paths.map((path) => quote({ path, message: '', near: 'var.x' })).map(({ line, source }) => [line, source]),
  ).toEqual([
    [2, undefined],
    [5, undefined],
    [6, 'b: 1'],
  ]);
});

test('the syntax errors of all files are listed at once', () => {
  const files = { 'b.tf': block('variable "v"', 'default = "hunter2" x'), 'c.tf.json': '{' };
  expect(() => read(instance('ami = = 1'), files)).toThrow(
    expect.objectContaining({
      issues: [
        { path: [], file: expect.stringContaining('b.tf'), line: 2, message: expect.any(String) },
        expect.objectContaining({ message: 'is not valid JSON' }),
        expect.objectContaining({ line: 2, source: 'ami = = 1' }),
      ],
    }),
  );
});

test("an override's argument has its line in the override, and one with nothing to override is refused", () => {
  const base = instance('ami = 1', block('lifecycle', 'prevent_destroy = true'));
  const override = instance('ami = 2', 'lifecycle { ignore_changes = all }');
  const { document, where } = read(base, { 'override.tf': override });
  expect(document.resources).toEqual({
    'aws_instance.a': { ami: 2, lifecycle: { prevent_destroy: true, ignore_changes: 'all' } },
  });
  expect(where(['resources', 'aws_instance.a', 'ami'])).toEqual(['override.tf:2', 'ami = 2']);
  expect(() => read('locals {}', { 'override.tf': override })).toThrow('overrides a block that no other file has');
});

test('text is parsed for a collection type only, and the later of a file and a variable wins', () => {
  const text = 'variable "a" { type = list(string) }\nvariable "b" {}\nvariable "c" {}\n';
  const file = join(folderWith({ 'x.tfvars': 'b = 1\nc = 1' }), 'x.tfvars');
  const assignments = [{ name: 'b', text: '[2]' }, { file }, { name: 'c', text: '[2]' }];
  const { variables } = read(text, {}, { environment: { TF_VAR_a: '["x"]' }, assignments });
  expect(variables).toEqual({ a: ['x'], b: 1, c: '[2]' });
});

test('a removed block names no instance of a module', () => {
  const text = removedBlocks(['module.a["x]"].aws_vpc.b[0]', 'module.a["y"].aws_vpc.b[1]']);
  expect(text.match(/from = .*/g)).toEqual(['from = module.a.aws_vpc.b']);
});
