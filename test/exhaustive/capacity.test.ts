import { TerminateInstancesCommand } from '@aws-sdk/client-ec2';
import { describe, expect } from 'vitest';
import {
  expectEachOnce,
  GPU,
  gpus,
  holdFirstLaunch,
  perZone,
  rooms,
  watchPeak,
  ZONES,
  zonesLaunchedIn,
} from '../support/capacity.js';
import { failingAfter, nodes } from '../support/stacks.js';
import { AMI, eventually, idsOf, test } from '../support/world.js';

const BLOCK = 'aws_instance.node';

describe.for([
  { title: 'spread', capacity: {}, expected: [4, 3, 3] },
  { title: 'together', capacity: { together: true }, expected: [0, 0, 10] },
])('ten $title, with room for 4, 3 and 10', ({ capacity, expected }) => {
  test.for([1, 2, 3])('never has more than ten when the reply to launch %i is lost', async (nth, { newWorld }) => {
    const world = await newWorld({ simulator: rooms(4, 3, 10) });
    const peak = watchPeak(world.sim);
    const lost = world.sim.inject({ action: 'RunInstances', kind: 'drop-reply', nth });

    expect((await world.apply(world.stack(gpus(capacity)))).failure).toBeUndefined();

    expect([lost.count, peak()]).toEqual([1, 10]);
    expect(perZone(world.sim)).toEqual(expected);
    expectEachOnce(world.sim);
    expect(idsOf((await world.status()).inventory)).toEqual(idsOf(world.sim.inventory().instances));
  });

  test('leaves none after a cancel at any step', async ({ newWorld }) => {
    const world = await newWorld({ simulator: rooms(4, 3, 10) });
    const stack = world.stack({ ...gpus(capacity), ...failingAfter(BLOCK) });
    const launches = [1, 2, 3].flatMap((nth) =>
      ['stall', 'hang'].map((kind) => ({ action: 'RunInstances', kind, nth })),
    );
    for (const fault of [
      ...launches,
      { action: 'CreateTags', kind: 'hang' },
      { action: 'DescribeInstances', kind: 'stall' },
    ]) {
      const held = world.sim.inject(fault);
      const operation = await world.holdfast.apply(stack);
      await held.fired;
      await world.cancel(operation, BLOCK);
      held.release();

      expect((await operation.result()).outcome, JSON.stringify(fault)).toBe('cancelled');
      expect(world.sim.leftovers(), JSON.stringify(fault)).toEqual([]);
    }
  });
});

test('a lost launch whose repeat is refused is looked for before its members are asked for elsewhere', async ({
  newWorld,
}) => {
  const world = await newWorld({ simulator: rooms(10, 10, 10), profile: { lookupWindowMs: 60_000 } });
  world.sim.inject({ action: 'RunInstances', kind: 'drop-reply' });
  world.sim.inject({ action: 'RunInstances', kind: 'lag', ms: 1000 });
  world.sim.inject({ action: 'RunInstances', kind: 'refuse', code: 'VcpuLimitExceeded', nth: 2 });

  await world.converge(world.stack(gpus()));

  expect(zonesLaunchedIn(world)).toEqual([ZONES[0]]);
  expectEachOnce(world.sim);
});

describe('a wait that continues as new twice', () => {
  async function waitLong(newWorld) {
    const world = await newWorld({ simulator: rooms(4, 3, 0) });
    const operation = await world.holdfast.apply(world.stack(gpus({}, { timeouts: { create: '24h' } })));
    await world.waitsFor(operation, 'InsufficientInstanceCapacity');
    const runs = new Set();
    await eventually(async () => {
      runs.add((await world.temporal.workflow.getHandle(`holdfast/${world.name}/resource/${BLOCK}`).describe()).runId);
      expect(runs.size).toBeGreaterThan(2);
    });
    return { world, operation, seven: idsOf(world.sim.inventory().instances) };
  }

  test('loses no member', async ({ newWorld }) => {
    const { world, operation, seven } = await waitLong(newWorld);
    world.sim.setCapacity({ instanceType: GPU, zone: ZONES[2], room: 10 });

    const account = await operation.result();

    expect(account.options.map(({ gave }) => gave)).toEqual([4, 3, 3]);
    expect(seven).toHaveLength(7);
    expect(idsOf((await world.status()).inventory)).toEqual(expect.arrayContaining(seven));
    expectEachOnce(world.sim);
  });

  test('ends on a cancel, with nothing left', async ({ newWorld }) => {
    const { world, operation } = await waitLong(newWorld);
    await operation.cancel();
    expect((await operation.result()).outcome).toBe('cancelled');
    expect(world.sim.leftovers()).toEqual([]);
  });
});

test('a cancel does not wait for the next round, an hour away', async ({ newWorld }) => {
  const world = await newWorld({
    simulator: rooms(0, 0, 0),
    profile: { firstRetryMs: 3_600_000, longestRetryMs: 3_600_000 },
  });
  const operation = await world.holdfast.apply(world.stack(gpus({}, { timeouts: { create: '24h' } })));
  await world.waitsFor(operation, 'InsufficientInstanceCapacity');
  await operation.cancel();
  expect((await operation.result()).outcome).toBe('cancelled');
  expect(world.callsTo('RunInstances')).toHaveLength(3);
});

test('members with launches of their own all get a turn, though the first ones find no room', async ({ newWorld }) => {
  const world = await newWorld({ simulator: rooms(0, 10) });
  const args = {
    count: 12,
    user_data: 'rank ${count.index}',
    availability_zone: `\${count.index < 9 ? "${ZONES[0]}" : "${ZONES[1]}"}`,
    timeouts: { create: '5s' },
  };
  await world.converge(world.stack(gpus({ min_count: 3, fallbacks: [] }, args)));
  expect(perZone(world.sim)).toEqual([0, 3, 0]);
});

test('examples/training-gang waits with nothing billing, then takes the one option that has room', async ({
  newWorld,
}) => {
  const capacity = ['p5.48xlarge', GPU].map((instanceType) => ({ instanceType, room: 7 }));
  const world = await newWorld({ simulator: { capacity } });
  const stack = world.example('training-gang');
  const operation = await world.holdfast.apply(stack);
  await world.waitsFor(operation, 'InsufficientInstanceCapacity');
  expect(world.sim.inventory().instances).toEqual([]);

  world.sim.setCapacity({ instanceType: GPU, zone: ZONES[1], room: 8 });

  expect((await operation.result()).outcome).toBe('succeeded');
  expect(world.sim.inventory().instances).toMatchObject(
    Array(8).fill({ instanceType: GPU, zone: ZONES[1], placementGroup: 'training-gang' }),
  );
  await world.expectRecovery(stack);
});

test('examples/spot-ci-fleet takes what spot has, then on-demand, and settles for its minimum', async ({
  newWorld,
}) => {
  const world = await newWorld({
    simulator: {
      capacity: [
        { instanceType: 'c6i.2xlarge', market: 'spot', room: 12 },
        { instanceType: 'c6i.2xlarge', market: 'on-demand', room: 20 },
      ],
      spotPrices: [{ instanceType: 'c6a.2xlarge', price: 0.25 }],
    },
  });

  const account = await world.converge(world.example('spot-ci-fleet', { wait: '8s' }));

  const { instances, spotRequests } = world.sim.inventory();
  expect(
    ['spot', 'on-demand'].map((market) => instances.filter((instance) => instance.market === market).length),
  ).toEqual([12, 20]);
  expect(spotRequests.map(({ state }) => state)).toEqual(Array(12).fill('active'));
  expect(account.shortfalls[0].keys).toHaveLength(8);
  await world.expectCleanDestroy();
});

test('an option whose instances keep dying gives way to the next', async ({ newWorld }) => {
  const world = await newWorld();
  const where = { 'Placement.AvailabilityZone': ZONES[0] };
  world.sim.inject({
    kind: 'die-pending',
    code: 'Server.InsufficientInstanceCapacity',
    members: 10,
    where,
    times: 'always',
  });

  await world.converge(world.stack(gpus({}, { timeouts: { create: '30s' } })));

  expect(perZone(world.sim)).toEqual([0, 10, 0]);
  expectEachOnce(world.sim);
});

test('a launch that lands after its block has finished is removed while another block waits', async ({ newWorld }) => {
  const world = await newWorld({ simulator: rooms(0, 10, 0) });
  world.sim.setCapacity({ instanceType: 'm5.large', room: 0 });
  const late = holdFirstLaunch(world.sim);
  const next = { ami: AMI, instance_type: 'm5.large', availability_zone: ZONES[2], depends_on: ['aws_instance.node'] };
  const operation = await world.holdfast.apply(world.stack({ ...gpus(), 'aws_instance.next': next }));
  await world.sim.until(() => world.callsTo('RunInstances').some(({ params }) => params.InstanceType === 'm5.large'));

  world.sim.setCapacity({ instanceType: GPU, zone: ZONES[0], room: 10 });
  late.release();
  await world.sim.until(() => perZone(world.sim)[0] === 10);
  await world.sim.until(() => perZone(world.sim)[0] === 0);

  world.sim.setCapacity({ instanceType: 'm5.large', room: 1 });
  expect((await operation.result()).outcome).toBe('succeeded');
  expect(perZone(world.sim)).toEqual([0, 10, 1]);
});

test('what could not work is refused at once', async ({ newWorld }) => {
  const world = await newWorld({ worker: false });
  const for_each = Object.fromEntries(Array.from({ length: 32 }, (_, index) => [`trainer-${index}`, index]));
  expect(() => world.stack(nodes({ for_each, capacity: { together: true } }))).toThrow('shorten them');
  const waiting = gpus({ min_count: 6 }, { timeouts: { create: '10m' } });
  expect(() => world.stack(waiting, { deadline: '10m' })).toThrow('has to end before the deadline');
});

test('a member that is reclaimed during the wait for the others does not count, and is launched again', async ({
  newWorld,
}) => {
  const world = await newWorld({ simulator: rooms(2, 0, 0) });
  const operation = await world.holdfast.apply(world.stack(gpus({}, { count: 3 })));
  await eventually(async () => expect((await operation.progress()).blocks).toMatchObject([{ finished: 2 }]));
  world.sim.inject({ kind: 'refuse', action: 'RunInstances', code: 'InsufficientInstanceCapacity', times: 'always' });
  await world.ec2.send(new TerminateInstancesCommand({ InstanceIds: idsOf(world.sim.inventory().instances) }));
  await world.sim.until(() => world.sim.inventory().instances.length === 0);

  world.sim.setCapacity({ instanceType: GPU, zone: ZONES[1], room: 3 });
  world.sim.clearFaults();

  expect((await operation.result()).outcome).toBe('succeeded');
  expectEachOnce(world.sim, 3);
});

test('a gang that leaves its zone to EC2 relaunches a member in the zone of the others', async ({ newWorld }) => {
  const world = await newWorld();
  world.sim.inject({ kind: 'die-pending' });

  await world.converge(world.stack(nodes({ count: 3, capacity: { together: true } })));

  const [{ zone }] = world.sim.inventory().instances;
  expect(world.callsTo('RunInstances').map(({ params }) => params['Placement.AvailabilityZone'])).toEqual([
    undefined,
    zone,
  ]);
});

test('a block that has settled for its minimum, and then loses a member as it boots, has timed out', async ({
  newWorld,
}) => {
  const world = await newWorld({ simulator: { ...rooms(2, 0, 0), timing: { bootMs: 8000 } } });
  world.sim.inject({ kind: 'die-pending' });

  const { failure } = await world.apply(world.stack(gpus({ min_count: 2 }, { count: 3, timeouts: { create: '3s' } })));

  expect(failure).toMatchObject({ kind: 'timed-out', code: 'Server.InternalError' });
  expect(world.sim.leftovers()).toEqual([]);
});
