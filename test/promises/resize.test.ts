import { StopInstancesCommand } from '@aws-sdk/client-ec2';
import { expect } from 'vitest';
import { failingAfter, nodes } from '../support/stacks.js';
import { idsOf, test, withFate } from '../support/world.js';

const [OLD, NEW] = ['m5.large', 'c5.large'];

function sized(world, instance_type, args, rest) {
  return world.stack(nodes({ instance_type, ...args }), rest);
}

function states(world) {
  return world.sim
    .inventory()
    .instances.map(({ instanceType, state }) => `${instanceType} ${state}`)
    .sort();
}

test('the resize example ends running on the new type, although EC2 refuses the first starts', async ({ newWorld }) => {
  const world = await newWorld({ simulator: { timing: { launchPlanMs: 2500 } } });
  const [{ id }] = withFate(await world.converge(world.example('resize')), 'kept');

  const account = await world.converge(world.example('resize', { type: NEW }));

  expect(world.sim.inventory().instances).toMatchObject([{ id, instanceType: NEW, state: 'running' }]);
  expect(world.callsTo('StartInstances')[0].error).toBe('InvalidParameterValue');
  expect(account.updates).toEqual([
    { address: 'aws_instance.notebook', result: 'updated', members: [{ key: null, id }] },
  ]);
});

test('the plan of a resize shows its values and its costs, and outputs and dependents get the new address', async ({
  newWorld,
}) => {
  const world = await newWorld();
  const address = '${aws_instance.node.public_ip}';
  const stack = (instance_type) =>
    world.stack(
      { ...nodes({ instance_type }), 'aws_vpc.note': { cidr_block: '10.0.0.0/16', tags: { address } } },
      { outputs: { address } },
    );
  const before = await world.converge(stack(OLD));

  expect((await world.holdfast.plan(stack(NEW))).changes).toMatchObject([
    {
      action: 'update',
      differences: [{ path: 'instance_type', before: OLD, after: NEW }],
      effects: ['downtime', 'new public address'],
    },
    { action: 'update', address: 'aws_vpc.note', differences: [{ path: 'tags', unknown: true }] },
  ]);
  const { outputs } = await world.converge(stack(NEW));

  const {
    instances: [{ publicIp }],
    vpcs,
  } = world.sim.inventory();
  expect(publicIp).not.toBe(before.outputs.address);
  expect([outputs.address, vpcs[0].tags.address]).toEqual([publicIp, publicIp]);
});

test('an instance that was stopped stays stopped', async ({ newWorld }) => {
  const world = await newWorld();
  const [{ id }] = withFate(await world.converge(sized(world, OLD)), 'kept');
  await world.ec2.send(new StopInstancesCommand({ InstanceIds: [id] }));

  await world.converge(sized(world, NEW));

  expect(states(world)).toEqual([`${NEW} stopped`]);
  expect(world.callsTo('StartInstances')).toEqual([]);
});

test.for(['rollback', 'keep'])(
  'a refused modify restores and starts the old type, under on_failure: %s',
  async (on_failure, { newWorld }) => {
    const world = await newWorld();
    await world.converge(sized(world, OLD));
    world.sim.inject({
      action: 'ModifyInstanceAttribute',
      kind: 'refuse',
      code: 'InvalidInstanceAttributeValue',
      times: 'always',
    });

    const account = await world.apply(sized(world, NEW, {}, { on_failure }));

    expect(account).toMatchObject({
      outcome: 'failed',
      failure: { code: 'InvalidInstanceAttributeValue' },
      updates: [{ result: 'restored' }],
    });
    expect(states(world)).toEqual([`${OLD} running`]);
  },
);

test('a refused stop leaves the instance alone', async ({ newWorld }) => {
  const world = await newWorld();
  await world.converge(sized(world, OLD));
  world.sim.inject({ action: 'StopInstances', kind: 'refuse', code: 'OperationNotPermitted', times: 'always' });

  expect(await world.apply(sized(world, NEW))).toMatchObject({ outcome: 'failed', updates: [] });

  expect(world.callsTo('StopInstances')).toHaveLength(1);
  expect(states(world)).toEqual([`${OLD} running`]);
});

test('with no room on the new type by the deadline, the old one is restored and started', async ({ newWorld }) => {
  const world = await newWorld({ simulator: { capacity: [{ instanceType: NEW, room: 0 }] } });
  await world.converge(sized(world, OLD));

  const account = await world.apply(sized(world, NEW, {}, { deadline: '6s' }));

  expect(account).toMatchObject({ outcome: 'timed-out', failure: { code: 'InsufficientInstanceCapacity' } });
  expect(states(world)).toEqual([`${OLD} running`]);
});

test.for([OLD, NEW])(
  'with room for neither type it needs attention, and the next apply, of %s, starts it',
  async (type, { newWorld }) => {
    const world = await newWorld({ profile: { removalMs: 3000 } });
    await world.converge(sized(world, OLD));
    const full = world.sim.inject({
      action: 'StartInstances',
      kind: 'refuse',
      code: 'InsufficientInstanceCapacity',
      times: 'always',
    });
    const operation = await world.holdfast.apply(sized(world, NEW));
    await full.fired;
    await operation.cancel();

    expect(await operation.result()).toMatchObject({
      outcome: 'needs-attention',
      attention: [expect.stringContaining('The next apply resumes it')],
    });
    expect(world.sim.inventory().instances).toMatchObject([{ state: 'stopped' }]);
    full.remove();
    await world.converge(sized(world, type));

    expect(states(world)).toEqual([`${type} running`]);
    expect((await world.holdfast.plan(sized(world, type))).changes).toEqual([]);
  },
);

test.for([
  ['another architecture', 'm6g.large', /x86_64.*arm64/],
  ['a type that does not exist', 'm5.enormous', /no such instance type/],
])('%s is caught in the plan, before anything stops', async ([, type, cause], { newWorld }) => {
  const world = await newWorld();
  await world.converge(sized(world, OLD));
  const since = world.sim.calls.length;

  await expect(world.holdfast.plan(sized(world, type))).rejects.toThrow(cause);
  expect((await world.apply(sized(world, type))).failure.message).toMatch(cause);

  expect(world.mutations(since)).toEqual([]);
});

test('a block rolls a batch at a time, halts at the first failure, and rolls back a batch at a time', async ({
  newWorld,
}) => {
  const world = await newWorld();
  const fleet = (type) => sized(world, type, { count: 6, rollout: { batch_size: 2 } });
  const members = withFate(await world.converge(fleet(OLD)), 'kept');
  world.sim.inject({
    action: 'ModifyInstanceAttribute',
    kind: 'refuse',
    code: 'UnauthorizedOperation',
    where: { InstanceId: members[3].id },
  });
  let mostDown = 0;
  void world.sim.until(() => {
    mostDown = Math.max(mostDown, world.sim.inventory().instances.filter(({ state }) => state !== 'running').length);
    return false;
  });

  expect((await world.apply(fleet(NEW))).outcome).toBe('failed');

  expect(states(world)).toEqual(Array(6).fill(`${OLD} running`));
  const stopped = new Set(world.callsTo('StopInstances').map(({ params }) => params['InstanceId.1']));
  expect([...stopped].sort()).toEqual(idsOf(members.slice(0, 4)));

  await world.converge(fleet(NEW));
  expect(states(world)).toEqual(Array(6).fill(`${NEW} running`));
  expect(mostDown).toBe(2);
});

test('an undo that finds no room on the old type ends running on the new one', async ({ newWorld }) => {
  const world = await newWorld();
  await world.converge(sized(world, OLD));
  const failure = world.sim.inject({ action: 'CreateSubnet', kind: 'stall' });
  const operation = await world.holdfast.apply(
    world.stack({ ...nodes({ instance_type: NEW }), ...failingAfter('aws_instance.node') }),
  );
  await failure.fired;
  world.sim.setCapacity({ instanceType: OLD, room: 0 });
  failure.release();

  expect(await operation.result()).toMatchObject({
    outcome: 'needs-attention',
    attention: [expect.stringContaining('keeps its new values')],
  });
  expect(states(world)).toEqual([`${NEW} running`]);
  expect(await world.holdfast.plan(sized(world, NEW))).toMatchObject({ changes: [], drift: [] });
});

test('members that cannot start do not keep the others of their batch stopped', async ({ newWorld }) => {
  const world = await newWorld();
  const fleet = (type) => sized(world, type, { count: 12, rollout: { batch_size: 12 } });
  const members = withFate(await world.converge(fleet(OLD)), 'kept');
  for (const { id } of members.slice(0, 9)) {
    world.sim.inject({
      action: 'StartInstances',
      kind: 'refuse',
      code: 'InternalError',
      times: 'always',
      where: { 'InstanceId.1': id },
    });
  }
  const operation = await world.holdfast.apply(fleet(NEW));

  await world.sim.until(() => states(world).filter((state) => state === `${NEW} running`).length === 3);

  world.sim.clearFaults();
  expect((await operation.result()).outcome).toBe('succeeded');
});

test('a timeouts.update that runs out during a slow stop still leaves the undo its time', async ({ newWorld }) => {
  const world = await newWorld({ simulator: { timing: { stopMs: 5000 } } });
  await world.converge(sized(world, OLD));

  expect((await world.apply(sized(world, NEW, { timeouts: { update: '2s' } }))).outcome).toBe('timed-out');

  expect(states(world)).toEqual([`${OLD} running`]);
});
