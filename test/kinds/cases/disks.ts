import { DeleteVolumeCommand, DetachVolumeCommand } from '@aws-sdk/client-ec2';
import { expect } from 'vitest';
import { nodes } from '../../support/stacks.js';
import { tagChange } from './common.js';

const ZONE = { availability_zone: 'us-east-1a' };

const change = (how, to, volume, from) => ({ how, from, to, inventory: { volumes: [volume] } });

export const ebsVolume = {
  type: 'aws_ebs_volume',
  args: { ...ZONE, size: 20, type: 'gp3' },
  inventory: { volumes: [{ state: 'available', zone: 'us-east-1a', size: 20, volumeType: 'gp3' }] },
  deleteOutside: (ec2, { volumes }) => ec2.send(new DeleteVolumeCommand({ VolumeId: volumes[0].id })),
  changes: {
    availability_zone: change('replace', { availability_zone: 'us-east-1b' }, { zone: 'us-east-1b' }),
    size: change('update', { size: 40 }, { size: 40 }),
    type: change('update', { type: 'gp2', iops: null }, { volumeType: 'gp2', iops: 100 }, { iops: 4000 }),
    iops: change('update', { iops: 4000 }, { iops: 4000 }),
    throughput: change('update', { throughput: 250 }, { throughput: 250 }),
    snapshot_id: change('replace', { snapshot_id: 'snap-0123456789abcdef0' }, { size: 20 }),
    encrypted: change('replace', { encrypted: true }, { encrypted: true }),
    kms_key_id: change('replace', { kms_key_id: 'alias/disks' }, { kmsKeyId: 'alias/disks' }, { encrypted: true }),
    tags: tagChange('volumes'),
  },
};

const dataDisks = ({ volumes }) => volumes.filter(({ device, deleteOnTermination }) => device && !deleteOnTermination);

const attached = (disk) => (inventory) =>
  expect(dataDisks(inventory)).toMatchObject([{ attachmentState: 'attached', ...disk }]);

export const ATTACHED_DISK = {
  base: { ...nodes(ZONE), 'aws_ebs_volume.data': { ...ZONE, size: 20 } },
  args: { volume_id: '${aws_ebs_volume.data.id}', instance_id: '${aws_instance.node.id}', device_name: '/dev/sdf' },
};

export const volumeAttachment = {
  type: 'aws_volume_attachment',
  ...ATTACHED_DISK,
  inventory: attached({ device: '/dev/sdf', size: 20 }),
  deleteOutside: (ec2, inventory) => ec2.send(new DetachVolumeCommand({ VolumeId: dataDisks(inventory)[0].id })),
  exclusive: true,
  changes: {
    volume_id: {
      base: { 'aws_ebs_volume.other': { ...ZONE, size: 30 } },
      to: { volume_id: '${aws_ebs_volume.other.id}' },
      how: 'replace',
      inventory: attached({ size: 30 }),
    },
    instance_id: {
      base: { 'aws_instance.other': nodes({ ...ZONE, instance_type: 'm5.large' })['aws_instance.node'] },
      to: { instance_id: '${aws_instance.other.id}' },
      how: 'replace',
      inventory: (inventory) =>
        attached({ instanceId: inventory.instances.find(({ instanceType }) => instanceType === 'm5.large').id })(
          inventory,
        ),
    },
    device_name: { to: { device_name: '/dev/sdg' }, how: 'replace', inventory: attached({ device: '/dev/sdg' }) },
    force_detach: { to: { force_detach: true }, how: 'update', inventory: attached({ device: '/dev/sdf' }) },
  },
};
