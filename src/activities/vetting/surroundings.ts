// Reads the resources that a plan's requests name, in one batch for each kind.
import { DescribeAvailabilityZonesCommand, DescribeSnapshotsCommand } from '@aws-sdk/client-ec2';
import { unique } from '../../model/lists.js';
import type { Observation } from '../../resources/kind.js';
import type { Ec2 } from '../aws/ec2.js';
import { byIds } from '../aws/filters.js';
import { driverOf } from '../drivers/index.js';
import { ifAllowed, type Subject, textsNamed } from './subject.js';

/** A sort of thing that an argument can name. */
interface Sort {
  noun: string;
  arguments: string[];
  /** Where those arguments can name other things too, what this sort's IDs start with. */
  prefix?: string;
  /** The kind whose own argument of that name makes one, and does not refer to one. */
  madeBy?: string;
  /** Each observation's ID is what the arguments know it by. */
  read(ec2: Ec2, names: string[]): Promise<Observation[]>;
}

function searching(type: string, filter: string, nameOf = (seen: Observation): string => seen.id): Sort['read'] {
  return async (ec2, names) => {
    const found = await byIds(
      filter,
      names,
      async (filters) => (await driverOf(`${type}.any`).search?.(ec2, filters)) ?? [],
    );
    return found.map((seen) => ({ ...seen, id: nameOf(seen) }));
  };
}

const byName = ({ attributes }: Observation): string => String(attributes.id);

async function readSnapshots(ec2: Ec2, ids: string[]): Promise<Observation[]> {
  const snapshots = await byIds('snapshot-id', ids, (Filters) =>
    ec2.list(
      (NextToken) => new DescribeSnapshotsCommand({ Filters, NextToken }),
      (page) => page.Snapshots,
    ),
  );
  return snapshots.map(({ SnapshotId = '', State, VolumeSize }) => ({
    id: SnapshotId,
    status: State === 'error' ? 'failed' : 'ready',
    args: { size: VolumeSize },
    attributes: {},
  }));
}

async function readZones(ec2: Ec2): Promise<Observation[]> {
  const { AvailabilityZones = [] } = await ec2.send(new DescribeAvailabilityZonesCommand({}));
  return AvailabilityZones.flatMap(({ ZoneName = '', ZoneId = '' }) =>
    [ZoneName, ZoneId].map((id): Observation => ({ id, status: 'ready', args: {}, attributes: {} })),
  );
}

// A group that a rule names as its peer is left out: it can be in another account, which no read shows.
export const SORTS = {
  vpc: { noun: 'VPC', arguments: ['vpc_id'], read: searching('aws_vpc', 'vpc-id') },
  subnet: { noun: 'subnet', arguments: ['subnet_id', 'subnet_ids'], read: searching('aws_subnet', 'subnet-id') },
  group: {
    noun: 'security group',
    arguments: ['vpc_security_group_ids', 'security_group_id'],
    read: searching('aws_security_group', 'group-id'),
  },
  keyPair: {
    noun: 'key pair',
    arguments: ['key_name'],
    madeBy: 'aws_key_pair',
    read: searching('aws_key_pair', 'key-name', byName),
  },
  placementGroup: {
    noun: 'placement group',
    arguments: ['placement_group'],
    read: searching('aws_placement_group', 'group-name', byName),
  },
  instance: {
    noun: 'instance',
    arguments: ['instance_id', 'instance'],
    read: searching('aws_instance', 'instance-id'),
  },
  volume: { noun: 'disk', arguments: ['volume_id'], read: searching('aws_ebs_volume', 'volume-id') },
  address: { noun: 'Elastic IP address', arguments: ['allocation_id'], read: searching('aws_eip', 'allocation-id') },
  routeTable: {
    noun: 'route table',
    arguments: ['route_table_id'],
    read: searching('aws_route_table', 'route-table-id'),
  },
  acl: { noun: 'network ACL', arguments: ['network_acl_id'], read: searching('aws_network_acl', 'network-acl-id') },
  natGateway: {
    noun: 'NAT gateway',
    arguments: ['nat_gateway_id'],
    read: searching('aws_nat_gateway', 'nat-gateway-id'),
  },
  gateway: {
    noun: 'internet gateway',
    arguments: ['gateway_id'],
    prefix: 'igw-',
    read: searching('aws_internet_gateway', 'internet-gateway-id'),
  },
  snapshot: { noun: 'snapshot', arguments: ['snapshot_id'], read: readSnapshots },
  zone: { noun: 'zone', arguments: ['availability_zone', 'availability_zone_id'], read: readZones },
} satisfies Record<string, Sort>;

export const ALL_SORTS: Sort[] = Object.values(SORTS);

export function namesIn({ draft, asked }: Subject, sort: Sort): string[] {
  if (sort.madeBy === draft.kind.type) return [];
  return textsNamed(asked, sort.arguments).filter((name) => name.startsWith(sort.prefix ?? ''));
}

/** For each sort that could be read, those that exist and can be used. */
export type Surroundings = ReadonlyMap<Sort, ReadonlyMap<string, Observation>>;

export async function readSurroundings(ec2: Ec2, subjects: Subject[]): Promise<Surroundings> {
  const surroundings = new Map<Sort, Map<string, Observation>>();
  const reads = ALL_SORTS.map(async (sort) => {
    const names = unique(subjects.flatMap((subject) => namesIn(subject, sort)));
    const found = names.length > 0 ? await ifAllowed(sort.read(ec2, names)) : [];
    const usable = found?.filter(({ status }) => status === 'ready' || status === 'pending');
    if (usable) surroundings.set(sort, new Map(usable.map((seen) => [seen.id, seen])));
  });
  await Promise.all(reads);
  return surroundings;
}
