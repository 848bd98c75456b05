import { StopInstancesCommand } from '@aws-sdk/client-ec2';
import { expect } from 'vitest';
import { nodes } from '../support/stacks.js';
import { eventually, idsOf, test, withFate } from '../support/world.js';

const [OLD, NEW] = ['echo old-secret', 'echo new-secret'];

function booting(world, user_data, args, others, rest) {
  return world.stack({ ...nodes({ user_data, user_data_replace_on_change: false, ...args }), ...others }, rest);
}

function states(world) {
  return world.sim
    .inventory()
    .instances.map(({ userData, state }) => `${userData} ${state}`)
    .sort();
}

test('it is set in place with one stop, a resize included, and what reads the address gets the new one', async ({
  newWorld,
}) => {
  const world = await newWorld();
  const note = { 'aws_vpc.note': { cidr_block: '10.0.0.0/16', tags: { address: '${aws_instance.node.public_ip}' } } };
  await world.converge(booting(world, OLD, {}, note));
  const [{ id, publicIp }] = world.sim.inventory().instances;
  const stack = booting(world, NEW, { instance_type: 'c5.large' }, note);

  const plan = await world.holdfast.plan(stack);
  const account = await world.converge(stack);

  expect(plan.changes[0]).toMatchObject({
    action: 'update',
    effects: ['downtime', 'new public address', 'cannot be undone'],
  });
  const { instances, vpcs } = world.sim.inventory();
  expect(instances).toMatchObject([{ id, userData: NEW, instanceType: 'c5.large', state: 'running' }]);
  expect(instances[0].publicIp).not.toBe(publicIp);
  expect(vpcs[0].tags.address).toBe(instances[0].publicIp);
  expect(world.callsTo('StopInstances')).toHaveLength(1);
  expect(JSON.stringify([plan, account, await world.holdfast.status(stack.name)])).not.toContain('-secret');
  expect((await world.holdfast.export(stack.name)).text).toContain(`= ${JSON.stringify(NEW)}`);
  expect((await world.holdfast.plan(stack)).changes).toEqual([]);
});

test('only the flag, and whether it can be stopped, decide on a replacement, and the flag is no change itself', async ({
  newWorld,
}) => {
  const world = await newWorld();
  const spot = (user_data) => ({
    'aws_instance.spot': nodes({ user_data, user_data_replace_on_change: false, instance_market_options: {} })[
      'aws_instance.node'
    ],
  });
  await world.converge(booting(world, OLD, {}, spot(OLD)));
  const actions = async (text, flag, ofSpot = OLD) =>
    (await world.holdfast.plan(booting(world, text, { user_data_replace_on_change: flag }, spot(ofSpot)))).changes.map(
      ({ action }) => action,
    );

  expect([await actions(OLD, true), await actions(OLD, null)]).toEqual([[], []]);
  expect([await actions(NEW, true), await actions(NEW, null), await actions(OLD, false, NEW)]).toEqual(
    Array(3).fill(['replace']),
  );
});

test('it can be taken away, and an instance that was stopped stays stopped', async ({ newWorld }) => {
  const world = await newWorld();
  await world.ec2.send(
    new StopInstancesCommand({ InstanceIds: idsOf(withFate(await world.converge(booting(world, OLD)), 'kept')) }),
  );

  await world.converge(booting(world, null));

  expect(states(world)).toEqual(['undefined stopped']);
});

test('each member gets its own text, a batch at a time, and a later failure does not claim to undo that', async ({
  newWorld,
}) => {
  const world = await newWorld();
  const fleet = (text, others) =>
    booting(world, `${text} \${count.index}`, { count: 4, rollout: { batch_size: 2 } }, others);
  await world.converge(fleet(OLD));
  let mostDown = 0;
  void world.sim.until(() => {
    mostDown = Math.max(mostDown, world.sim.inventory().instances.filter(({ state }) => state !== 'running').length);
    return false;
  });

  world.sim.inject({ action: 'CreateVpc', kind: 'refuse', code: 'UnauthorizedOperation', times: 'always' });
  const doomed = { 'aws_vpc.doomed': { cidr_block: '10.0.0.0/16', depends_on: ['aws_instance.node'] } };

  const account = await world.apply(fleet(NEW, doomed));

  expect(account).toMatchObject({ outcome: 'failed', updates: [{ result: 'updated' }] });
  expect(states(world)).toEqual([0, 1, 2, 3].map((at) => `${NEW} ${at} running`));
  expect([mostDown, world.callsTo('StopInstances').length]).toEqual([2, 4]);
});

test('a refused change leaves the instance running', async ({ newWorld }) => {
  const world = await newWorld();
  await world.converge(booting(world, OLD));
  world.sim.inject({
    action: 'ModifyInstanceAttribute',
    kind: 'refuse',
    code: 'UnauthorizedOperation',
    times: 'always',
  });

  expect((await world.apply(booting(world, NEW))).outcome).toBe('failed');

  expect(states(world)).toEqual([`${OLD} running`]);
});

test('after a cancel in the middle it runs, and the earlier stack file sets the old text again in place', async ({
  newWorld,
}) => {
  const world = await newWorld();
  const earlier = booting(world, OLD, { user_data_replace_on_change: null });
  const [{ id }] = withFate(await world.converge(earlier), 'kept');
  const hang = world.sim.inject({ action: 'ModifyInstanceAttribute', kind: 'hang' });
  const operation = await world.holdfast.apply(booting(world, NEW));
  await hang.fired;

  await operation.cancel();
  expect((await operation.result()).outcome).toBe('cancelled');
  expect(states(world)).toEqual([`${NEW} running`]);
  await world.converge(earlier);

  expect(world.sim.inventory().instances).toMatchObject([{ id, userData: OLD, state: 'running' }]);
});

test('it goes on after a kill -9 of the worker at each of its calls', async ({ newWorld }) => {
  const world = await newWorld({ worker: false, profile: { heartbeatMs: 2500 } });
  let worker = await world.spawnWorker();
  await world.converge(booting(world, OLD));
  const hangs = ['StopInstances', 'ModifyInstanceAttribute', 'StartInstances'].map((action) =>
    world.sim.inject({ action, kind: 'hang' }),
  );
  const operation = await world.holdfast.apply(booting(world, NEW));

  for (const hang of hangs) {
    await hang.fired;
    worker.kill('SIGKILL');
    await worker.done;
    worker = await world.spawnWorker();
  }

  expect((await operation.result()).outcome).toBe('succeeded');
  expect(states(world)).toEqual([`${NEW} running`]);
});

test('a stop that lands late is followed by a start, and the user data stays as recorded', async ({ newWorld }) => {
  const world = await newWorld();
  await world.converge(booting(world, OLD));
  const late = world.sim.inject({ kind: 'apply-late', action: 'StopInstances' });
  await world.converge(booting(world, NEW));
  const since = world.sim.calls.length;

  late.release();

  await eventually(() => expect(world.mutations(since).map(({ action }) => action)).toEqual(['StartInstances']));
  await eventually(() => expect(states(world)).toEqual([`${NEW} running`]));
  await eventually(async () => expect((await world.holdfast.plan(booting(world, NEW))).changes).toEqual([]));
});

test('user data that lands late, over a later text, is set right by the next apply', async ({ newWorld }) => {
  const world = await newWorld();
  await world.ec2.send(
    new StopInstancesCommand({ InstanceIds: idsOf(withFate(await world.converge(booting(world, OLD)), 'kept')) }),
  );
  const late = world.sim.inject({ kind: 'apply-late', action: 'ModifyInstanceAttribute' });
  await world.converge(booting(world, NEW));
  await world.converge(booting(world, OLD));

  late.release();
  await world.sim.until(() => states(world)[0] === `${NEW} stopped`);
  await world.converge(booting(world, OLD));

  expect(states(world)).toEqual([`${OLD} stopped`]);
});
