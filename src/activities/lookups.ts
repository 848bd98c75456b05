import { DescribeAvailabilityZonesCommand, DescribeImagesCommand, type Filter } from '@aws-sdk/client-ec2';
import { walkGraph } from '../model/graph.js';
import type { JsonObject } from '../model/json.js';
import type { Args } from '../model/record.js';
import type { LookupKind } from '../resources/kind.js';
import * as lookups from '../resources/lookups.js';
import { argumentsOf } from '../stack/arguments.js';
import type { CompiledStack } from '../stack/compile.js';
import { namesUsed } from '../stack/references.js';
import { scopeOf } from '../stack/scope.js';
import type { Ec2 } from './aws/ec2.js';
import { ProblemError } from './aws/errors.js';
import { exactly, inBatches, tagsFrom } from './aws/filters.js';
import { describeSubnets } from './drivers/network/subnet.js';
import { describeVpcs } from './drivers/network/vpc.js';
import { describeGroups } from './drivers/rules/permissions.js';

interface LookupDriver<A extends Args = Args> {
  kind: LookupKind<A>;
  /** Everything that matches. The lookup succeeds if that is exactly one. */
  matches(ec2: Ec2, query: A): Promise<JsonObject[]>;
}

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

const ami: LookupDriver<lookups.AmiQuery> = {
  kind: lookups.amiLookup,
  async matches(ec2, query) {
    const images = await matching(filtersOf(query), 'ImageId', (Filters) =>
      ec2.list(
        (NextToken) => new DescribeImagesCommand({ Owners: query.owners, Filters, NextToken }),
        (page) => page.Images,
      ),
    );
    return sortedBy(images, (image) => `${image.CreationDate} ${image.ImageId}`)
      .slice(query.most_recent ? -1 : 0)
      .map((image) => ({
        id: image.ImageId,
        image_id: image.ImageId,
        name: image.Name,
        architecture: image.Architecture,
        owner_id: image.OwnerId,
        creation_date: image.CreationDate,
        root_device_name: image.RootDeviceName,
      }));
  },
};

const vpc: LookupDriver<lookups.VpcQuery> = {
  kind: lookups.vpcLookup,
  async matches(ec2, query) {
    const filters = filtersOf(query, { 'vpc-id': query.id, 'is-default': query.default, cidr: query.cidr_block });
    return (await matching(filters, 'VpcId', (batch) => describeVpcs(ec2, batch))).map((found) => ({
      id: found.VpcId,
      arn: ec2.arn(`vpc/${found.VpcId}`),
      cidr_block: found.CidrBlock,
      default: found.IsDefault,
      owner_id: found.OwnerId,
      tags: tagsFrom(found.Tags),
    }));
  },
};

const subnet: LookupDriver<lookups.SubnetQuery> = {
  kind: lookups.subnetLookup,
  async matches(ec2, query) {
    const filters = filtersOf(query, {
      'subnet-id': query.id,
      'vpc-id': query.vpc_id,
      'cidr-block': query.cidr_block,
      'availability-zone': query.availability_zone,
      'default-for-az': query.default_for_az,
    });
    return (await matching(filters, 'SubnetId', (batch) => describeSubnets(ec2, batch))).map((found) => ({
      id: found.SubnetId,
      arn: ec2.arn(`subnet/${found.SubnetId}`),
      vpc_id: found.VpcId,
      cidr_block: found.CidrBlock,
      availability_zone: found.AvailabilityZone,
      availability_zone_id: found.AvailabilityZoneId,
      map_public_ip_on_launch: found.MapPublicIpOnLaunch,
      tags: tagsFrom(found.Tags),
    }));
  },
};

const subnets: LookupDriver<lookups.SubnetsQuery> = {
  kind: lookups.subnetsLookup,
  async matches(ec2, query) {
    const found = await matching(filtersOf(query), 'SubnetId', (batch) => describeSubnets(ec2, batch));
    return [
      { ids: sortedBy(found, (one) => `${one.AvailabilityZone} ${one.SubnetId}`).flatMap((one) => one.SubnetId ?? []) },
    ];
  },
};

const securityGroup: LookupDriver<lookups.SecurityGroupQuery> = {
  kind: lookups.securityGroupLookup,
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

const zones: LookupDriver<lookups.ZonesQuery> = {
  kind: lookups.zonesLookup,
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
    return [{ names: found.map(({ ZoneName = '' }) => ZoneName), zone_ids: found.map(({ ZoneId = '' }) => ZoneId) }];
  },
};

const LOOKUP_DRIVERS: readonly LookupDriver[] = [ami, vpc, subnet, subnets, securityGroup, zones];

/** Resolves each lookup that `pinned` lacks, side by side where they do not depend on each other. */
export async function resolveLookups(
  ec2: Ec2,
  stack: CompiledStack,
  pinned: Record<string, JsonObject> = {},
): Promise<Record<string, JsonObject>> {
  const resolved = { ...pinned };
  const open = new Map(stack.lookups.filter(({ name }) => !pinned[name]).map((lookup) => [lookup.name, lookup]));
  const needs = new Map([...open].map(([name, { uses }]) => [name, namesUsed(uses, 'data')]));
  await walkGraph(needs, async (name) => {
    const lookup = open.get(name);
    const driver = LOOKUP_DRIVERS.find(({ kind }) => kind === lookup?.kind);
    if (!lookup || !driver) throw new Error(`This worker has no driver for ${name}`);
    const scope = scopeOf({ ...stack.variables, ...resolved }, stack.readFile);
    const [match, ...others] = await driver.matches(ec2, argumentsOf({ ...lookup, scope })(null).args);
    if (!match) throw new ProblemError('invalid', 'NoMatch', `nothing matches ${name}`);
    if (others.length > 0) {
      throw new ProblemError(
        'invalid',
        'SeveralMatches',
        `${others.length + 1} things match ${name}, which needs exactly one`,
      );
    }
    resolved[name] = Object.fromEntries(Object.keys(lookup.kind.attributes).map((key) => [key, match[key] ?? null]));
  });
  return resolved;
}
