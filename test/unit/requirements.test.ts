import { expect, test } from 'vitest';
import { catalogWith } from '../../src/kinds/ec2/schemas.js';
import { requiredProviders } from '../../src/terraform/read/requirements.js';
import { folderWith } from '../support/folders.js';

const requiring = (entries) => `terraform {\nrequired_providers {\n${entries}\n}\n}\n`;
const AWS = [{ source: 'hashicorp/aws' }];

test.for([
  ['only built-in kinds', { 'main.tf': 'provider "aws" {}\nresource "aws_eip" "a" {}' }, []],
  ['a type that is not built in', { 'main.tf': 'data "aws_iam_role" "a" {}' }, AWS],
  ['an argument that a kind lacks', { 'main.tf': 'data "aws_ami" "a" { name_regex = "x" }' }, AWS],
  ['a second configuration', { 'main.tf': 'provider "aws" { alias = "west" }' }, AWS],
  [
    'a provider under another name',
    { 'main.tf': `${requiring('r = { source = "acme/random" }')}resource "random_id" "a" { provider = r.x }` },
    [{ source: 'acme/random' }],
  ],
  [
    'constraints in several modules and spellings',
    {
      'main.tf': `${requiring('tls = "~> 4.0"')}provider "tls" { version = "< 5" }\nmodule "m" { source = "org/m/aws" }`,
      '.terraform/modules/modules.json': JSON.stringify({ Modules: [{ Key: 'm', Source: 'org/m/aws', Dir: 'm' }] }),
      'm/main.tf.json': JSON.stringify({
        terraform: { required_providers: { t: { source: 'registry.terraform.io/HashiCorp/tls', version: '> 4.1' } } },
      }),
    },
    [{ source: 'hashicorp/tls', version: '~> 4.0, < 5, > 4.1' }],
  ],
])('the providers for %s', ([, files, expected]) => {
  const folder = folderWith(files);
  expect(requiredProviders(folder, { folder, catalog: catalogWith(), environment: {} })).toEqual(expected);
});
