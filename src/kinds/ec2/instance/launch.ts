import type { EbsBlockDevice } from '@aws-sdk/client-ec2';
import {
  type _InstanceType,
  type BlockDeviceMapping,
  DescribeImagesCommand,
  type InstanceMetadataOptionsRequest,
  type RunInstancesRequest,
} from '@aws-sdk/client-ec2';
import { ProblemError } from '../../errors.js';
import type { Ec2 } from '../client/ec2.js';
import type { InstanceArgs, launchFields } from './schema.js';

type LaunchArgs = Pick<InstanceArgs, keyof typeof launchFields>;
type Disk = NonNullable<LaunchArgs['root_block_device']>;

type LaunchSpecification = Pick<
  RunInstancesRequest,
  | 'ImageId'
  | 'InstanceType'
  | 'KeyName'
  | 'UserData'
  | 'EbsOptimized'
  | 'Monitoring'
  | 'IamInstanceProfile'
  | 'Placement'
  | 'BlockDeviceMappings'
  | 'NetworkInterfaces'
  | 'SubnetId'
  | 'SecurityGroupIds'
  | 'PrivateIpAddress'
>;

/** EC2 gains types faster than the SDK's list of them does, so it is EC2 that judges a name. */
function isInstanceType(name: string): name is _InstanceType {
  return name.includes('.');
}

function instanceTypeOf(name: string): _InstanceType {
  if (!isInstanceType(name))
    throw new ProblemError('invalid', 'InvalidInstanceType', `${name} is not an instance type`);
  return name;
}

/** What every way of launching an instance sends. */
export async function launchSpecification(ec2: Ec2, args: LaunchArgs): Promise<LaunchSpecification> {
  const network = { SubnetId: args.subnet_id, PrivateIpAddress: args.private_ip };
  const { associate_public_ip_address: AssociatePublicIpAddress, vpc_security_group_ids: Groups } = args;
  return {
    ImageId: args.ami,
    InstanceType: instanceTypeOf(args.instance_type),
    KeyName: args.key_name,
    UserData: args.user_data ? Buffer.from(args.user_data).toString('base64') : undefined,
    EbsOptimized: args.ebs_optimized,
    Monitoring: { Enabled: args.monitoring },
    IamInstanceProfile: args.iam_instance_profile ? { Name: args.iam_instance_profile } : undefined,
    Placement: { AvailabilityZone: args.availability_zone, GroupName: args.placement_group },
    BlockDeviceMappings: await rootDisk(ec2, args),
    // A public address can be asked for only on an interface, which then has to hold the other settings too.
    ...(AssociatePublicIpAddress === undefined
      ? { ...network, SecurityGroupIds: Groups }
      : {
          NetworkInterfaces: [
            { ...network, DeviceIndex: 0, DeleteOnTermination: true, AssociatePublicIpAddress, Groups },
          ],
        }),
  };
}

async function rootDisk(
  ec2: Ec2,
  { ami, root_block_device: disk }: LaunchArgs,
): Promise<BlockDeviceMapping[] | undefined> {
  if (!disk || Object.keys(disk).length === 0) return undefined;
  const { Images } = await ec2.send(new DescribeImagesCommand({ ImageIds: [ami] }));
  const DeviceName = Images?.[0]?.RootDeviceName;
  if (!DeviceName) throw new ProblemError('invalid', 'InvalidAMIID.NotFound', `image ${ami} is not available`);
  return [{ DeviceName, Ebs: ebsOf(disk) }];
}

function ebsOf(disk: Disk): EbsBlockDevice {
  return {
    VolumeSize: disk.volume_size,
    VolumeType: disk.volume_type,
    Iops: disk.iops,
    Throughput: disk.throughput,
    Encrypted: disk.encrypted,
    KmsKeyId: disk.kms_key_id,
    DeleteOnTermination: disk.delete_on_termination,
  };
}

/** That, and what only RunInstances takes. */
export async function runSpecification(
  ec2: Ec2,
  args: InstanceArgs,
): Promise<Omit<RunInstancesRequest, 'MinCount' | 'MaxCount'>> {
  const { BlockDeviceMappings = [], ...common } = await launchSpecification(ec2, args);
  const disks = [
    ...BlockDeviceMappings,
    ...(args.ebs_block_device ?? []).map((disk) => ({
      DeviceName: disk.device_name,
      Ebs: { ...ebsOf(disk), SnapshotId: disk.snapshot_id },
    })),
  ];
  const spot = args.instance_market_options?.spot_options;
  const reservation = args.capacity_reservation_specification;
  const target = reservation?.capacity_reservation_target;
  return {
    ...common,
    BlockDeviceMappings: disks.length > 0 ? disks : undefined,
    MetadataOptions: metadataOptions(args),
    DisableApiTermination: args.disable_api_termination || undefined,
    InstanceMarketOptions: spot && {
      MarketType: 'spot',
      SpotOptions: {
        MaxPrice: spot.max_price,
        SpotInstanceType: spot.spot_instance_type,
        InstanceInterruptionBehavior: spot.instance_interruption_behavior,
        ValidUntil: spot.valid_until ? new Date(spot.valid_until) : undefined,
      },
    },
    CapacityReservationSpecification: reservation && {
      CapacityReservationPreference: reservation.capacity_reservation_preference,
      CapacityReservationTarget: target && {
        CapacityReservationId: target.capacity_reservation_id,
        CapacityReservationResourceGroupArn: target.capacity_reservation_resource_group_arn,
      },
    },
  };
}

export function metadataOptions({
  metadata_options: options,
}: InstanceArgs): InstanceMetadataOptionsRequest | undefined {
  return (
    options && {
      HttpEndpoint: options.http_endpoint,
      HttpTokens: options.http_tokens,
      HttpPutResponseHopLimit: options.http_put_response_hop_limit,
      HttpProtocolIpv6: options.http_protocol_ipv6,
      InstanceMetadataTags: options.instance_metadata_tags,
    }
  );
}
