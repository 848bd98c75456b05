// What a reference reads of each kind and lookup, in Terraform and in Holdfast, of the very same resources.
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished } from 'vitest';
import { loadTerraform } from '../../src/index.js';
import { LOOKUP_SCHEMAS } from '../../src/kinds/ec2/lookups/schema.js';
import { EC2_SCHEMAS } from '../../src/kinds/ec2/schemas.js';
import { equal, isObject, mapValues } from '../../src/model/json.js';
import { folderWith } from '../support/folders.js';
import { test } from '../support/world.js';
import { terraformIn } from './terraform.js';

const ROOTS = fileURLToPath(new URL('roots', import.meta.url));

const ADDRESSES = [
  ...EC2_SCHEMAS.map(({ type }) => `${type}.it`),
  ...LOOKUP_SCHEMAS.map(({ type }) => `data.${type}.it`),
  'aws_instance.bare',
];

const under = (prefix: string, names: string): string[] => names.split(' ').map((name) => `${prefix}.${name}`);

const SPOT = 'aws_spot_instance_request.it';
const DISK_PARTS = 'delete_on_termination encrypted iops kms_key_id tags tags_all throughput volume_size volume_type';

/** A reference to one of these is refused, so it never gives a wrong value. docs/kinds.md lists them. */
const UNSUPPORTED = [
  'aws_security_group.it.revoke_rules_on_delete',
  ...under('aws_instance.it', 'credit_specification security_groups user_data_base64'),
  ...under('aws_instance.it.root_block_device.0', 'kms_key_id tags tags_all'),
  ...under('aws_instance.it.ebs_block_device.0', 'kms_key_id snapshot_id tags tags_all'),
  ...under('aws_instance.bare', 'credit_specification security_groups user_data_base64'),
  ...under('aws_instance.bare.root_block_device.0', DISK_PARTS),
  ...under(SPOT, 'security_groups user_data_base64 user_data_replace_on_change'),
  ...under(`${SPOT}.root_block_device.0`, DISK_PARTS),
];

/** The provider has null for these, or Go's zero time. Holdfast has an empty value, a default, or what EC2 says. */
const UNSET = [
  ...under('aws_security_group_rule.it', 'ipv6_cidr_blocks prefix_list_ids'),
  'aws_vpc_security_group_ingress_rule.it.tags',
  'aws_vpc_security_group_egress_rule.it.tags',
  'aws_instance.it.volume_tags',
  'aws_instance.bare.volume_tags',
  ...under(SPOT, 'arn availability_zone iam_instance_profile instance_state monitoring outpost_arn placement_group'),
  ...under(SPOT, 'valid_from valid_until volume_tags'),
  'aws_volume_attachment.it.force_detach',
  ...under('data.aws_ami.it', 'allow_unsafe_filter executable_users name_regex'),
  ...under('data.aws_vpc.it', 'filter state'),
  'data.aws_subnet.it.filter',
  'data.aws_security_group.it.filter',
  ...under('data.aws_availability_zones.it', 'all_availability_zones exclude_zone_ids filter'),
];

const DIFFERENT = [
  // EC2 gives these no ID, so each tool makes one up.
  ...['route', 'security_group_rule', 'network_acl_rule', 'volume_attachment'].map((type) => `aws_${type}.it.id`),
  // A lookup's result does not repeat its query.
  ...under('data.aws_ami.it', 'filter most_recent owners'),
  'data.aws_subnets.it.filter',
  // The provider adds the disks that were attached later.
  'aws_instance.bare.ebs_block_device',
];

/** The paths at which Holdfast has another value, or none. */
function differences(ours, theirs, path): Record<string, unknown> {
  if (ours === undefined) return { [path]: { theirs } };
  const hasBodies = (value) => Array.isArray(value) && value.length > 0 && value.every(isObject);
  const isAlike = hasBodies(ours)
    ? hasBodies(theirs) && ours.length === theirs.length
    : isObject(ours) && isObject(theirs);
  if (!isAlike || /\.tags(_all)?$/.test(path)) return equal(ours, theirs) ? {} : { [path]: { ours, theirs } };
  const names = Object.keys(theirs).filter((name) => name !== 'timeouts');
  return Object.assign({}, ...names.map((name) => differences(ours[name], theirs[name], `${path}.${name}`)));
}

test("every attribute has the provider's value, but for those listed", async ({ newWorld }) => {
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
  const sortOf = ({ ours, theirs }): string => {
    if (ours === undefined) return 'unsupported';
    return theirs === null || theirs === '0001-01-01T00:00:00Z' ? 'unset' : 'different';
  };
  const all = (paths: string[], sort: string): string[][] => paths.map((path) => [path, sort]);
  expect(mapValues(found, sortOf), JSON.stringify(found)).toEqual(
    Object.fromEntries([...all(UNSUPPORTED, 'unsupported'), ...all(UNSET, 'unset'), ...all(DIFFERENT, 'different')]),
  );
});
