import { uniq } from 'es-toolkit';
import { z } from 'zod';
import {
  asSet,
  block,
  flag,
  id,
  integer,
  ipv4,
  matching,
  oneOf,
  repeated,
  setOf,
  tagMap,
  text,
} from '../../../language/fields.js';
import { byteLength } from '../../../model/json.js';
import type { Effect } from '../../../model/plan.js';
import type { Member } from '../../../model/record.js';
import { IN_DOUBT } from '../../../model/steps.js';
import { claim, needs } from '../../schema.js';
import type { Ec2Schema } from '../kind.js';
import { TAG_ACTIONS, TERMINATION_ACTIONS } from '../shared/permissions.js';
import { marketOptions } from '../shared/spot-fields.js';
import { describeInstance } from './label.js';
import { instanceView } from './terraform.js';

const MAX_USER_DATA_BYTES = 16 * 1024;

export const VOLUME_TYPES = ['gp2', 'gp3', 'io1', 'io2', 'st1', 'sc1', 'standard'] as const;

const diskFields = {
  volume_size: integer(1, 65536).optional().describe('In GiB.'),
  volume_type: oneOf(...VOLUME_TYPES)
    .optional()
    .describe('The EBS volume type.'),
  iops: integer(100, 256000).optional().describe('For gp3, io1 and io2.'),
  throughput: integer(125, 2000).optional().describe('In MiB/s, for gp3.'),
  encrypted: flag().optional().describe('Whether the disk is encrypted.'),
  kms_key_id: text().optional().describe('The key to encrypt it with.'),
  delete_on_termination: flag().default(true).describe('If false, the disk outlives the instance and keeps billing.'),
};

/** What every way of launching an instance takes. */
export const launchFields = {
  ami: id('ami').describe('The image to boot.'),
  instance_type: matching(/^[a-z][a-z0-9-]*\.[a-z0-9-]+$/, 'an instance type such as t3.micro').describe(
    'The instance type.',
  ),
  subnet_id: id('subnet').optional().describe("Left unset, one of the default VPC's."),
  availability_zone: text().optional().describe("Left unset, the subnet's, or one that EC2 picks."),
  vpc_security_group_ids: setOf(id('sg'))
    .refine((groups) => groups.length > 0, "must not be empty: leave it out for the VPC's default group")
    .optional()
    .describe("Left unset, the VPC's default group."),
  placement_group: text().optional().describe('The name of a placement group.'),
  key_name: text().optional().describe('The key pair to log in with.'),
  iam_instance_profile: text().optional().describe('The name of an instance profile.'),
  user_data: text({ min: 0 })
    .refine((data) => byteLength(data) <= MAX_USER_DATA_BYTES, "is over EC2's limit of 16 KB")
    .optional()
    .describe('Plain text, at most 16 KB. Plans and records hold only its digest.'),
  associate_public_ip_address: flag().optional().describe("Left unset, as the subnet's setting says."),
  private_ip: ipv4().optional().describe('A fixed address in the subnet.'),
  monitoring: flag().default(false).describe('Detailed monitoring.'),
  ebs_optimized: flag().optional().describe('Left unset, as the instance type has it.'),
  root_block_device: block(diskFields)
    .optional()
    .describe("The root disk. What is left unset, and has no default, follows the image's."),
  tags: tagMap(),
  volume_tags: tagMap("For the disks made at launch, added to the stack's own tags."),
};

const schema = z.object({
  ...launchFields,
  user_data: launchFields.user_data.describe(
    `${launchFields.user_data.description} A change replaces the instance, unless \`user_data_replace_on_change\` is false.`,
  ),
  user_data_replace_on_change: flag()
    .optional()
    .describe(
      'If false, a change to `user_data` stops the instance, sets it and starts the instance again. Left unset, it replaces the instance, except in a `.tf` file.',
    ),
  metadata_options: block({
    http_endpoint: oneOf('enabled', 'disabled').optional().describe('Whether the metadata service answers.'),
    http_tokens: oneOf('optional', 'required').optional().describe('`required` turns IMDSv1 off.'),
    http_put_response_hop_limit: integer(1, 64).optional().describe('How far a token may travel.'),
    http_protocol_ipv6: oneOf('enabled', 'disabled').optional().describe('Whether it answers over IPv6.'),
    instance_metadata_tags: oneOf('enabled', 'disabled').optional().describe('Whether it serves the tags.'),
  })
    .optional()
    .describe('The instance metadata service.'),
  ebs_block_device: repeated(
    block({
      device_name: text().describe('Such as `/dev/sdf`.'),
      snapshot_id: id('snap').optional().describe('What to fill it from.'),
      ...diskFields,
    }),
  )
    .refine((disks) => uniq(disks.map((disk) => disk.device_name)).length === disks.length, 'names a device twice')
    .overwrite(asSet)
    .optional()
    .describe('Further disks that are made at launch. For one that outlasts a replacement, use `aws_ebs_volume`.'),
  instance_market_options: marketOptions.optional().describe('Makes it a Spot Instance.'),
  capacity_reservation_specification: block({
    capacity_reservation_preference: oneOf('open', 'none', 'capacity-reservations-only')
      .optional()
      .describe('Whether it takes any open reservation that matches.'),
    capacity_reservation_target: block({
      capacity_reservation_id: id('cr').optional().describe('The reservation to launch into.'),
      capacity_reservation_resource_group_arn: text().optional().describe('Or a group of them.'),
    })
      .refine((target) => Object.keys(target).length === 1, 'set exactly one of its two arguments')
      .optional()
      .describe('A particular reservation.'),
  })
    .optional()
    .describe('The capacity reservation that it uses.'),
  disable_api_termination: flag()
    .default(false)
    .describe('Termination protection. It has to be turned off, by an apply, before the instance can be deleted.'),
});

export type InstanceArgs = z.output<typeof schema>;

/** The root disk's arguments that ModifyVolume changes. EC2 allows only a few such changes a day, and no shrinking. */
export const ROOT_DISK_SHAPE = ['volume_size', 'volume_type', 'iops', 'throughput'].map(
  (name) => `root_block_device.${name}`,
);

export const RESIZING = ['instance_type', 'ebs_optimized'];

/** The arguments that EC2 changes only on a stopped instance. */
export const NEED_A_STOP = [...RESIZING, 'user_data'];

/** Of Spot Instances, EC2 stops only those with a persistent request. */
export function canStop({ instance_market_options: market }: InstanceArgs): boolean {
  return market === undefined || market.spot_options.spot_instance_type === 'persistent';
}

function takesUserDataInPlace(before: InstanceArgs, after: Partial<InstanceArgs>): boolean {
  // Going back to the stack file from before an interrupted update must not cost the instance.
  const isRepair =
    before.user_data === IN_DOUBT || (before.user_data !== undefined && before.user_data === after.user_data);
  return canStop(before) && !(after.user_data_replace_on_change ?? !isRepair);
}

function interruption(member: Member): Effect[] {
  if (member.attributes.instance_state === 'stopped') return [];
  return member.attributes.public_ip ? ['downtime', 'new public address'] : ['downtime'];
}

export const instanceSchema: Ec2Schema<InstanceArgs> = {
  type: 'aws_instance',
  summary: 'An EC2 instance.',
  schema,
  attributes: {
    id: 'The instance ID.',
    arn: 'Its ARN.',
    instance_state: 'Its state when it was last read, such as `running`.',
    availability_zone: 'Its zone.',
    subnet_id: 'Its subnet.',
    vpc_security_group_ids: 'Its security groups.',
    private_ip: 'Its private address.',
    private_dns: 'Its private DNS name.',
    public_ip: 'Its public address, or empty text.',
    public_dns: 'Its public DNS name, or empty text.',
    primary_network_interface_id: 'Its first network interface.',
    spot_instance_request_id: 'The request of a Spot Instance, or empty text.',
    root_device_name: 'Such as `/dev/xvda`.',
    root_volume_id: 'Its root disk, or empty text.',
    ebs_volume_ids: 'The disks of its `ebs_block_device`, as a map by device. Null if it has none.',
    // Under an argument's name, these would change what a stack file reads where that argument is unset.
    is_ebs_optimized: 'Whether it is EBS-optimized, also where `ebs_optimized` is unset.',
    metadata_service: 'A map of all its `metadata_options`, also those that are unset.',
    tenancy: '`default`, `dedicated` or `host`.',
    placement_group_id: 'The ID of its placement group, or empty text.',
    placement_partition_number: 'Its partition in that group, or 0.',
    cpu_options: 'A map of its `core_count`, `threads_per_core`, `amd_sev_snp` and `nested_virtualization`.',
    private_dns_name_options:
      'A map of its `hostname_type`, `enable_resource_name_dns_a_record` and `enable_resource_name_dns_aaaa_record`.',
  },
  terraform: instanceView,
  permissions: [
    'RunInstances',
    'StopInstances',
    'StartInstances',
    ...TERMINATION_ACTIONS,
    'CancelSpotInstanceRequests',
    'ModifyInstanceAttribute',
    'ModifyInstanceMetadataOptions',
    'MonitorInstances',
    'UnmonitorInstances',
    'AssociateIamInstanceProfile',
    'ReplaceIamInstanceProfileAssociation',
    'DisassociateIamInstanceProfile',
    'ModifyVolume',
    ...TAG_ACTIONS,
  ],
  ifUnanswered: 'resend',
  launchSize: 500,
  rolls: true,
  options: {
    overridable: [
      'instance_type',
      'ami',
      'subnet_id',
      'availability_zone',
      'instance_market_options',
      'placement_group',
      'capacity_reservation_specification',
    ],
    decides: { subnet_id: 'availability_zone' },
    describe: describeInstance,
    leavesRequests: (args) => args.instance_market_options !== undefined,
  },
  zone: { argument: 'availability_zone', decidedBy: 'subnet_id' },
  protectedBy: 'disable_api_termination',
  secret: ['user_data'],
  repeatedIn: {
    ebs_optimized: 'is_ebs_optimized',
    metadata_options: 'metadata_service',
    ebs_block_device: 'ebs_volume_ids',
  },
  steering: ['user_data_replace_on_change'],
  clearedWhenUnset: ['instance_market_options', 'capacity_reservation_specification'],
  keptWhenUnset: ['associate_public_ip_address', 'ebs_optimized'],
  updatable: [
    ...NEED_A_STOP,
    ...ROOT_DISK_SHAPE,
    'root_block_device.delete_on_termination',
    'vpc_security_group_ids',
    'iam_instance_profile',
    'monitoring',
    'metadata_options',
    'disable_api_termination',
    'tags',
    'volume_tags',
  ],
  irreversible: ROOT_DISK_SHAPE,
  // A gateway cannot be detached while anything in its VPC has a public address.
  goesBefore: ['aws_internet_gateway'],
  namesOneOf: { iam_instance_profile: 'aws_iam_instance_profile' },
  claims: (args) => claim('private address', args.subnet_id, args.private_ip),
  check: (args, isSet) =>
    needs(
      !args.disable_api_termination || !isSet('instance_market_options'),
      'disable_api_termination',
      'a Spot Instance cannot have it',
    ),
  normalise: ({ ebs_block_device: disks }) => (disks?.length === 0 ? { ebs_block_device: undefined } : {}),
  forcesReplacement(path, before, after) {
    if (path === 'user_data') return !takesUserDataInPlace(before, after);
    // A Spot Instance keeps the type that its request names.
    if (RESIZING.includes(path)) return before.instance_market_options !== undefined;
    return (
      path === 'root_block_device.volume_size' &&
      (after.root_block_device?.volume_size ?? Infinity) < (before.root_block_device?.volume_size ?? 0)
    );
  },
  updateEffects: (paths, member) =>
    paths.some((path) => NEED_A_STOP.includes(path))
      ? {
          effects: interruption(member),
          changing: ['public_ip', 'public_dns', ...(paths.includes('instance_type') ? ['cpu_options'] : [])],
        }
      : { effects: [] },
  // One that an unfinished resize left stopped is meant to be running.
  carriesOver: ({ attributes, unfinished }) =>
    /^stop/.test(String(unfinished?.observed.power ?? attributes.instance_state)) ? { dormant: true } : undefined,
  // What takes its zone from an instance would otherwise be replaced along with it.
  predict: ({ subnet_id }, replaced) =>
    subnet_id !== undefined && subnet_id === replaced?.attributes.subnet_id
      ? { availability_zone: replaced.attributes.availability_zone }
      : {},
  removalEffects: (member) => [...interruption(member), 'data loss'],
};
