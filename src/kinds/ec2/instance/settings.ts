// What EC2 changes on an instance while it runs.
import {
  AssociateIamInstanceProfileCommand,
  DescribeIamInstanceProfileAssociationsCommand,
  DisassociateIamInstanceProfileCommand,
  ModifyInstanceAttributeCommand,
  ModifyInstanceMetadataOptionsCommand,
  MonitorInstancesCommand,
  ReplaceIamInstanceProfileAssociationCommand,
  UnmonitorInstancesCommand,
} from '@aws-sdk/client-ec2';
import { OwnerTag } from '../../../model/tags.js';
import { notYet } from '../../errors.js';
import type { Ec2 } from '../client/ec2.js';
import { exactly, tagsFrom } from '../client/filters.js';
import type { Ec2Step } from '../kind.js';
import { required, retag } from '../shared/calls.js';
import { reshapeDisk } from '../shared/disk-shape.js';
import { metadataOptions } from './launch.js';
import { rootDiskOf, visibleInstance, volumesById } from './read.js';
import { type InstanceArgs, ROOT_DISK_SHAPE } from './schema.js';
import { requestOf } from './spot.js';

/** The root disk, and any other that the launch made. One that was attached later has its own tags. */
async function launchDisks(ec2: Ec2, id: string): Promise<string[]> {
  const found = await visibleInstance(ec2, id);
  const attempt = tagsFrom(found.Tags)[OwnerTag.attempt];
  const root = rootDiskOf(found).id;
  if (!root) throw notYet('NotVisible', `EC2 does not show the disks of ${id} yet`);
  const others = (found.BlockDeviceMappings ?? []).flatMap(({ Ebs }) =>
    Ebs?.VolumeId && Ebs.VolumeId !== root ? [Ebs.VolumeId] : [],
  );
  const ours = (await volumesById(ec2, others)).filter(({ Tags }) => tagsFrom(Tags)[OwnerTag.attempt] === attempt);
  return [root, ...ours.flatMap(({ VolumeId }) => VolumeId ?? [])];
}

export async function setProtection(ec2: Ec2, InstanceId: string, Value: boolean): Promise<void> {
  await ec2.send(new ModifyInstanceAttributeCommand({ InstanceId, DisableApiTermination: { Value } }));
}

export const tagInstance: Ec2Step<InstanceArgs> = {
  name: 'tag',
  on: ['tags'],
  act: (ec2, member) => retag(ec2, [member.id, ...requestOf(member)], member.from.tags, member.to.tags),
};

export const settingSteps: Ec2Step<InstanceArgs>[] = [
  {
    name: 'tag the disks',
    on: ['volume_tags'],
    act: async (ec2, { id, from, to }) => retag(ec2, await launchDisks(ec2, id), from.volume_tags, to.volume_tags),
  },
  {
    name: 'set security groups',
    on: ['vpc_security_group_ids'],
    async act(ec2, { id, to }) {
      await ec2.send(new ModifyInstanceAttributeCommand({ InstanceId: id, Groups: to.vpc_security_group_ids }));
    },
  },
  {
    name: 'set monitoring',
    on: ['monitoring'],
    async act(ec2, { id, to }) {
      if (to.monitoring) await ec2.send(new MonitorInstancesCommand({ InstanceIds: [id] }));
      else await ec2.send(new UnmonitorInstancesCommand({ InstanceIds: [id] }));
    },
  },
  {
    name: 'set termination protection',
    on: ['disable_api_termination'],
    act: (ec2, { id, to }) => setProtection(ec2, id, to.disable_api_termination),
  },
  {
    name: 'set metadata options',
    on: ['metadata_options'],
    async act(ec2, { id, to }) {
      await ec2.send(new ModifyInstanceMetadataOptionsCommand({ InstanceId: id, ...metadataOptions(to) }));
    },
  },
  {
    name: 'set the instance profile',
    on: ['iam_instance_profile'],
    async act(ec2, { id, to: { iam_instance_profile: Name } }) {
      const Filters = exactly({ 'instance-id': id });
      const associations = await ec2.list(
        (NextToken) => new DescribeIamInstanceProfileAssociationsCommand({ Filters, NextToken }),
        (page) => page.IamInstanceProfileAssociations,
      );
      const { AssociationId } =
        associations.find(({ State }) => State === 'associated' || State === 'associating') ?? {};
      if (Name === undefined) {
        if (AssociationId) await ec2.send(new DisassociateIamInstanceProfileCommand({ AssociationId }));
        else if (associations.length === 0 && (await visibleInstance(ec2, id)).IamInstanceProfile)
          throw notYet('NotVisible', `EC2 does not yet show how ${id} has its profile`);
      } else if (AssociationId) {
        await ec2.send(
          new ReplaceIamInstanceProfileAssociationCommand({ AssociationId, IamInstanceProfile: { Name } }),
        );
      } else {
        await ec2.send(new AssociateIamInstanceProfileCommand({ InstanceId: id, IamInstanceProfile: { Name } }));
      }
    },
  },
  {
    name: 'set what becomes of the root disk',
    on: ['root_block_device.delete_on_termination'],
    async act(ec2, { id, to }) {
      const { RootDeviceName: DeviceName } = await visibleInstance(ec2, id);
      const Ebs = { DeleteOnTermination: to.root_block_device?.delete_on_termination ?? true };
      await ec2.send(
        new ModifyInstanceAttributeCommand({ InstanceId: id, BlockDeviceMappings: [{ DeviceName, Ebs }] }),
      );
    },
  },
  {
    name: 'wait until that shows',
    on: ['root_block_device.delete_on_termination'],
    until: ({ args }, { to }) =>
      args.root_block_device?.delete_on_termination === (to.root_block_device?.delete_on_termination ?? true)
        ? { state: 'done' }
        : { state: 'waiting', code: 'NotModifiedYet' },
  },
  {
    name: 'reshape the root disk',
    on: ROOT_DISK_SHAPE,
    async act(ec2, { id, to: { root_block_device: disk } }) {
      const volumeId = required(rootDiskOf(await visibleInstance(ec2, id)).id, 'root disk');
      await reshapeDisk(ec2, volumeId, {
        Size: disk?.volume_size,
        VolumeType: disk?.volume_type,
        Iops: disk?.iops,
        Throughput: disk?.throughput,
      });
    },
  },
];
