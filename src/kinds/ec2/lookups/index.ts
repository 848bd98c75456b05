import { DescribeAvailabilityZonesCommand, DescribeImagesCommand, type Filter } from '@aws-sdk/client-ec2';
import { asSet } from '../../../language/fields.js';
import type { Args } from '../../../model/record.js';
import type { LookupKind } from '../../kind.js';
import type { Ec2 } from '../client/ec2.js';
import { exactly, inBatches, tagsFrom } from '../client/filters.js';
import { partitionOf } from '../partitions.js';
import { describeGroups } from '../shared/group-rules.js';
import { describeSubnets } from '../subnet/index.js';
import { describeVpcs } from '../vpc/index.js';
import { imageAttributes, subnetAttributes, vpcAttributes } from './observe.js';
import { describeRegion } from './regions.js';
import * as lookups from './schema.js';
import { vpcSettings } from './vpc-settings.js';

type Query = { filter: { name: string; values: string[] }[]; tags?: Record<string, string> };

function filtersOf({ filter, tags = {} }: Query, fixed: Parameters<typeof exactly>[0] = {}): Filter[] {
  const byTag = Object.fromEntries(Object.entries(tags).map(([key, value]) => [`tag:${key}`, value]));
  return [...filter.map(({ name, values }) => ({ Name: name, Values: values })), ...exactly({ ...fixed, ...byTag })];
}

/** Each match once, however many calls the filters take. */
async function matching<T>(
  filters: Filter[],
  id: keyof T,
  describe: (filters: Filter[]) => Promise<T[]>,
): Promise<T[]> {
  return [...new Map((await inBatches(filters, describe)).map((item) => [item[id], item])).values()];
}

function sortedBy<T>(items: T[], key: (item: T) => string | undefined): T[] {
  return items.toSorted((a, b) => ((key(a) ?? '') < (key(b) ?? '') ? -1 : 1));
}

const ami: LookupKind<lookups.AmiQuery, Ec2> = {
  ...lookups.amiLookup,
  async matches(ec2, query) {
    const images = await matching(filtersOf(query), 'ImageId', (Filters) =>
      ec2.list(
        (NextToken) => new DescribeImagesCommand({ Owners: query.owners, Filters, NextToken }),
        (page) => page.Images,
      ),
    );
    return sortedBy(images, (image) => `${image.CreationDate} ${image.ImageId}`)
      .slice(query.most_recent ? -1 : 0)
      .map(imageAttributes);
  },
};

const vpc: LookupKind<lookups.VpcQuery, Ec2> = {
  ...lookups.vpcLookup,
  async matches(ec2, query) {
    const filters = filtersOf(query, { 'vpc-id': query.id, 'is-default': query.default, cidr: query.cidr_block });
    const found = await matching(filters, 'VpcId', (batch) => describeVpcs(ec2, batch));
    // Several matches are an error, and not worth more calls.
    const only = found.length === 1 ? found[0]?.VpcId : undefined;
    const settings = only ? await vpcSettings(ec2, only) : {};
    return found.map((one) => ({ ...vpcAttributes(ec2, one), ...settings }));
  },
};

const subnet: LookupKind<lookups.SubnetQuery, Ec2> = {
  ...lookups.subnetLookup,
  async matches(ec2, query) {
    const filters = filtersOf(query, {
      'subnet-id': query.id,
      'vpc-id': query.vpc_id,
      'cidr-block': query.cidr_block,
      'availability-zone': query.availability_zone,
      'default-for-az': query.default_for_az,
    });
    const found = await matching(filters, 'SubnetId', (batch) => describeSubnets(ec2, batch));
    return found.map((one) => subnetAttributes(ec2, one));
  },
};

const subnets: LookupKind<lookups.SubnetsQuery, Ec2> = {
  ...lookups.subnetsLookup,
  async matches(ec2, query) {
    const found = await matching(filtersOf(query), 'SubnetId', (batch) => describeSubnets(ec2, batch));
    return [
      { ids: sortedBy(found, (one) => `${one.AvailabilityZone} ${one.SubnetId}`).flatMap((one) => one.SubnetId ?? []) },
    ];
  },
};

const securityGroup: LookupKind<lookups.SecurityGroupQuery, Ec2> = {
  ...lookups.securityGroupLookup,
  async matches(ec2, query) {
    const Filters = filtersOf(query, { 'group-id': query.id, 'group-name': query.name, 'vpc-id': query.vpc_id });
    const groups = await matching(Filters, 'GroupId', (batch) => describeGroups(ec2, batch));
    return groups.map((group) => ({
      id: group.GroupId,
      arn: ec2.arn(`security-group/${group.GroupId}`),
      name: group.GroupName,
      description: group.Description,
      vpc_id: group.VpcId,
      tags: tagsFrom(group.Tags),
    }));
  },
};

const zones: LookupKind<lookups.ZonesQuery, Ec2> = {
  ...lookups.zonesLookup,
  async matches(ec2, query) {
    const Filters = filtersOf(query, { state: query.state });
    const all = await matching(
      Filters,
      'ZoneId',
      async (batch) =>
        (await ec2.send(new DescribeAvailabilityZonesCommand({ Filters: batch }))).AvailabilityZones ?? [],
    );
    const found = sortedBy(all, (zone) => zone.ZoneName).filter(
      ({ ZoneName = '' }) => !query.exclude_names.includes(ZoneName),
    );
    return [
      {
        names: found.map(({ ZoneName = '' }) => ZoneName),
        zone_ids: found.map(({ ZoneId = '' }) => ZoneId),
        group_names: asSet(found.flatMap(({ GroupName }) => GroupName ?? [])),
      },
    ];
  },
};

const region: LookupKind<Args, Ec2> = {
  ...lookups.regionLookup,
  matches: async ({ target: { region: name } }) => [
    {
      id: name,
      name,
      region: name,
      endpoint: `ec2.${name}.${partitionOf(name).dnsSuffix}`,
      description: describeRegion(name),
    },
  ],
};

const callerIdentity: LookupKind<Args, Ec2> = {
  ...lookups.callerIdentityLookup,
  async matches(ec2) {
    const { account, arn, userId } = await ec2.caller();
    return [{ id: account, account_id: account, arn, user_id: userId }];
  },
};

const partition: LookupKind<Args, Ec2> = {
  ...lookups.partitionLookup,
  async matches({ target }) {
    const { name, dnsSuffix } = partitionOf(target.region);
    return [
      {
        id: name,
        partition: name,
        dns_suffix: dnsSuffix,
        reverse_dns_prefix: dnsSuffix.split('.').reverse().join('.'),
      },
    ];
  },
};

export const EC2_LOOKUPS: readonly LookupKind<Args, Ec2>[] = [
  ami,
  vpc,
  subnet,
  subnets,
  securityGroup,
  zones,
  region,
  callerIdentity,
  partition,
];
