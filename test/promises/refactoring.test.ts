import { CreateVolumeCommand } from '@aws-sdk/client-ec2';
import { expect } from 'vitest';
import { call, configuration, disk, idsByAddress, moved, server } from '../support/terraform.js';
import { idsOf, test } from '../support/world.js';

const FILES = {
  'store/main.tf': `${server('host', 'availability_zone = "us-east-1a"')}${disk('data', 'count = 2\nlifecycle { prevent_destroy = false }')}
    resource "aws_volume_attachment" "data" {
      device_name = "/dev/sdf"
      volume_id   = aws_ebs_volume.data[0].id
      instance_id = aws_instance.host.id
    }`,
};

const holdfastTags = ({ tags }) => Object.keys(tags).filter((key) => key.startsWith('holdfast:'));

test('renaming a module with moved touches nothing, and a recovery follows the move', async ({ newWorld }) => {
  const world = await newWorld();
  await world.converge(await configuration(world, call('old', 'store'), FILES));
  const [before, since] = [await idsByAddress(world), world.sim.calls.length];

  const chain = moved('module.old', 'module.mid') + moved('module.mid', 'module.new["a"]');
  const stack = await configuration(world, call('new', 'store', 'for_each = toset(["a"])') + chain, FILES);
  const plan = await world.holdfast.plan(stack);
  expect(plan.changes).toEqual([]);
  expect(plan.transfers).toContainEqual(
    expect.objectContaining({ action: 'move', from: 'module.old.aws_ebs_volume.data[0-1]' }),
  );
  expect((await world.apply(stack, { approval: plan })).outcome).toBe('succeeded');

  expect(world.mutations(since)).toEqual([]);
  const after = Object.fromEntries(
    Object.entries(before).map(([address, id]) => [address.replace('old', 'new["a"]'), id]),
  );
  expect(await idsByAddress(world)).toEqual(after);
  expect(await world.holdfast.plan(stack)).toMatchObject({ changes: [], transfers: [] });

  const anew = await world.loseDatabase();
  await (await anew.holdfast.recover(stack)).result();
  expect(await idsByAddress(anew)).toEqual(after);
  await anew.expectCleanDestroy();
});

test('members move from a count to keys and into a module, and a rollback moves them back', async ({ newWorld }) => {
  const world = await newWorld();
  const first = await configuration(world, disk('a', 'count = 3'));
  await world.converge(first);
  const before = await idsByAddress(world);
  const moves =
    moved('aws_ebs_volume.a[0]', 'aws_ebs_volume.a["x"]') +
    moved('aws_ebs_volume.a[1]', 'aws_ebs_volume.a["y"]') +
    moved('aws_ebs_volume.a[2]', 'module.one.aws_ebs_volume.this');
  const main = `${disk('a', 'for_each = toset(["x", "y"])\ntags = { Key = each.key }')}${call('one', 'one')}${moves}${server('new', 'depends_on = [aws_ebs_volume.a]')}`;
  const second = await configuration(world, main, { 'one/main.tf': disk('this') });

  world.sim.inject({ action: 'RunInstances', kind: 'refuse', code: 'UnauthorizedOperation', times: 'always' });
  expect((await world.apply(second)).failure.code).toBe('UnauthorizedOperation');
  expect(await idsByAddress(world)).toEqual(before);
  expect(await world.holdfast.plan(first)).toMatchObject({ changes: [], drift: [] });

  world.sim.clearFaults();
  await world.converge(second);
  expect(await idsByAddress(world)).toMatchObject({
    'aws_ebs_volume.a["x"]': before['aws_ebs_volume.a[0]'],
    'aws_ebs_volume.a["y"]': before['aws_ebs_volume.a[1]'],
    'module.one.aws_ebs_volume.this': before['aws_ebs_volume.a[2]'],
  });
  expect(world.callsTo('CreateVolume')).toHaveLength(3);
  await world.expectCleanDestroy();
});

test('a protection moves with its member', async ({ newWorld }) => {
  const world = await newWorld();
  await world.converge(await configuration(world, disk('a', 'lifecycle { prevent_destroy = true }')));
  const account = await world.apply(
    await configuration(world, disk('c') + moved('aws_ebs_volume.a', 'aws_ebs_volume.b')),
  );
  expect(account.failure.message).toContain('aws_ebs_volume.b has prevent_destroy');
  expect(world.sim.inventory().volumes).toHaveLength(1);
});

test('what is removed with destroy = false goes on running, and loses the tags of the stack', async ({ newWorld }) => {
  const world = await newWorld();
  await world.converge(await configuration(world, call('old', 'store') + disk('other') + disk('doomed'), FILES));
  const before = await idsByAddress(world);
  const removed = (from, destroy) => `removed {\nfrom = ${from}\nlifecycle { destroy = ${destroy} }\n}\n`;
  const stack = await configuration(
    world,
    disk('other') + removed('module.old', false) + removed('aws_ebs_volume.doomed', true),
  );
  await world.converge(stack);

  expect(await idsByAddress(world)).toEqual({ 'aws_ebs_volume.other': before['aws_ebs_volume.other'] });
  await world.destroy();
  const { instances, volumes } = world.sim.inventory();
  expect(instances).toMatchObject([{ id: before['module.old.aws_instance.host'], state: 'running' }]);
  expect(idsOf(volumes)).toEqual(
    expect.arrayContaining([0, 1].map((at) => before[`module.old.aws_ebs_volume.data[${at}]`])),
  );
  expect(idsOf(volumes)).not.toContain(before['aws_ebs_volume.doomed']);
  expect([...instances, ...volumes].flatMap(holdfastTags)).toEqual([]);
});

test('import blocks take over what exists in the apply that also changes it', async ({ newWorld }) => {
  const world = await newWorld();
  const make = async () =>
    (await world.ec2.send(new CreateVolumeCommand({ AvailabilityZone: 'us-east-1a', Size: 1 }))).VolumeId;
  const ids = { x: await make(), y: await make() };
  await world.sim.until(() => world.sim.inventory().volumes.every(({ state }) => state === 'available'));
  const main = `locals { ids = ${JSON.stringify(ids)} }
    ${call('each', 'one', 'for_each = toset(["x", "y", "z"])')}
    import {
      for_each = local.ids
      to       = module.each[each.key].aws_ebs_volume.this
      id       = each.value
    }`;
  const stack = await configuration(world, main, { 'one/main.tf': disk('this', 'tags = { Team = "ml" }') });
  const plan = await world.holdfast.plan(stack);
  expect(plan.transfers.map(({ action, members }) => [action, members[0].id]).sort()).toEqual(
    Object.values(ids)
      .sort()
      .map((id) => ['import', id]),
  );
  expect(world.sim.inventory().volumes.flatMap(holdfastTags)).toEqual([]);
  expect((await world.apply(stack, { approval: plan })).outcome).toBe('succeeded');

  expect(await idsByAddress(world)).toMatchObject({
    'module.each["x"].aws_ebs_volume.this': ids.x,
    'module.each["y"].aws_ebs_volume.this': ids.y,
  });
  expect(world.sim.inventory().volumes.map(({ tags }) => [tags.Team, tags['holdfast:stack']])).toEqual(
    Array(3).fill(['ml', world.name]),
  );
  expect(await world.holdfast.plan(stack)).toMatchObject({ changes: [], transfers: [] });
  await world.expectCleanDestroy();
});

test('what an apply has imported is not deleted by its rollback', async ({ newWorld }) => {
  const world = await newWorld();
  const { VolumeId } = await world.ec2.send(new CreateVolumeCommand({ AvailabilityZone: 'us-east-1a', Size: 1 }));
  await world.sim.until(() => world.sim.inventory().volumes[0].state === 'available');
  world.sim.inject({ action: 'RunInstances', kind: 'refuse', code: 'UnauthorizedOperation', times: 'always' });
  const stack = await configuration(
    world,
    `${disk('a')}${server('b')}import {\nto = aws_ebs_volume.a\nid = "${VolumeId}"\n}`,
  );
  expect((await world.apply(stack)).failure.code).toBe('UnauthorizedOperation');
  expect(idsOf(world.sim.inventory().volumes)).toEqual([VolumeId]);
  expect(await idsByAddress(world)).toEqual({ 'aws_ebs_volume.a': VolumeId });
});
