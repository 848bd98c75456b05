import {
  AttachInternetGatewayCommand,
  CreateInternetGatewayCommand,
  CreateRouteTableCommand,
  CreateVpcCommand,
  DeleteSubnetCommand,
} from '@aws-sdk/client-ec2';
import { describe, expect } from 'vitest';
import { cluster, NETWORK, nodes, VPC } from '../support/stacks.js';
import { copyInstance, importIds, tagged } from '../support/takeover.js';
import { idsOf, test } from '../support/world.js';

const recover = async (world, stack, options) => (await world.holdfast.recover(stack, options)).result();

/** Makes a VPC as an attempt of the stack's would have, had it landed after all sweeps. */
async function landLate({ ec2 }, { cidrBlock, tags }, otherTags) {
  const late = tagged('vpc', { ...tags, 'holdfast:attempt': `${tags['holdfast:attempt']}0`, ...otherTags });
  return (await ec2.send(new CreateVpcCommand({ CidrBlock: cidrBlock, ...late }))).Vpc.VpcId;
}

describe('after Temporal has lost its database', () => {
  test('an apply makes nothing, audit shows all, and recover puts each member back at its index', async ({
    newWorld,
  }) => {
    const first = await newWorld();
    const named = (count) => cluster({ count, tags: { Name: 'node-${count.index}' } });
    // Two launches, so that the launch index alone does not tell the member.
    await first.converge(first.stack(named(2)));
    await first.converge(first.stack(named(5)));
    const [members, start] = [importIds(await first.status()), first.sim.calls.length];
    const world = await first.loseDatabase();
    const file = world.file(world.document(named(5), { outputs: { vpc: '${aws_vpc.main.id}' } }));

    expect((await world.apply(world.stack(named(5)))).failure.message).toMatch(/recover/);
    const audit = await world.cli(['audit', '--region', 'us-east-1']).done;
    expect(audit.code, audit.stderr).toBe(3);
    expect(audit.stdout).toContain('has no record');
    for (const [address, id] of Object.entries(members))
      expect(audit.stdout).toMatch(new RegExp(`untracked +${address.replace(/[[\]]/g, '\\$&')} +${id}`));

    expect(await world.cli(['recover', file, '--yes']).done).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('7 resources to recover'),
    });

    expect(importIds(await world.status())).toEqual(members);
    expect(await world.holdfast.outputs(world.name)).toEqual({ vpc: members['aws_vpc.main'] });
    expect((await world.cli(['plan', file, '--check']).done).code).toBe(0);
    expect(await world.cli(['audit']).done).toMatchObject({ code: 0, stdout: expect.stringContaining('agrees') });
    expect(world.mutations(start)).toMatchObject([
      { action: 'CreateTags', params: { 'Tag.1.Key': 'holdfast:stack-id' } },
    ]);
    await world.expectCleanDestroy();
  });

  test.for(['network-rules', 'training-gang', 'spot-ci-fleet'])(
    'the example %s plans empty, and is destroyed whole',
    async (example, { newWorld }) => {
      const first = await newWorld();
      const stack = first.example(example);
      await first.converge(stack);
      const world = await first.loseDatabase();

      expect((await recover(world, stack)).outcome).toBe('succeeded');

      expect(await world.holdfast.plan(stack)).toMatchObject({ changes: [], drift: [] });
      await world.expectCleanDestroy();
    },
  );

  test('what the file has dropped or changed since is recovered as it is, for the next apply to put right', async ({
    newWorld,
  }) => {
    const first = await newWorld();
    await first.converge(first.stack({ ...NETWORK, ...nodes({ count: 3 }) }));
    const [kept] = first.sim.inventory().instances;
    const world = await first.loseDatabase();
    const edited = world.stack(nodes({ count: 1, instance_type: 'm5.large' }));

    await recover(world, edited);
    await world.converge(edited);

    expect(world.sim.inventory()).toMatchObject({
      vpcs: [],
      subnets: [],
      instances: [{ id: kept.id, instanceType: 'm5.large' }],
    });
    await world.expectCleanDestroy();
  });

  test("a copy with a member's tags is listed, and is neither recorded nor deleted", async ({ newWorld }) => {
    const first = await newWorld();
    const stack = first.stack(nodes({ count: 2 }));
    await first.converge(stack);
    const ours = first.sim.inventory().instances;
    const copy = await copyInstance(first, ours[0]);
    const world = await first.loseDatabase();

    expect((await recover(world, stack)).warnings).toEqual([expect.stringContaining(copy)]);

    expect(idsOf((await world.status()).inventory)).toEqual(idsOf(ours));
    await world.destroy();
    expect(idsOf(world.sim.inventory().instances)).toEqual([copy]);
  });

  test("a route in someone else's table is listed, not claimed, and can be imported", async ({ newWorld }) => {
    const first = await newWorld();
    const { VpcId } = (await first.ec2.send(new CreateVpcCommand({ CidrBlock: '10.5.0.0/16' }))).Vpc;
    const { RouteTableId } = (await first.ec2.send(new CreateRouteTableCommand({ VpcId }))).RouteTable;
    const { InternetGatewayId } = (await first.ec2.send(new CreateInternetGatewayCommand({}))).InternetGateway;
    await first.ec2.send(new AttachInternetGatewayCommand({ VpcId, InternetGatewayId }));
    const theirs = first.sim.leftovers();
    const route = { route_table_id: RouteTableId, destination_cidr_block: '0.0.0.0/0', gateway_id: InternetGatewayId };
    const stack = first.stack({ ...VPC, 'aws_route.out': route });
    await first.converge(stack);
    const world = await first.loseDatabase();

    expect((await recover(world, stack)).warnings).toEqual([expect.stringMatching(/aws_route.out .* was left alone/)]);
    expect((await world.status()).inventory).toMatchObject([{ address: 'aws_vpc.main' }]);

    await (await world.holdfast.import(stack, { 'aws_route.out': `${RouteTableId}_0.0.0.0/0` })).result();
    await world.expectCleanDestroy(theirs);
    expect(world.callsTo('DeleteRoute')).toHaveLength(1);
  });

  test('of two lives with one name it asks which, and takes only that', async ({ newWorld }) => {
    const first = await newWorld();
    await first.converge(first.stack(VPC));
    const second = await first.loseDatabase();
    await second.converge(second.stack(VPC, {}, { startNew: true }));
    const [older, newer] = second.sim.inventory().vpcs.map(({ id, tags }) => ({ id, life: tags['holdfast:stack-id'] }));
    const world = await second.loseDatabase();
    const file = world.file(world.document(VPC));

    const asked = await world.cli(['recover', file, '--yes']).done;
    expect(asked.code).toBe(2);
    for (const words of [older.life, newer.life, '--stack-id']) expect(asked.stderr).toContain(words);
    expect((await recover(world, world.stack(VPC))).failure.code).toBe('SeveralLives');

    const picked = await world.cli(['recover', file, '--yes', '--stack-id', newer.life]).done;
    expect(picked).toMatchObject({ code: 0, stdout: expect.stringContaining(`--stack-id ${older.life}`) });
    await world.expectCleanDestroy([`vpc ${older.id}`]);
  });

  test('of twins, the one that the rest is built on stays', async ({ newWorld }) => {
    const first = await newWorld();
    const stack = first.stack(NETWORK);
    await first.converge(stack);
    const [vpc] = first.sim.inventory().vpcs;
    await landLate(first, vpc);
    const world = await first.loseDatabase();

    await recover(world, stack);
    await world.converge(stack);

    expect(idsOf(world.sim.inventory().vpcs)).toEqual([vpc.id]);
    await world.expectCleanDestroy();
  });

  test('of two that cannot be told apart it claims neither, and the original can be imported', async ({ newWorld }) => {
    const first = await newWorld();
    const stack = first.stack(VPC);
    await first.converge(stack);
    const [vpc] = first.sim.inventory().vpcs;
    const copy = await landLate(first, vpc, vpc.tags);
    const world = await first.loseDatabase();

    const { warnings } = await recover(world, stack);

    expect(warnings.sort()).toEqual([vpc.id, copy].sort().map((id) => expect.stringContaining(id)));
    expect((await world.status()).inventory).toEqual([]);
    await (await world.holdfast.import(stack, { 'aws_vpc.main': vpc.id })).result();
    await world.expectCleanDestroy([`vpc ${copy}`]);
  });

  test('an approval does not cover what has changed since', async ({ newWorld }) => {
    const first = await newWorld();
    const stack = first.stack(NETWORK);
    await first.converge(stack);
    const world = await first.loseDatabase();
    const approval = await world.holdfast.survey(stack, { operation: 'recover' });
    await world.ec2.send(new DeleteSubnetCommand({ SubnetId: world.sim.inventory().subnets[0].id }));

    expect((await recover(world, stack, { approval })).failure.code).toBe('StalePlan');

    expect((await world.status()).inventory).toEqual([]);
    await recover(world, stack);
    await world.expectRecovery(stack);
  });
});

test('recover adds to a record what it lacks, and leaves the twin of a recorded member alone', async ({ newWorld }) => {
  const world = await newWorld();
  await world.converge(world.stack(NETWORK));
  const [before, [vpc]] = [importIds(await world.status()), world.sim.inventory().vpcs];
  const twin = await landLate(world, vpc);
  const newer = await landLate(world, vpc, { 'holdfast:address': 'aws_vpc.newer' });
  const stack = world.stack({ ...NETWORK, 'aws_vpc.newer': VPC['aws_vpc.main'] });

  expect((await recover(world, stack)).warnings).toEqual([expect.stringContaining(twin)]);

  expect(importIds(await world.status())).toEqual({ ...before, 'aws_vpc.newer': newer });
  expect((await world.holdfast.plan(stack)).changes).toEqual([]);
  await world.expectCleanDestroy([`vpc ${twin}`]);
});

test('audit flags what no record holds and what is gone, and only reads', async ({ newWorld }) => {
  const world = await newWorld();
  await world.converge(world.stack({ ...NETWORK, ...nodes({ count: 2 }) }));
  expect((await world.holdfast.audit('us-east-1')).stacks).toMatchObject([{ record: 'held', untracked: [], gone: [] }]);
  const { instances, subnets } = world.sim.inventory();
  const copy = await copyInstance(world, instances[1]);
  await world.ec2.send(new DeleteSubnetCommand({ SubnetId: subnets[0].id }));
  const start = world.sim.calls.length;

  const { code, stdout } = await world.cli(['audit', '--region', 'us-east-1', '--region', 'eu-west-1', '--json']).done;

  expect(code).toBe(3);
  expect(JSON.parse(stdout)).toMatchObject([
    {
      stacks: [
        { stack: world.name, untracked: [{ id: copy }], gone: [{ address: 'aws_subnet.main', id: subnets[0].id }] },
      ],
    },
    { target: { region: 'eu-west-1' }, stacks: [] },
  ]);
  expect(world.mutations(start)).toEqual([]);
});

test('audit does not flag what a running apply has yet to record', async ({ newWorld }) => {
  const world = await newWorld();
  const hang = world.sim.inject({ action: 'CreateSubnet', kind: 'hang' });
  const operation = await world.holdfast.apply(world.stack(NETWORK));
  await hang.fired;

  expect((await world.holdfast.audit('us-east-1')).stacks).toMatchObject([{ record: 'busy', untracked: [] }]);

  hang.release();
  await operation.result();
  await world.expectCleanDestroy();
});
