// What moto holds of EC2.
import { paginateDescribeInstances } from '@aws-sdk/client-ec2';

async function cidrReservations(ec2) {
  const { Subnets } = await ec2.describeSubnets({});
  const answers = await Promise.all(Subnets.map(({ SubnetId }) => ec2.getSubnetCidrReservations({ SubnetId })));
  return { CidrReservations: answers.flatMap(({ SubnetIpv4CidrReservations = [] }) => SubnetIpv4CidrReservations) };
}

async function instances(client) {
  const Instances = [];
  for await (const { Reservations } of paginateDescribeInstances({ client }, {})) {
    Instances.push(...Reservations.flatMap((reservation) => reservation.Instances));
  }
  return { Instances };
}

/** For each list: the key of its items' IDs, and how to read it. */
const LISTS = {
  Vpcs: ['VpcId', (ec2) => ec2.describeVpcs({})],
  Subnets: ['SubnetId', (ec2) => ec2.describeSubnets({})],
  CidrReservations: ['SubnetCidrReservationId', cidrReservations],
  InternetGateways: ['InternetGatewayId', (ec2) => ec2.describeInternetGateways({})],
  NatGateways: ['NatGatewayId', (ec2) => ec2.describeNatGateways({})],
  Addresses: ['AllocationId', (ec2) => ec2.describeAddresses({})],
  RouteTables: ['RouteTableId', (ec2) => ec2.describeRouteTables({})],
  SecurityGroups: ['GroupId', (ec2) => ec2.describeSecurityGroups({})],
  NetworkAcls: ['NetworkAclId', (ec2) => ec2.describeNetworkAcls({})],
  KeyPairs: ['KeyName', (ec2) => ec2.describeKeyPairs({})],
  Volumes: ['VolumeId', (ec2) => ec2.describeVolumes({})],
  SpotInstanceRequests: ['SpotInstanceRequestId', (ec2) => ec2.describeSpotInstanceRequests({})],
  Instances: ['InstanceId', instances],
};

const ENDED = ['terminated', 'deleted', 'cancelled', 'closed'];

/** What a VPC comes with is not something that a stack made. */
function cameWithVpc({ GroupName, NetworkAclId, IsDefault, Associations }) {
  return GroupName === 'default' || (NetworkAclId && IsDefault) || Associations?.some(({ Main }) => Main);
}

async function live(ec2) {
  const lists = {};
  for (const [name, [, read]] of Object.entries(LISTS)) {
    const all = (await read(ec2))[name] ?? [];
    lists[name] = all.filter((thing) => !ENDED.includes(thing.State?.Name ?? thing.State) && !cameWithVpc(thing));
  }
  return lists;
}

/** Returns a function that lists what has been made since this call and is still there. Empty lists are left out. */
export async function watchAccount(ec2) {
  const before = await live(ec2);
  return async () => {
    const added = Object.entries(await live(ec2)).map(([name, things]) => {
      const [id] = LISTS[name];
      return [name, things.filter((thing) => !before[name].some((old) => old[id] === thing[id]))];
    });
    return Object.fromEntries(added.filter(([, things]) => things.length > 0));
  };
}
