import { join } from 'node:path';
import { expect, test } from 'vitest';
import { providersOfStackFile, providersOfTerraform } from '../../src/terraform/read/requirements.js';
import { folderWith } from '../support/folders.js';

const requiring = (entries) => `terraform {\nrequired_providers {\n${entries}\n}\n}\n`;
const AWS = [{ source: 'hashicorp/aws', constraints: [] }];
const EIP = 'resource "aws_eip" "a" {}\n';
const inRegion = (region) => `provider "aws" { region = "us-west-2" }
  provider "aws" {\nalias = "b"\nregion = "${region}"\n}
  ${EIP}resource "aws_eip" "b" { provider = aws.b }`;

test.for([
  ['native kinds, whatever is declared', { 'main.tf': requiring('aws = "~> 6.0"\ntls = "~> 4.0"') + EIP }, []],
  ['the built-in provider', {}, []],
  ['a region that is not given yet', { 'main.tf': `variable "r" {}\nprovider "aws" { region = var.r }\n${EIP}` }, []],
  ['an argument that asks for nothing', { 'main.tf': 'resource "aws_eip" "a" { public_ipv4_pool = null }' }, []],
  ['an alias in the same region', { 'main.tf': inRegion('us-west-2') }, []],
  ['an alias in another region', { 'main.tf': inRegion('eu-west-1') }, AWS],
  ['a type that is not built in', { 'main.tf': 'data "aws_iam_role" "a" {}' }, AWS],
  ['an argument that a kind lacks', { 'main.tf': 'data "aws_ami" "a" { name_regex = "x" }' }, AWS],
  [
    "a provider's function",
    { 'main.tf': `${requiring('aws = {}')}output "a" { value = provider::aws::arn_parse("a") }` },
    AWS,
  ],
  [
    'a provider under another name',
    { 'main.tf': `${requiring('r = { source = "acme/random" }')}resource "random_id" "a" { provider = r }` },
    [{ source: 'acme/random', constraints: [] }],
  ],
  [
    'constraints in several modules and spellings',
    {
      'main.tf': `${requiring('tls = "~> 4.0"')}provider "tls" { version = "< 5" }\nmodule "m" { source = "./m" }`,
      'm/main.tf.json': JSON.stringify({
        terraform: { required_providers: { t: { source: 'registry.terraform.io/HashiCorp/tls', version: '> 4.1' } } },
        resource: { tls_private_key: { a: { provider: 't' } } },
      }),
    },
    [{ source: 'hashicorp/tls', constraints: ['~> 4.0, < 5', '> 4.1'] }],
  ],
])('the providers for %s', async ([, files, expected]) => {
  expect(
    await providersOfTerraform(folderWith({ 'other.tf': 'resource "terraform_data" "other" {}', ...files }), {}),
  ).toEqual(expected);
});

test('a variable decides where its value asks for what a native kind lacks', async () => {
  const folder = folderWith({
    'main.tf': 'variable "pool" { default = null }\nresource "aws_eip" "a" { public_ipv4_pool = var.pool }',
  });
  expect(await providersOfTerraform(folder, {})).toEqual([]);
  expect(await providersOfTerraform(folder, { assignments: [{ name: 'pool', text: 'ours' }] })).toEqual(AWS);
});

test('a stack file needs no values for its variables', async () => {
  const resources = { 'aws_eip.a': {}, 'random_id.a': { byte_length: '${var.size}' } };
  const stack = { name: 'lab', region: 'us-east-1', variables: { size: '${required}' }, resources };
  const file = join(folderWith({ 'stack.yaml': JSON.stringify(stack) }), 'stack.yaml');
  expect(await providersOfStackFile(file, {})).toEqual([{ source: 'hashicorp/random', constraints: [] }]);
});
