import { describe, expect, it } from 'vitest';
import { NEVER_MS, outcome, present, simulate, ZONE } from './harness.js';

const DISK = { AvailabilityZone: ZONE, Size: 10, VolumeType: 'gp3', ClientToken: 'disk' } as const;

async function withVolume() {
  const harness = await simulate();
  const { sim, ec2 } = harness;
  const VolumeId = present((await ec2.createVolume(DISK)).VolumeId);
  const volume = () => sim.inventory().volumes.find(({ id }) => id === VolumeId);
  await sim.until(() => volume()?.state === 'available');
  return { ...harness, VolumeId, volume };
}

describe('a volume', () => {
  it('attaches once, to a free device in its own zone, and detaches', async () => {
    const { sim, ec2, VolumeId, volume, runOne } = await withVolume();
    const InstanceId = await runOne();
    const distant = await runOne({ Placement: { AvailabilityZone: 'us-east-1b' } });
    const attach = (change = {}) => outcome(ec2.attachVolume({ VolumeId, InstanceId, Device: '/dev/sdf', ...change }));
    expect(await attach({ InstanceId: distant })).toBe('InvalidVolume.ZoneMismatch');
    expect(await attach({ Device: '/dev/xvda' })).toBe('InvalidParameterValue');
    expect([await attach(), await attach()]).toEqual(['ok', 'VolumeInUse']);
    expect(await outcome(ec2.deleteVolume({ VolumeId }))).toBe('VolumeInUse');

    await sim.until(() => volume()?.attachmentState === 'attached');
    expect(volume()).toMatchObject({ state: 'in-use', instanceId: InstanceId, deleteOnTermination: false });
    await ec2.detachVolume({ VolumeId });
    await sim.until(() => volume()?.state === 'available');
    expect(await outcome(ec2.detachVolume({ VolumeId }))).toBe('IncorrectState');
  });

  it('outlives an instance that it was attached to after launch', async () => {
    const { sim, ec2, VolumeId, runOne, terminate } = await withVolume();
    const InstanceId = await runOne();
    await ec2.attachVolume({ VolumeId, InstanceId, Device: '/dev/sdf' });
    await terminate(InstanceId);
    expect(sim.leftovers()).toEqual([`volume ${VolumeId}`]);
  });

  it('spends its token when it is deleted', async () => {
    const { sim, ec2, VolumeId, volume } = await withVolume();
    expect(await ec2.createVolume(DISK)).toMatchObject({ VolumeId, Iops: 3000, Throughput: 125 });
    await ec2.deleteVolume({ VolumeId });
    await sim.until(() => volume() === undefined);
    expect(await outcome(ec2.createVolume(DISK))).toBe('IdempotentParameterMismatch');
  });

  it('grows, and never shrinks', async () => {
    const { sim, ec2, VolumeId, volume } = await withVolume();
    const modifications = () => ec2.describeVolumesModifications({ VolumeIds: [VolumeId] });
    expect(await outcome(ec2.modifyVolume({ VolumeId, Size: 9 }))).toBe('InvalidParameterValue');
    expect(await outcome(modifications())).toBe('InvalidVolumeModification.NotFound');
    await ec2.modifyVolume({ VolumeId, Size: 200, VolumeType: 'gp2' });
    await sim.until(() => volume()?.size === 200);
    expect(volume()).toMatchObject({ volumeType: 'gp2', iops: 600, throughput: undefined });
    expect((await modifications()).VolumesModifications).toMatchObject([{ OriginalSize: 10, TargetSize: 200 }]);
  });

  it('takes one modification at a time', async () => {
    const { sim, ec2, run } = await simulate({ timing: { settleMs: NEVER_MS } });
    await run();
    const VolumeId = present(sim.inventory().volumes[0]).id;
    await ec2.modifyVolume({ VolumeId, Size: 20 });
    expect(await outcome(ec2.modifyVolume({ VolumeId, Size: 30 }))).toBe('IncorrectModificationState');
  });
});
