import {
  EC2,
  EC2ServiceException,
  type Instance,
  type ResourceType,
  type RunInstancesRequest,
  type TagSpecification,
} from '@aws-sdk/client-ec2';
import { onTestFinished } from 'vitest';
import { type Simulator, type SimulatorOptions, startSimulator } from '../../src/simulator/index.js';

export const AMI = 'ami-0123456789abcdef0';
export const ZONE = 'us-east-1a';

const FAST = { bootMs: 5, stopMs: 5, terminateMs: 5, settleMs: 5, launchPlanMs: 0 };

/** Longer than any test, for a transition that must not finish. */
export const NEVER_MS = 600_000;

export function clientConfig(sim: Simulator, region = 'us-east-1', accessKeyId = 'test') {
  return { endpoint: sim.endpoint, region, maxAttempts: 1, credentials: { accessKeyId, secretAccessKey: 'test' } };
}

/** A fast simulator and an SDK client for it, closed when the test ends. */
export async function simulate(options: SimulatorOptions = {}) {
  const sim = await startSimulator({ buckets: false, ...options, timing: { ...FAST, ...options.timing } });
  onTestFinished(() => sim.close());
  const ec2 = new EC2(clientConfig(sim));

  async function createVpc(CidrBlock = '10.0.0.0/16'): Promise<string> {
    return present((await ec2.createVpc({ CidrBlock })).Vpc?.VpcId);
  }

  async function createSubnet(VpcId: string, CidrBlock = '10.0.1.0/24', AvailabilityZone = ZONE): Promise<string> {
    return present((await ec2.createSubnet({ VpcId, CidrBlock, AvailabilityZone })).Subnet?.SubnetId);
  }

  async function createNetwork(): Promise<{ VpcId: string; SubnetId: string }> {
    const VpcId = await createVpc();
    return { VpcId, SubnetId: await createSubnet(VpcId) };
  }

  async function createGroup(VpcId: string | undefined, GroupName = 'web'): Promise<string> {
    return present((await ec2.createSecurityGroup({ VpcId, GroupName, Description: 'test' })).GroupId);
  }

  /** Resolves to the IDs, in launch order. */
  async function run(request: Partial<RunInstancesRequest> = {}): Promise<string[]> {
    const defaults = { ImageId: AMI, InstanceType: 't3.nano', MinCount: 1, MaxCount: 1 } as const;
    const { Instances = [] } = await ec2.runInstances({ ...defaults, ...request });
    return Instances.sort((a, b) => present(a.AmiLaunchIndex) - present(b.AmiLaunchIndex)).map((instance) =>
      present(instance.InstanceId),
    );
  }

  function reaches(id: string, state: string): Promise<void> {
    const stateNow = () => sim.inventory().instances.find((instance) => instance.id === id)?.state ?? 'terminated';
    return sim.until(() => stateNow() === state);
  }

  async function runOne(request: Partial<RunInstancesRequest> = {}): Promise<string> {
    const id = present((await run(request))[0]);
    await reaches(id, 'running');
    return id;
  }

  async function terminate(...InstanceIds: string[]): Promise<void> {
    await ec2.terminateInstances({ InstanceIds });
    await Promise.all(InstanceIds.map((id) => reaches(id, 'terminated')));
  }

  async function stop(id: string): Promise<void> {
    await ec2.stopInstances({ InstanceIds: [id] });
    await reaches(id, 'stopped');
  }

  async function readInstance(id: string): Promise<Instance> {
    return present((await ec2.describeInstances({ InstanceIds: [id] })).Reservations?.[0]?.Instances?.[0]);
  }

  return {
    sim,
    ec2,
    createVpc,
    createSubnet,
    createNetwork,
    createGroup,
    run,
    runOne,
    reaches,
    terminate,
    stop,
    readInstance,
  };
}

export function present<T>(value: T | undefined): T {
  if (value === undefined) throw new Error('Expected a value');
  return value;
}

/** How a call ended: `ok`, EC2's error code, or `no answer`. */
export function outcome(call: Promise<unknown>): Promise<string> {
  return call.then(
    () => 'ok',
    (error: unknown) => (error instanceof EC2ServiceException ? error.name : 'no answer'),
  );
}

export function tagged(ResourceType: ResourceType, tags: Record<string, string>): TagSpecification[] {
  return [{ ResourceType, Tags: Object.entries(tags).map(([Key, Value]) => ({ Key, Value })) }];
}

export function filter(Name: string, ...Values: string[]) {
  return { Filters: [{ Name, Values }] };
}
