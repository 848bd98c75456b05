import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { catalogWith } from '../../src/kinds/ec2/schemas.js';
import { compileStack } from '../../src/language/compile.js';
import { FUNCTIONS } from '../../src/language/expression/functions.js';
import { compileTemplate } from '../../src/language/expression/template.js';
import { scopeOf } from '../../src/language/scope.js';
import { parseYaml } from '../../src/language/yaml.js';
import { fileReader } from '../../src/load.js';
import { convertTerraform } from '../../src/terraform/convert/index.js';
import { folderWith } from '../support/folders.js';
import { terraformIn } from './terraform.js';

const CASES = readFileSync(new URL('expressions.txt', import.meta.url), 'utf8')
  .split(/\n(?! )/)
  .filter((text) => text !== '' && !text.startsWith('#'))
  .map((text) => text.replaceAll('\n ', '\n').replace(/^refused: (.*)/s, 'can($1) ? "accepted" : "refused"'));

const VARIABLES = {
  zones: ['a', 'b', 'c'],
  sizes: { small: 1, large: 8 },
  nodes: [
    { name: 'web', disks: [10, 20] },
    { name: 'db', disks: [30] },
  ],
  none: null,
};

const FILES = {
  'boot.tftpl': [
    '#!/bin/sh',
    'echo "${upper(name)}" $${HOME} \\n',
    '%{ for port in ports ~}',
    '  open ${port}',
    '',
    '%{ endfor ~}',
    '',
    '%{~ for key, value in env }${key}=${value} %{ endfor }',
    '',
  ].join('\n'),
};

const CONFIGURATION = {
  ...FILES,
  'variables.tf.json': JSON.stringify({
    variable: Object.fromEntries(Object.entries(VARIABLES).map(([name, value]) => [name, { default: value }])),
  }),
  'main.tf': [
    `locals {\n${CASES.map((text, at) => `case_${at} = ${text}\n`).join('')}}`,
    `output "all" { value = [${CASES.map((_, at) => `local.case_${at}`).join()}] }`,
  ].join('\n'),
};

const labelled = (values) => Object.fromEntries(CASES.map((text, at) => [text, values[at]]));

test('the table calls every function', () => {
  expect(Object.keys(FUNCTIONS).filter((name) => !new RegExp(`\\b${name}\\(`).test(CASES.join()))).toEqual([]);
});

test('expressions give the same values as terraform console, as they are and once converted', async () => {
  const folder = folderWith(CONFIGURATION);
  const terraform = await terraformIn(folder, undefined, onTestFinished);
  const printed = await terraform.console(`base64encode(jsonencode([${CASES.map((_, at) => `local.case_${at}`)}]))`);
  expect(printed).toMatch(/^"[\w+/=]+"\n$/);
  const expected = JSON.parse(Buffer.from(printed, 'base64').toString());
  expect(CASES.filter((_, at) => expected[at] === 'accepted')).toEqual([]);

  const scope = scopeOf(Object.fromEntries(Object.entries(VARIABLES).map(([name, is]) => [`var.${name}`, is])), FILES);
  const direct = CASES.map((text) => compileTemplate(`\${${text}\n}`, [text]).evaluate(scope));
  expect(labelled(direct)).toEqual(labelled(expected));

  // A stack needs a resource, which would have had Terraform ask for the provider.
  writeFileSync(join(folder, 'eip.tf'), 'resource "aws_eip" "one" {}');
  const { text } = await convertTerraform(folder, { name: 'lab', region: 'us-east-1' });
  const stack = compileStack(catalogWith(), { document: parseYaml(text, 'converted').value }, fileReader(folder));
  const converted = CASES.map((_, at) => scopeOf(stack.variables, stack.readFile).resolve(`local.case_${at}`));
  expect(labelled(converted)).toEqual(labelled(expected));
});
