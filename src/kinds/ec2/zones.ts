import { DescribeAvailabilityZonesCommand } from '@aws-sdk/client-ec2';
import type { Ec2 } from './client/ec2.js';
import { byIds } from './client/filters.js';
import { volumesById } from './instance/read.js';
import { describeSubnets } from './subnet/index.js';

/** The name of the zone of each subnet, disk or zone ID. It leaves out what EC2 does not show. */
export async function readZones(ec2: Ec2, ids: string[]): Promise<Map<string, string>> {
  const subnetIds = ids.filter((id) => id.startsWith('subnet-'));
  const volumeIds = ids.filter((id) => id.startsWith('vol-'));
  const hasZoneIds = subnetIds.length + volumeIds.length < ids.length;
  const [subnets, volumes, zones] = await Promise.all([
    byIds('subnet-id', subnetIds, (filters) => describeSubnets(ec2, filters)),
    volumesById(ec2, volumeIds),
    hasZoneIds ? ec2.send(new DescribeAvailabilityZonesCommand({})) : undefined,
  ]);
  const pairs = [
    ...subnets.map((found) => [found.SubnetId, found.AvailabilityZone]),
    ...volumes.map((found) => [found.VolumeId, found.AvailabilityZone]),
    ...(zones?.AvailabilityZones ?? []).map((found) => [found.ZoneId, found.ZoneName]),
  ];
  return new Map(pairs.flatMap(([id, zone]) => (id && zone ? [[id, zone]] : [])));
}
