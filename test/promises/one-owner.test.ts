// Two records never both own a resource.
import { CreateTagsCommand, CreateVpcCommand } from '@aws-sdk/client-ec2';
import { expect } from 'vitest';
import { loadStack } from '../../src/index.js';
import { cluster, NETWORK, VPC } from '../support/stacks.js';
import { SPARE_NAMESPACES } from '../support/temporal.js';
import { eventually, test } from '../support/world.js';

async function theirVpc(world) {
  return (await world.ec2.send(new CreateVpcCommand({ CidrBlock: '10.0.0.0/16' }))).Vpc.VpcId;
}

/** Each imports under a name of its own. Gives the names of those that succeed. */
async function importAtOnce(worlds, resources, ids) {
  const accounts = await Promise.all(
    worlds.map(async ({ holdfast, name }, at) => {
      const stack = loadStack({ name: `${name}-${at}`, region: 'us-east-1', resources });
      return (await holdfast.import(stack, ids)).result();
    }),
  );
  return accounts.filter(({ outcome }) => outcome === 'succeeded').map(({ stack }) => stack);
}

test('of two imports of one resource at once, one succeeds, and the tags name it', async ({ newWorld }) => {
  const world = await newWorld();
  const id = await theirVpc(world);
  world.sim.inject({ kind: 'stall', action: 'CreateTags', ms: 1000 });

  const winners = await importAtOnce([world, world], VPC, { 'aws_vpc.main': id });

  expect(winners).toEqual([world.sim.inventory().vpcs[0].tags['holdfast:stack']]);
});

test('the same holds for what takes no tags', async ({ newWorld }) => {
  const world = await newWorld();
  const id = await theirVpc(world);
  await world.ec2.send(new CreateTagsCommand({ Resources: [id], Tags: [{ Key: 'team', Value: 'a' }] }));
  const tag = { 'aws_ec2_tag.team': { resource_id: id, key: 'team', value: 'a' } };

  expect(await importAtOnce([world, world], tag, { 'aws_ec2_tag.team': `${id},team` })).toHaveLength(1);
});

test("a stack does not delete what another Temporal's import has tagged since, and can let go of it", async ({
  newWorld,
}) => {
  const world = await newWorld();
  const other = await newWorld({ former: world, namespace: SPARE_NAMESPACES[0] });
  const ids = { 'aws_vpc.main': await theirVpc(world) };
  const stalled = world.sim.inject({ kind: 'stall', action: 'CreateTags' });
  const slow = await other.holdfast.import(other.stack(VPC), ids);
  await stalled.fired;
  await (await world.holdfast.import(world.stack(VPC), ids)).result();
  stalled.release();
  await slow.result();
  const { stackId } = await other.status();

  expect((await world.destroy()).failure.code).toBe('OwnedElsewhere');
  expect((await (await world.holdfast.release(world.name)).result()).outcome).toBe('succeeded');

  expect(world.sim.inventory().vpcs).toMatchObject([{ tags: { 'holdfast:stack-id': stackId } }]);
  await other.expectCleanDestroy();
});

test('a stack that is recovered in a second place belongs to that one alone', async ({ newWorld }) => {
  const first = await newWorld();
  const stack = first.stack(NETWORK);
  await first.converge(stack);
  const second = await newWorld({ former: first, namespace: SPARE_NAMESPACES[0] });
  expect((await (await second.holdfast.recover(stack)).result()).outcome).toBe('succeeded');
  const since = first.sim.calls.length;

  expect((await first.apply(first.stack(VPC))).failure.code).toBe('OwnedElsewhere');
  expect((await first.destroy()).failure.code).toBe('OwnedElsewhere');
  expect((await (await first.holdfast.release(first.name)).result()).outcome).toBe('succeeded');

  expect(first.mutations(since)).toEqual([]);
  await second.expectRecovery(stack);
});

test('tags that land after their import was undone are taken off again', async ({ newWorld }) => {
  const world = await newWorld();
  const ids = { 'aws_vpc.main': await theirVpc(world) };
  const late = world.sim.inject({ kind: 'apply-late', action: 'CreateTags' });
  world.sim.inject({ kind: 'refuse', action: 'CreateTags', code: 'UnauthorizedOperation', nth: 2 });
  expect((await (await world.holdfast.import(world.stack(VPC), ids)).result()).outcome).toBe('failed');

  late.release();

  expect(world.sim.inventory().vpcs[0].tags).toHaveProperty('holdfast:stack');
  await eventually(() => expect(world.sim.inventory().vpcs[0].tags).toEqual({}));
});

test('a rollback does not delete what has been recovered elsewhere while its apply waited', async ({ newWorld }) => {
  const first = await newWorld();
  first.sim.setCapacity({ instanceType: 't3.micro', room: 0 });
  const operation = await first.holdfast.apply(first.stack(cluster()));
  await first.waitsFor(operation, 'InsufficientInstanceCapacity');
  const second = await newWorld({ former: first, namespace: SPARE_NAMESPACES[0] });
  await (await second.holdfast.recover(second.stack(NETWORK))).result();

  await operation.cancel();

  expect((await operation.result()).attention).toEqual([expect.stringContaining('recovered into another record')]);
  expect(first.sim.inventory()).toMatchObject({ vpcs: [{}], subnets: [{}] });
});

test("a release whose call lands late does not disown the resource's next stack", async ({ newWorld }) => {
  const world = await newWorld();
  await world.converge(world.stack(VPC));
  const late = world.sim.inject({ kind: 'apply-late', action: 'DeleteTags' });
  await (await world.holdfast.release(world.name)).result();
  const [next] = await importAtOnce([world], VPC, { 'aws_vpc.main': world.sim.inventory().vpcs[0].id });

  late.release();

  expect(world.sim.inventory().vpcs[0].tags['holdfast:stack']).toBe(next);
});
