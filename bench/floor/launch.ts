import { setTimeout as sleep } from 'node:timers/promises';
import { EC2, type RunInstancesRequest } from '@aws-sdk/client-ec2';

export const ec2 = new EC2();

/** The floor is told how long a boot takes, so it neither polls nor overshoots. */
const bootMs = Number(process.argv[2]);

/** Launches instances that are all called `name`. `running` resolves once EC2 says that they are. */
export async function launch(
  count: number,
  name: string,
  request: Pick<RunInstancesRequest, 'ImageId' | 'SubnetId' | 'SecurityGroupIds'>,
): Promise<{ ids: string[]; running: Promise<void> }> {
  const { Instances = [] } = await ec2.runInstances({
    ...request,
    InstanceType: 't3.nano',
    MinCount: count,
    MaxCount: count,
    TagSpecifications: [{ ResourceType: 'instance', Tags: [{ Key: 'Name', Value: name }] }],
  });
  const ids = Instances.flatMap(({ InstanceId }) => InstanceId ?? []);
  return { ids, running: confirmRunning(ids) };
}

async function confirmRunning(InstanceIds: string[]): Promise<void> {
  await sleep(bootMs);
  for (;;) {
    const { Reservations = [] } = await ec2.describeInstances({ InstanceIds });
    const states = Reservations.flatMap(({ Instances = [] }) => Instances).map(({ State }) => State?.Name);
    if (!states.includes('pending')) return;
    await sleep(100);
  }
}
