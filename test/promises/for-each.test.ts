import { expect } from 'vitest';
import { loadStack } from '../../src/index.js';
import { folderWith } from '../support/folders.js';
import { failingAfter, nodes, VPC } from '../support/stacks.js';
import { test } from '../support/world.js';

const byName = (things) => Object.fromEntries(things.map((thing) => [thing.tags.Name, thing]));

test('adding and removing for_each keys leaves the other members alone', async ({ newWorld }) => {
  const world = await newWorld();
  const folder = folderWith({ 'boot.tftpl': 'echo ${name} ${subnet}' });
  const stack = (tiers, more) => {
    const resources = {
      ...VPC,
      'aws_subnet.tier': {
        for_each: '${var.tiers}',
        vpc_id: '${local.vpc.id}',
        cidr_block: '${cidrsubnet(local.vpc.cidr_block, 8, each.value)}',
        tags: { Name: '${each.key}' },
      },
      ...nodes({
        for_each: '${aws_subnet.tier}',
        subnet_id: '${each.value.id}',
        user_data: '${local.scripts[each.key]}',
        tags: { Name: '${each.key}' },
      }),
      ...more,
    };
    const locals = {
      vpc: '${aws_vpc.main}',
      scripts:
        '${{ for name, it in aws_subnet.tier : name => templatefile("boot.tftpl", { name = name, subnet = it.id }) }}',
    };
    const outputs = {
      ids: '${{ for name, node in aws_instance.node : name => node.id }}',
      web: '${base64encode(regex("[0-9a-f]+$", aws_instance.node.web.id))}',
    };
    return loadStack(world.document(resources, { variables: { tiers }, locals, outputs }), {}, folder);
  };
  const odd = 'a "b", 0-9*';

  await world.converge(stack({ [odd]: 1, db: 2, web: 3 }));
  const before = byName(world.sim.inventory().instances);
  const subnets = byName(world.sim.inventory().subnets);
  for (const name of [odd, 'db', 'web']) {
    expect(before[name]).toMatchObject({ subnetId: subnets[name].id, userData: `echo ${name} ${subnets[name].id}` });
  }

  const changed = { api: 4, db: 2, web: 3 };
  expect((await world.apply(stack(changed, failingAfter('aws_instance.node')))).outcome).toBe('failed');
  expect(byName(world.sim.inventory().instances)).toEqual(before);

  const { outputs } = await world.converge(stack(changed));
  const after = byName(world.sim.inventory().instances);
  expect(after).toEqual({ api: expect.anything(), db: before.db, web: before.web });
  expect(outputs).toEqual({
    ids: { api: after.api.id, db: before.db.id, web: before.web.id },
    web: btoa(before.web.id.slice(2)),
  });
  expect((await world.holdfast.plan(stack(changed))).changes).toEqual([]);
  await world.expectCleanDestroy();
});

test('members that share a launch each get their own key, and a count can give way to keys', async ({ newWorld }) => {
  const world = await newWorld();
  await world.converge(world.stack(nodes({ tags: { Name: 'single' } })));
  await world.converge(world.stack(nodes({ for_each: ['b', 10, 9, 'b'], tags: { Name: '${each.value}' } })));

  const instances = byName(world.sim.inventory().instances);
  expect(world.callsTo('RunInstances')).toHaveLength(2);
  expect((await world.status()).inventory.map(({ address, id }) => [address, id])).toEqual(
    ['10', '9', 'b'].map((key) => [`aws_instance.node["${key}"]`, instances[key].id]),
  );

  await world.converge(world.stack(nodes({ tags: { Name: 'single' } })));
  expect(Object.keys(byName(world.sim.inventory().instances))).toEqual(['single']);
});

test('keys that only the apply would give are refused before anything is made', async ({ newWorld }) => {
  const world = await newWorld();
  const account = await world.apply(world.stack({ ...VPC, ...nodes({ for_each: ['${aws_vpc.main.id}'] }) }));
  expect(account.failure.message).toContain('aws_instance.node.for_each: its keys are not known');
  expect(world.mutations()).toEqual([]);
});
