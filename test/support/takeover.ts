import { CreateSubnetCommand, CreateVpcCommand, RunInstancesCommand } from '@aws-sdk/client-ec2';
import { AMI } from './world.js';

/** What an import of the same members takes. */
export function importIds({ inventory }) {
  return Object.fromEntries(inventory.map(({ address, id }) => [address, id]));
}

export function tagged(ResourceType, tags) {
  return { TagSpecifications: [{ ResourceType, Tags: Object.entries(tags).map(([Key, Value]) => ({ Key, Value })) }] };
}

/** Makes what `cluster({ count })` describes, as someone else would. Returns the IDs by address. */
export async function buildCluster({ ec2, sim }, count) {
  const { Vpc } = await ec2.send(new CreateVpcCommand({ CidrBlock: '10.0.0.0/16' }));
  const { Subnet } = await ec2.send(
    new CreateSubnetCommand({ VpcId: Vpc.VpcId, CidrBlock: '10.0.1.0/24', AvailabilityZone: 'us-east-1a' }),
  );
  await sim.until(() => sim.inventory().subnets.every(({ state }) => state === 'available'));
  const { Instances } = await ec2.send(
    new RunInstancesCommand({
      ImageId: AMI,
      InstanceType: 't3.micro',
      SubnetId: Subnet.SubnetId,
      MinCount: count,
      MaxCount: count,
    }),
  );
  await sim.until(() => sim.inventory().instances.every(({ state }) => state === 'running'));
  return {
    'aws_vpc.main': Vpc.VpcId,
    'aws_subnet.main': Subnet.SubnetId,
    ...Object.fromEntries(Instances.map(({ InstanceId }, index) => [`aws_instance.node[${index}]`, InstanceId])),
  };
}

/** The console's "launch more like this", which copies the tags. */
export async function copyInstance({ ec2 }, { tags, subnetId }) {
  const launch = { ImageId: AMI, InstanceType: 't3.micro', SubnetId: subnetId, MinCount: 1, MaxCount: 1 };
  return (await ec2.send(new RunInstancesCommand({ ...launch, ...tagged('instance', tags) }))).Instances[0].InstanceId;
}
