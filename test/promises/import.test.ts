import { RunInstancesCommand } from '@aws-sdk/client-ec2';
import { expect } from 'vitest';
import { stateOf, withoutOwnerTags } from '../support/inventory.js';
import { cluster, nodes, VPC } from '../support/stacks.js';
import { buildCluster, importIds } from '../support/takeover.js';
import { AMI, eventually, idsOf, test } from '../support/world.js';

const run = async (operation) => (await operation).result();

async function withForeignCluster(newWorld) {
  const world = await newWorld();
  const ids = await buildCluster(world, 2);
  return { world, ids, stack: world.stack(cluster({ count: 2 })), before: stateOf(world.sim.inventory()) };
}

test('an import shows how each resource differs, changes only tags, and leaves the rest to an apply', async ({
  newWorld,
}) => {
  const { world, ids, before } = await withForeignCluster(newWorld);
  const bigger = cluster({ count: 3, instance_type: 'm5.large' });
  const pairs = Object.entries(ids).map((pair) => pair.join('='));

  const { code, stderr } = await world.cli(['import', world.file(world.document(bigger)), ...pairs, '--yes']).done;

  expect(code, stderr).toBe(0);
  expect(stderr).toContain('instance_type: "t3.micro" → "m5.large"');
  expect(withoutOwnerTags(world.sim.inventory())).toEqual(before);
  await world.converge(world.stack(bigger));
  expect(world.sim.inventory().instances).toMatchObject(Array(3).fill({ instanceType: 'm5.large', state: 'running' }));
  expect(importIds(await world.status())).toMatchObject(ids);
  await world.expectCleanDestroy();
});

test('what was imported is recovered like anything else', async ({ newWorld }) => {
  const { world: first, ids, stack } = await withForeignCluster(newWorld);
  const swapped = {
    ...ids,
    'aws_instance.node[0]': ids['aws_instance.node[1]'],
    'aws_instance.node[1]': ids['aws_instance.node[0]'],
  };
  await run(first.holdfast.import(stack, swapped));
  const world = await first.loseDatabase();

  await run(world.holdfast.recover(stack));

  expect(importIds(await world.status())).toEqual(swapped);
  await world.expectCleanDestroy();
});

test('user data that was sent with CRLF and a byte order mark is no change', async ({ newWorld }) => {
  const first = await newWorld();
  const UserData = Buffer.from('\ufeff#!/bin/sh\r\necho hi\r\n').toString('base64');
  await first.ec2.send(
    new RunInstancesCommand({ ImageId: AMI, InstanceType: 't3.micro', MinCount: 1, MaxCount: 1, UserData }),
  );
  await first.sim.until(() => first.sim.inventory().instances[0]?.state === 'running');
  const ids = idsOf(first.sim.inventory().instances);
  const stack = first.stack(nodes({ user_data: '#!/bin/sh\necho hi\n' }));

  await run(first.holdfast.import(stack, { 'aws_instance.node': ids[0] }));
  await first.converge(stack);
  const world = await first.loseDatabase();
  await run(world.holdfast.recover(stack));
  await world.converge(stack);

  expect(idsOf(world.sim.inventory().instances)).toEqual(ids);
  const edited = world.stack(nodes({ user_data: '#!/bin/sh\necho ho\n' }));
  expect((await world.holdfast.plan(edited)).changes).toMatchObject([{ action: 'replace' }]);
});

test('an import goes on through lost replies', async ({ newWorld }) => {
  const { world, ids, stack } = await withForeignCluster(newWorld);
  world.sim.inject({ action: 'CreateTags', kind: 'drop-reply', times: 3 });

  expect((await run(world.holdfast.import(stack, ids))).outcome).toBe('succeeded');

  for (const { tags } of world.sim.inventory().instances) expect(tags['holdfast:stack']).toBe(world.name);
  await world.expectCleanDestroy();
});

test('a denied import takes its tags off, and a destroy then deletes nothing', async ({ newWorld }) => {
  const { world, ids, stack, before } = await withForeignCluster(newWorld);
  world.sim.inject({ action: 'CreateTags', kind: 'refuse', code: 'UnauthorizedOperation', nth: 3, times: 'always' });

  expect(await run(world.holdfast.import(stack, ids))).toMatchObject({
    outcome: 'failed',
    failure: { code: 'UnauthorizedOperation' },
  });

  await world.destroy();
  expect(stateOf(world.sim.inventory())).toEqual(before);
});

test.for([1, 2, 4])('an import that is cancelled during its call %i takes its tags off', async (nth, { newWorld }) => {
  const { world, ids, stack, before } = await withForeignCluster(newWorld);
  const held = world.sim.inject({ action: 'CreateTags', kind: 'stall', nth });
  const operation = await world.holdfast.import(stack, ids);
  await held.fired;

  await operation.cancel();
  await eventually(async () => {
    const { raw } = await world.temporal.workflow.getHandle(`holdfast/${world.name}/operation`).describe();
    expect(raw.workflowExtendedInfo?.cancelRequested).toBe(true);
  });
  held.release();

  expect((await operation.result()).outcome).toBe('cancelled');
  await world.destroy();
  expect(stateOf(world.sim.inventory())).toEqual(before);
});

test('an import that is terminated deletes nothing, and can be run again', async ({ newWorld }) => {
  const { world, ids, stack, before } = await withForeignCluster(newWorld);
  const held = world.sim.inject({ action: 'CreateTags', kind: 'hang', nth: 2 });
  const operation = await world.holdfast.import(stack, ids);
  await held.fired;
  await world.temporal.workflow.getHandle(`holdfast/${world.name}/operation`).terminate();
  held.release();
  expect((await operation.result()).attention).toEqual([expect.stringContaining('import again')]);
  await eventually(async () => expect(await world.status()).toMatchObject({ unresolved: 0 }));
  expect(withoutOwnerTags(world.sim.inventory())).toEqual(before);

  expect((await run(world.holdfast.import(stack, ids))).failure).toBeUndefined();
  await world.expectCleanDestroy();
});

test("an import refuses what is another stack's, or is not there, and names each", async ({ newWorld }) => {
  const world = await newWorld();
  const owner = `${world.name}-owner`;
  await world.converge(world.stack(VPC, { name: owner }));
  const [{ id }] = world.sim.inventory().vpcs;
  const start = world.sim.calls.length;
  const ids = {
    'aws_vpc.main': id,
    'aws_subnet.main': 'subnet-0000000000000dead',
    'aws_instance.nod': 'i-0000000000000dead',
  };

  const { failure } = await run(world.holdfast.import(world.stack(cluster()), ids));

  expect(failure.message.split('\n')).toEqual([
    expect.stringContaining(`${id} belongs to aws_vpc.main of the stack ${owner}`),
    expect.stringContaining('EC2 shows no aws_subnet subnet-0000000000000dead'),
    expect.stringMatching(/aws_instance.nod is not a member.*aws_instance.node/),
  ]);
  expect(world.mutations(start)).toEqual([]);
});

test('a release leaves everything running, with no tag and no record, and a new life does not touch it', async ({
  newWorld,
}) => {
  const world = await newWorld();
  const stack = world.stack(cluster({ count: 2, tags: { team: 'ml' } }), { ttl: '1h' });
  await world.converge(stack);
  const [made, leftovers] = [world.sim.inventory(), world.sim.leftovers()];
  world.sim.inject({ action: 'DeleteTags', kind: 'refuse', code: 'RequestLimitExceeded', times: 2 });

  expect((await world.cli(['release', world.name, '--yes']).done).code).toBe(0);

  expect(stateOf(world.sim.inventory())).toEqual(withoutOwnerTags(made));
  expect(await world.status()).toMatchObject({ status: 'released', inventory: [] });
  expect((await world.holdfast.list()).map(({ name }) => name)).not.toContain(world.name);
  await world.converge(stack);
  await world.expectCleanDestroy(leftovers);
  expect(idsOf(world.sim.inventory().instances)).toEqual(idsOf(made.instances));
});

test('a release that may not take the tags off keeps the record', async ({ newWorld }) => {
  const world = await newWorld();
  await world.converge(world.stack(cluster()));
  world.sim.inject({ action: 'DeleteTags', kind: 'refuse', code: 'UnauthorizedOperation' });

  expect((await run(world.holdfast.release(world.name))).outcome).toBe('needs-attention');

  await world.expectCleanDestroy();
});
