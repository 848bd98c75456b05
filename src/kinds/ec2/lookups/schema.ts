import { z } from 'zod';
import { block, cidr, flag, id, listOf, mapOf, oneOf, repeated, text } from '../../../language/fields.js';
import { type BlockSchema, needs } from '../../schema.js';
import { IMAGE, SUBNET, VPC } from './attributes.js';
import * as views from './terraform.js';

const filter = repeated(
  block({
    name: text().describe("The name of one of EC2's filters."),
    values: listOf(text({ max: 255 }))
      .refine((values) => values.length > 0, 'must not be empty')
      .describe('Any of these matches. `*` and `?` are wildcards here.'),
  }),
)
  .default([])
  .describe("EC2's own filters. All of them have to match.");

const tags = mapOf(text(), text({ min: 0, max: 255 }))
  .default({})
  .describe('Tags that have to match exactly.');

const amiSchema = z.object({
  owners: listOf(text()).optional().describe('Account IDs, `self`, `amazon` or `aws-marketplace`.'),
  most_recent: flag().default(false).describe('Take the newest of several matches.'),
  filter,
});
export type AmiQuery = z.output<typeof amiSchema>;

export const amiLookup: BlockSchema<AmiQuery> = {
  type: 'aws_ami',
  summary: 'One machine image.',
  schema: amiSchema,
  terraform: views.amiView,
  attributes: IMAGE,
  check: (args, isSet) =>
    needs(
      !args.most_recent ||
        isSet('owners') ||
        (args.filter?.some(({ name }) => ['owner-id', 'owner-alias', 'image-id'].includes(name)) ?? true),
      'owners',
      'is required with most_recent, as anyone can publish a newer image under a matching name',
    ),
};

const vpcSchema = z.object({
  id: id('vpc').optional().describe('The VPC ID.'),
  default: flag().optional().describe("Whether it is the region's default VPC."),
  cidr_block: cidr(4).optional().describe('Its primary range.'),
  tags,
  filter,
});
export type VpcQuery = z.output<typeof vpcSchema>;

export const vpcLookup: BlockSchema<VpcQuery> = {
  type: 'aws_vpc',
  summary: 'One existing VPC.',
  schema: vpcSchema,
  terraform: views.vpcView,
  attributes: VPC,
};

const subnetSchema = z.object({
  id: id('subnet').optional().describe('The subnet ID.'),
  vpc_id: id('vpc').optional().describe('Its VPC.'),
  cidr_block: cidr(4).optional().describe('Its range.'),
  availability_zone: text().optional().describe('Its zone.'),
  default_for_az: flag().optional().describe("Whether it is its zone's default subnet."),
  tags,
  filter,
});
export type SubnetQuery = z.output<typeof subnetSchema>;

export const subnetLookup: BlockSchema<SubnetQuery> = {
  type: 'aws_subnet',
  summary: 'One existing subnet.',
  schema: subnetSchema,
  terraform: views.subnetView,
  attributes: SUBNET,
};

const subnetsSchema = z.object({ tags, filter });
export type SubnetsQuery = z.output<typeof subnetsSchema>;

export const subnetsLookup: BlockSchema<SubnetsQuery> = {
  type: 'aws_subnets',
  summary: 'Any number of existing subnets.',
  schema: subnetsSchema,
  terraform: views.subnetsView,
  attributes: { ids: 'Their IDs, ordered by zone and then by ID, so that an index means the same in every plan.' },
};

const securityGroupSchema = z.object({
  id: id('sg').optional().describe('The group ID.'),
  name: text().optional().describe('Its exact name.'),
  vpc_id: id('vpc').optional().describe('Its VPC.'),
  tags,
  filter,
});
export type SecurityGroupQuery = z.output<typeof securityGroupSchema>;

export const securityGroupLookup: BlockSchema<SecurityGroupQuery> = {
  type: 'aws_security_group',
  summary: 'One existing security group.',
  schema: securityGroupSchema,
  terraform: views.securityGroupView,
  attributes: {
    id: 'The group ID.',
    arn: 'Its ARN.',
    name: 'Its name.',
    description: 'Its description.',
    vpc_id: 'Its VPC.',
    tags: 'Its tags.',
  },
};

const zonesSchema = z.object({
  state: oneOf('available', 'information', 'impaired', 'unavailable').optional().describe('Only zones in this state.'),
  exclude_names: listOf(text()).default([]).describe('Zones to leave out.'),
  filter,
});
export type ZonesQuery = z.output<typeof zonesSchema>;

export const zonesLookup: BlockSchema<ZonesQuery> = {
  type: 'aws_availability_zones',
  summary: "The region's availability zones.",
  schema: zonesSchema,
  terraform: views.zonesView,
  attributes: {
    names: 'Their names, in alphabetical order.',
    zone_ids: 'Their IDs, in the same order.',
    group_names: 'The groups that they are in.',
  },
};

export const regionLookup: BlockSchema = {
  type: 'aws_region',
  summary: "The stack's region.",
  schema: z.object({}),
  terraform: views.regionView,
  attributes: {
    id: 'Its name, such as `eu-west-1`.',
    name: 'The same.',
    region: 'The same.',
    endpoint: "The host name of EC2's public endpoint there.",
    description: 'Such as `Europe (Ireland)`. For a region that Holdfast does not know, its name.',
  },
};

export const callerIdentityLookup: BlockSchema = {
  type: 'aws_caller_identity',
  summary: 'Whose credentials the worker that makes the plan has.',
  schema: z.object({}),
  terraform: {},
  attributes: {
    id: 'The account ID.',
    account_id: 'The same.',
    arn: "The ARN of the user or the role's session, which can differ between workers.",
    user_id: 'Its unique ID, which can differ too.',
  },
};

export const partitionLookup: BlockSchema = {
  type: 'aws_partition',
  summary: "The partition that the stack's region is in.",
  schema: z.object({}),
  terraform: {},
  attributes: {
    id: 'Its name, such as `aws` or `aws-cn`.',
    partition: 'The same.',
    dns_suffix: 'Such as `amazonaws.com`.',
    reverse_dns_prefix: 'Such as `com.amazonaws`.',
  },
};

export const LOOKUP_SCHEMAS: readonly BlockSchema[] = [
  amiLookup,
  vpcLookup,
  subnetLookup,
  subnetsLookup,
  securityGroupLookup,
  zonesLookup,
  regionLookup,
  callerIdentityLookup,
  partitionLookup,
];
