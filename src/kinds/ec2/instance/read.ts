import {
  DescribeInstanceAttributeCommand,
  DescribeInstancesCommand,
  DescribeVolumesCommand,
  type Filter,
  type Instance,
  type Volume,
} from '@aws-sdk/client-ec2';
import { forEachAsync } from 'es-toolkit';
import { asSet } from '../../../language/fields.js';
import type { JsonObject } from '../../../model/json.js';
import { indexById } from '../../../model/lists.js';
import { isImportKey, OwnerTag } from '../../../model/tags.js';
import { notYet, tolerating } from '../../errors.js';
import type { Existing } from '../../kind.js';
import type { Observation } from '../../schema.js';
import type { Ec2 } from '../client/ec2.js';
import { tagsFrom } from '../client/filters.js';
import { type Listing, readByIds } from '../client/listing.js';
import { isPassingDeath, NOT_FOUND } from '../errors.js';
import { hostAttributes } from './host.js';
import { type InstanceArgs, VOLUME_TYPES } from './schema.js';

export function describeInstances(ec2: Ec2, Filters: Filter[], InstanceIds?: string[]): Promise<Instance[]> {
  return ec2.list(
    (NextToken) => new DescribeInstancesCommand({ Filters, InstanceIds, NextToken }),
    (page) => page.Reservations?.flatMap(({ Instances = [] }) => Instances),
  );
}

/** EC2 can answer for an instance that it has forgotten with an empty list. A live one would still have its disks. */
async function isForgotten(ec2: Ec2, InstanceId: string): Promise<boolean> {
  const command = new DescribeInstanceAttributeCommand({ InstanceId, Attribute: 'blockDeviceMapping' });
  return !(await tolerating(NOT_FOUND.instance, ec2.send(command)))?.BlockDeviceMappings?.length;
}

export const INSTANCES: Listing<Instance> = {
  idFilter: 'instance-id',
  notFound: NOT_FOUND.instance,
  idOf: ({ InstanceId }) => InstanceId,
  describe: describeInstances,
  isGone: isForgotten,
};

export function instancesById(ec2: Ec2, ids: string[]): Promise<Instance[]> {
  return readByIds(ec2, INSTANCES, ids);
}

export async function visibleInstance(ec2: Ec2, id: string): Promise<Instance> {
  const [found] = await instancesById(ec2, [id]);
  if (!found) throw notYet('NotVisible', `EC2 does not show ${id} yet`);
  return found;
}

export function describeVolumes(ec2: Ec2, Filters: Filter[], VolumeIds?: string[]): Promise<Volume[]> {
  return ec2.list(
    (NextToken) => new DescribeVolumesCommand({ Filters, VolumeIds, NextToken }),
    (page) => page.Volumes,
  );
}

const VOLUMES: Listing<Volume> = {
  idFilter: 'volume-id',
  notFound: NOT_FOUND.volume,
  idOf: ({ VolumeId }) => VolumeId,
  describe: describeVolumes,
};

export function volumesById(ec2: Ec2, ids: string[]): Promise<Volume[]> {
  return readByIds(ec2, VOLUMES, ids);
}

export function rootDiskOf({ BlockDeviceMappings, RootDeviceName }: Instance): { id?: string; kept: boolean } {
  const disk = BlockDeviceMappings?.find(({ DeviceName }) => DeviceName === RootDeviceName)?.Ebs;
  return { id: disk?.VolumeId, kept: disk?.DeleteOnTermination === false };
}

const STATUSES: Record<string, Observation['status']> = {
  pending: 'pending',
  'shutting-down': 'deleting',
  terminated: 'gone',
};

/** Of the disks that it was launched with, those that would outlive it. One attached later is not its own. */
function keptDisks(
  { BlockDeviceMappings = [], RootDeviceName }: Instance,
  stated?: InstanceArgs,
): string[] | undefined {
  const devices = [RootDeviceName, ...(stated?.ebs_block_device ?? []).map((disk) => disk.device_name)];
  const kept = BlockDeviceMappings.flatMap(({ DeviceName, Ebs }) =>
    devices.includes(DeviceName) && Ebs?.DeleteOnTermination === false ? (Ebs.VolumeId ?? []) : [],
  );
  return kept.length > 0 ? kept : undefined;
}

/** Of the further disks that it was launched with, by device. */
function furtherVolumeIds({ BlockDeviceMappings = [] }: Instance, stated?: InstanceArgs): JsonObject | undefined {
  const ids = stated?.ebs_block_device?.map(({ device_name }) => [
    device_name,
    BlockDeviceMappings.find(({ DeviceName }) => DeviceName === device_name)?.Ebs?.VolumeId ?? '',
  ]);
  return ids && Object.fromEntries(ids);
}

export function observeInstance(ec2: Ec2, found: Instance, stated?: InstanceArgs): Observation<InstanceArgs> {
  const state = found.State?.Name ?? 'pending';
  const status = STATUSES[state] ?? 'ready';
  const reason = status === 'deleting' || status === 'gone' ? found.StateReason : undefined;
  const root = rootDiskOf(found);
  const metadata = found.MetadataOptions;
  const metadata_options = metadata && {
    http_endpoint: metadata.HttpEndpoint,
    http_tokens: metadata.HttpTokens,
    http_put_response_hop_limit: metadata.HttpPutResponseHopLimit,
    http_protocol_ipv6: metadata.HttpProtocolIpv6,
    instance_metadata_tags: metadata.InstanceMetadataTags,
  };
  const tags = tagsFrom(found.Tags);
  const placement = {
    availability_zone: found.Placement?.AvailabilityZone,
    subnet_id: found.SubnetId,
    private_ip: found.PrivateIpAddress,
    vpc_security_group_ids: asSet((found.SecurityGroups ?? []).flatMap(({ GroupId }) => GroupId ?? [])),
  };
  return {
    id: found.InstanceId ?? '',
    status,
    code: reason?.Code ?? state,
    isWorthRetrying: isPassingDeath(reason?.Code ?? state),
    message: reason?.Message?.replace(`${reason.Code}: `, ''),
    args: {
      ...placement,
      ami: found.ImageId,
      instance_type: found.InstanceType,
      placement_group: found.Placement?.GroupName || null,
      key_name: found.KeyName ?? null,
      iam_instance_profile: found.IamInstanceProfile?.Arn?.split('/').at(-1) ?? null,
      monitoring: ['enabled', 'pending'].includes(found.Monitoring?.State ?? ''),
      ebs_optimized: found.EbsOptimized,
      root_block_device: root.id ? { delete_on_termination: !root.kept } : undefined,
      metadata_options,
    },
    attributes: {
      ...placement,
      ...hostAttributes(found),
      is_ebs_optimized: found.EbsOptimized,
      metadata_service: metadata_options,
      root_device_name: found.RootDeviceName,
      root_volume_id: root.id ?? '',
      ebs_volume_ids: furtherVolumeIds(found, stated),
      arn: ec2.arn(`instance/${found.InstanceId}`),
      instance_state: state,
      private_dns: found.PrivateDnsName ?? '',
      public_ip: found.PublicIpAddress ?? '',
      public_dns: found.PublicDnsName ?? '',
      spot_instance_request_id: found.SpotInstanceRequestId ?? '',
      primary_network_interface_id: found.NetworkInterfaces?.find(({ Attachment }) => Attachment?.DeviceIndex === 0)
        ?.NetworkInterfaceId,
    },
    tags,
    slot: found.AmiLaunchIndex,
    isCopy: found.ClientToken !== tags[OwnerTag.attempt] && !isImportKey(tags[OwnerTag.attempt] ?? ''),
    partOf: found.SpotInstanceRequestId,
    leaves: keptDisks(found, stated),
  };
}

export async function readInstances(ec2: Ec2, members: Existing<InstanceArgs>[]): Promise<Observation<InstanceArgs>[]> {
  const recorded = indexById(members);
  const instances = await instancesById(ec2, [...recorded.keys()]);
  return instances.map((found) => observeInstance(ec2, found, recorded.get(found.InstanceId ?? '')?.args));
}

/** It takes a call for each instance, so only those that are meant to be protected are asked about. */
async function readProtection(ec2: Ec2, members: Existing<InstanceArgs>[]): Promise<Map<string, boolean | undefined>> {
  const protection = new Map<string, boolean | undefined>();
  await forEachAsync(
    members.filter(({ args }) => args.disable_api_termination),
    async ({ id }) => {
      const command = new DescribeInstanceAttributeCommand({ InstanceId: id, Attribute: 'disableApiTermination' });
      protection.set(id, (await tolerating(NOT_FOUND.instance, ec2.send(command)))?.DisableApiTermination?.Value);
    },
    { concurrency: 8 },
  );
  return protection;
}

/** Also reads the root disks, whose shape and tags are arguments of the instance. */
export async function inspectInstances(
  ec2: Ec2,
  members: Existing<InstanceArgs>[],
): Promise<Observation<InstanceArgs>[]> {
  const instances = await instancesById(
    ec2,
    members.map(({ id }) => id),
  );
  const roots = await volumesById(
    ec2,
    instances.flatMap((found) => rootDiskOf(found).id ?? []),
  );
  const disks = new Map(roots.map((disk) => [disk.VolumeId, disk]));
  const recorded = indexById(members);
  const protection = await readProtection(ec2, members);
  return instances.map((found) => {
    const stated = recorded.get(found.InstanceId ?? '')?.args;
    const seen = observeInstance(ec2, found, stated);
    const disk = disks.get(rootDiskOf(found).id);
    // A stop or an Elastic IP changes whether there is a public address, so it says little about how it was launched.
    const associate_public_ip_address = stated?.associate_public_ip_address ?? found.PublicIpAddress !== undefined;
    const ofDisk = disk && {
      volume_tags: tagsFrom(disk.Tags),
      root_block_device: {
        delete_on_termination: !rootDiskOf(found).kept,
        volume_size: disk.Size,
        volume_type: VOLUME_TYPES.find((type) => type === disk.VolumeType),
        iops: disk.Iops,
        throughput: disk.Throughput,
        // An account that encrypts by default overrides `false`, and a new instance would be no different.
        encrypted: stated?.root_block_device?.encrypted ?? disk.Encrypted,
      },
    };
    const disable_api_termination = protection.get(seen.id);
    return { ...seen, args: { ...seen.args, associate_public_ip_address, disable_api_termination, ...ofDisk } };
  });
}
