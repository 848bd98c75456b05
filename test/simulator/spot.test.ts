import type { RequestSpotInstancesRequest } from '@aws-sdk/client-ec2';
import { describe, expect, it } from 'vitest';
import type { SimulatorOptions } from '../../src/simulator/index.js';
import { AMI, filter, NEVER_MS, outcome, present, simulate, tagged } from './harness.js';

const instanceType = 't3.nano';

async function withRequest(request: RequestSpotInstancesRequest, options?: SimulatorOptions) {
  const harness = await simulate(options);
  const { sim, ec2 } = harness;
  const LaunchSpecification = { ImageId: AMI, InstanceType: instanceType } as const;
  const { SpotInstanceRequests } = await ec2.requestSpotInstances({ LaunchSpecification, ...request });
  const id = present(SpotInstanceRequests?.[0]?.SpotInstanceRequestId);
  const byId = { SpotInstanceRequestIds: [id] };
  const truth = () => sim.inventory().spotRequests[0];
  const hasStatus = (status: string) => sim.until(() => truth()?.status === status);
  return {
    ...harness,
    id,
    hasStatus,
    cancel: () => ec2.cancelSpotInstanceRequests(byId),
    read: async () => present((await ec2.describeSpotInstanceRequests(byId)).SpotInstanceRequests?.[0]),
    async filled() {
      await hasStatus('fulfilled');
      return present(truth()?.instanceId);
    },
  };
}

describe('a spot request', () => {
  it('holds while the bid is low or the pool is dry, then fills with an untagged instance', async () => {
    const { sim, id, hasStatus, filled } = await withRequest(
      { SpotPrice: '0.01', TagSpecifications: tagged('spot-instances-request', { Name: 'bid' }) },
      { capacity: [{ instanceType, market: 'spot', room: 0 }] },
    );
    await hasStatus('price-too-low');
    sim.setSpotPrice({ instanceType, price: 0.005 });
    await hasStatus('capacity-not-available');
    sim.setCapacity({ instanceType, market: 'spot', room: 1 });
    await filled();
    expect(sim.inventory().instances.map(({ spotRequestId, tags }) => [spotRequestId, tags])).toEqual([[id, {}]]);
  });

  it('is cancelled once, and leaves its instance running', async () => {
    const { sim, filled, cancel, read } = await withRequest({});
    const instance = await filled();
    await cancel();
    expect(await read()).toMatchObject({
      State: 'cancelled',
      Status: { Code: 'request-canceled-and-instance-running' },
    });
    expect(sim.leftovers()).toContain(`instance ${instance}`);
    expect(await outcome(cancel())).toBe('IncorrectSpotRequestState');
  });

  it('closes with its instance when it is one-time', async () => {
    const { filled, terminate, read } = await withRequest({});
    await terminate(await filled());
    expect((await read()).State).toBe('closed');
  });

  it('launches again when it is persistent, until it is cancelled', async () => {
    const { sim, filled, terminate, cancel } = await withRequest({ Type: 'persistent' });
    const first = await filled();
    await terminate(first);
    const second = await filled();
    expect(second).not.toBe(first);
    await cancel();
    await terminate(second);
    expect(sim.leftovers()).toEqual([]);
  });

  it('takes its stopped instance with it when cancelled', async () => {
    const { filled, reaches, stop, cancel, read } = await withRequest({ Type: 'persistent' });
    const instance = await filled();
    await reaches(instance, 'running');
    await stop(instance);
    expect((await read()).State).toBe('disabled');
    await cancel();
    await reaches(instance, 'terminated');
  });

  it.each([undefined, NEVER_MS])('can fill as it is cancelled (ms: %s)', async (ms) => {
    const { sim, ec2, id, cancel, read } = await withRequest({ SpotPrice: '0.000001' });
    const fault = sim.inject({ kind: 'fill-on-cancel', ms });
    await cancel();
    expect(sim.inventory().instances).toHaveLength(ms ? 0 : 1);
    fault.release();
    expect(await read()).toMatchObject({ State: 'cancelled', InstanceId: expect.any(String) });
    expect((await ec2.describeInstances(filter('spot-instance-request-id', id))).Reservations).toHaveLength(1);
  });

  it('cannot tag its instance', async () => {
    const TagSpecifications = tagged('instance', { Name: 'bid' });
    expect(await outcome(withRequest({ TagSpecifications }))).toBe('InvalidParameterValue');
  });
});

describe('a spot launch', () => {
  const spotAt = (MaxPrice: string) =>
    ({
      ClientToken: 'spot',
      InstanceMarketOptions: { MarketType: 'spot', SpotOptions: { MaxPrice } },
      TagSpecifications: tagged('spot-instances-request', { Name: 'ci' }),
    }) as const;

  it('makes a tagged request for each instance, which cannot be stopped', async () => {
    const { sim, ec2, run, reaches } = await simulate();
    const InstanceIds = await run({ ...spotAt('1'), MaxCount: 2 });
    expect(sim.inventory().spotRequests).toMatchObject(
      InstanceIds.map((instanceId) => ({ instanceId, state: 'active', tags: { Name: 'ci' } })),
    );
    await reaches(present(InstanceIds[0]), 'running');
    expect(await outcome(ec2.stopInstances({ InstanceIds }))).toBe('UnsupportedOperation');
  });

  it('leaves one open request behind when it is refused, however often it is repeated', async () => {
    const { sim, run } = await simulate();
    for (const _ of ['first', 'repeat']) expect(await outcome(run(spotAt('0.001')))).toBe('SpotMaxPriceTooLow');
    expect(sim.inventory()).toMatchObject({ instances: [], spotRequests: [{ state: 'open', tags: { Name: 'ci' } }] });
  });
});
