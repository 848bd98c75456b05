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
import { eventually, idsOf, test, withFate } from '../support/world.js';

describe('ten wanted, with room for 4, 3 and 10', () => {
  test('takes 4 + 3 + 3, says which is where, and finds no drift', async ({ newWorld }) => {
    const world = await newWorld({ simulator: rooms(4, 3, 10) });
    const stack = world.stack(gpus());

    const account = await world.converge(stack);

    expect(perZone(world.sim)).toEqual([4, 3, 3]);
    expectEachOnce(world.sim);
    expect(world.callsTo('RunInstances').map(({ params }) => params.MaxCount)).toEqual(['10', '6', '3']);
    expect(account.options.map(({ label, gave, members }) => [label, gave, members])).toEqual([
      [`${GPU} in ${ZONES[0]}`, 4, [0, 1, 2, 3]],
      [`${GPU} in ${ZONES[1]}`, 3, [4, 5, 6]],
      [`${GPU} in ${ZONES[2]}`, 3, [7, 8, 9]],
    ]);
    const zoneOf = new Map(world.sim.inventory().instances.map(({ id, zone }) => [id, zone]));
    for (const { id, option } of (await world.status()).inventory)
      expect(ZONES[option.number - 1]).toBe(zoneOf.get(id));
    expect(await world.holdfast.plan(stack)).toMatchObject({ changes: [], drift: [] });

    const reordered = gpus({ fallbacks: [ZONES[2], ZONES[1]].map((zone) => ({ availability_zone: zone })) });
    expect((await world.holdfast.plan(world.stack(reordered))).changes).toEqual([]);
    const withoutThird = gpus({ fallbacks: [{ availability_zone: ZONES[1] }] });
    expect((await world.holdfast.plan(world.stack(withoutThird))).changes).toMatchObject([
      { action: 'replace', members: [{ key: 7 }, { key: 8 }, { key: 9 }] },
    ]);
    await world.expectCleanDestroy();
  });

  test('together, all ten are on the third and there never is one elsewhere, nor after a scale-up', async ({
    newWorld,
  }) => {
    const world = await newWorld({ simulator: rooms(4, 3, 10) });

    await world.converge(world.stack(gpus({ together: true })));
    expect(perZone(world.sim)).toEqual([0, 0, 10]);

    const operation = await world.holdfast.apply(world.stack(gpus({ together: true }, { count: 12 })));
    await world.waitsFor(operation, 'InsufficientInstanceCapacity');
    world.sim.setCapacity({ instanceType: GPU, zone: ZONES[2], room: 2 });

    expect((await operation.result()).outcome).toBe('succeeded');
    expectEachOnce(world.sim, 12);
    expect(zonesLaunchedIn(world)).toEqual([ZONES[2]]);
  });

  test('a launch that lands after its members went elsewhere is removed while the wait goes on', async ({
    newWorld,
  }) => {
    const world = await newWorld({ simulator: rooms(0, 3, 0) });
    const late = holdFirstLaunch(world.sim);
    const operation = await world.holdfast.apply(world.stack(gpus()));
    await world.sim.until(() => perZone(world.sim)[1] === 3);

    world.sim.setCapacity({ instanceType: GPU, zone: ZONES[0], room: 10 });
    late.release();
    await world.sim.until(() => perZone(world.sim)[0] === 10);
    await world.sim.until(() => perZone(world.sim)[0] === 0);
    world.sim.setCapacity({ instanceType: GPU, zone: ZONES[2], room: 10 });

    expect((await operation.result()).outcome).toBe('succeeded');
    expect(perZone(world.sim)).toEqual([0, 3, 7]);
    expectEachOnce(world.sim);
  });
});

test('quota, not-offered and full-subnet errors move on; a bad parameter or a denial fails at once', async ({
  newWorld,
}) => {
  const world = await newWorld();
  const refuse = (code, zone) => {
    const where = zone && { 'Placement.AvailabilityZone': zone };
    world.sim.inject({ action: 'RunInstances', kind: 'refuse', code, where, times: 'always' });
  };
  for (const [code, calls] of [
    ['InvalidParameterValue', 1],
    ['UnauthorizedOperation', 1],
    ['Unsupported', 3],
  ]) {
    const before = world.callsTo('RunInstances').length;
    refuse(code);
    expect(await world.apply(world.stack(gpus()))).toMatchObject({ outcome: 'failed', failure: { code } });
    expect(world.callsTo('RunInstances').length - before, code).toBe(calls);
    world.sim.clearFaults();
  }
  for (const [count, codes] of [
    [1, ['VcpuLimitExceeded', 'Unsupported']],
    [2, ['Unsupported', 'InsufficientFreeAddressesInSubnet']],
  ]) {
    for (const [at, code] of codes.entries()) refuse(code, ZONES[at]);
    const account = await world.converge(world.stack(gpus({}, { count })));
    expect(perZone(world.sim)).toEqual([0, 0, count]);
    expect(account.options.map(({ refusal }) => refusal)).toEqual([...codes, undefined]);
    world.sim.clearFaults();
  }
});

describe('min_count', () => {
  const disks = {
    'aws_ebs_volume.scratch': {
      count: 10,
      size: 5,
      availability_zone: '${element(aws_instance.node[*].availability_zone, count.index)}',
    },
    'aws_volume_attachment.scratch': {
      count: 10,
      device_name: '/dev/sdf',
      volume_id: '${aws_ebs_volume.scratch[count.index].id}',
      instance_id: '${aws_instance.node[count.index].id}',
    },
    'aws_eip.last': { instance: '${aws_instance.node[9].id}' },
    'aws_placement_group.after': { name: 'after', strategy: 'spread', depends_on: ['aws_eip.last'] },
  };

  test('is a success at the timeout, skips what refers to the missing, and is topped up', async ({ newWorld }) => {
    const world = await newWorld({ simulator: rooms(4, 2, 0) });
    const stack = world.stack({ ...gpus({ min_count: 6 }, { timeouts: { create: '4s' } }), ...disks });

    const account = await world.converge(stack);

    expectEachOnce(world.sim, 6);
    expect(account.shortfalls).toEqual([
      {
        address: 'aws_instance.node',
        keys: [6, 7, 8, 9],
        reason: expect.stringContaining('InsufficientInstanceCapacity'),
      },
    ]);
    expect(withFate(account, 'never made').map(({ key }) => key)).toEqual([6, 7, 8, 9]);
    expect(account.skipped.sort()).toEqual([
      'aws_ebs_volume.scratch[6-9]',
      'aws_eip.last',
      'aws_placement_group.after',
      'aws_volume_attachment.scratch[6-9]',
    ]);
    const scratch = () =>
      world.sim
        .inventory()
        .volumes.filter(({ size }) => size === 5)
        .map(({ device }) => device);
    expect(scratch()).toEqual(Array(6).fill('/dev/sdf'));
    expect(world.sim.inventory()).toMatchObject({ addresses: [], placementGroups: [] });
    const six = idsOf(world.sim.inventory().instances);

    world.sim.setCapacity({ instanceType: GPU, zone: ZONES[2], room: 4 });
    expect(await world.converge(stack)).toMatchObject({ shortfalls: [], skipped: [] });

    expectEachOnce(world.sim);
    expect(idsOf(world.sim.inventory().instances)).toEqual(expect.arrayContaining(six));
    expect(scratch()).toHaveLength(10);
    await world.expectCleanDestroy();
  });

  test('that is not met is a timeout, and leaves nothing', async ({ newWorld }) => {
    const world = await newWorld({ simulator: rooms(4, 1, 0) });
    const account = await world.apply(world.stack(gpus({ min_count: 6 }, { timeouts: { create: '2s' } })));
    expect(account).toMatchObject({ outcome: 'timed-out', shortfalls: [] });
    expect(world.sim.leftovers()).toEqual([]);
  });

  test.for([
    [
      [4, 7, 10],
      [0, 0, 10],
    ],
    [
      [4, 7, 5],
      [0, 7, 0],
    ],
  ])('with together and room for %j, gives %j', async ([room, expected], { newWorld }) => {
    const world = await newWorld({ simulator: rooms(...room) });
    await world.converge(world.stack(gpus({ together: true, min_count: 6 }, { timeouts: { create: '4s' } })));
    expect(perZone(world.sim)).toEqual(expected);
    expect(zonesLaunchedIn(world)).toHaveLength(1);
  });
});

describe('a launch that goes wrong later', () => {
  test('is made again if it died for a passing cause, or did not boot, once it is gone', async ({ newWorld }) => {
    const world = await newWorld({ profile: { bootMs: 3000 } });
    const peak = watchPeak(world.sim);
    world.sim.inject({ kind: 'die-pending', code: 'Server.InsufficientInstanceCapacity', members: 2 });
    world.sim.inject({ kind: 'stay-pending', members: 1 });

    const account = await world.converge(world.stack(gpus()));

    expectEachOnce(world.sim);
    expect(peak()).toBe(10);
    expect(account.entries.filter(({ fate }) => fate === 'removed')).toMatchObject([
      { reason: expect.stringContaining('Server.InsufficientInstanceCapacity'), members: [{ key: 0 }, { key: 1 }] },
      { reason: expect.stringContaining('BootTimeout'), members: [{ key: 2 }] },
    ]);
    expect(idsOf((await world.status()).inventory)).toEqual(idsOf(world.sim.inventory().instances));
  });

  test('takes its gang along if there is no room for another, and the gang goes elsewhere', async ({ newWorld }) => {
    const world = await newWorld({ simulator: rooms(10, 0, 0) });
    world.sim.inject({ kind: 'die-pending' });
    const where = { 'Placement.AvailabilityZone': ZONES[0] };
    world.sim.inject({
      action: 'RunInstances',
      kind: 'refuse',
      code: 'InsufficientInstanceCapacity',
      where,
      nth: 2,
      times: 'always',
    });
    const operation = await world.holdfast.apply(world.stack(gpus({ together: true })));

    await world.sim.until(() => perZone(world.sim)[0] > 0);
    await world.sim.until(() => perZone(world.sim)[0] === 0);
    await eventually(async () => expect((await operation.progress()).blocks[0].options).toHaveLength(3));
    world.sim.setCapacity({ instanceType: GPU, zone: ZONES[1], room: 10 });

    expect((await operation.result()).outcome).toBe('succeeded');
    expect(perZone(world.sim)).toEqual([0, 10, 0]);
    expectEachOnce(world.sim);
  });
});
