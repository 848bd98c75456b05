// Whatever befalls the create of a hosted type, moto ends with exactly one of it or with none, or a person is asked.
import { expect } from 'vitest';
import { childrenOf, isRunning } from '../support/processes.js';
import { eventually, test } from '../support/world.js';
import { onMoto, succeeded } from './hosted.js';
import { BASE, blocksOf, countIn, createCallsOf, TYPES, typesFound } from './hosted-types.js';

const ALL = Object.keys(TYPES);
const FINDABLE = typesFound('identity', 'search', 'nothing');
const UNFINDABLE = typesFound('not at all');

const hostedWorld = onMoto();

async function withBase(newWorld) {
  const world = await hostedWorld(newWorld, { profile: { heartbeatMs: 6000, lookupWindowMs: 2000 } });
  await world.converge(await world.configuration(BASE));
  return world;
}

const each = (types, count) => Object.fromEntries(types.filter((type) => TYPES[type][3]).map((type) => [type, count]));

/** Begins an apply, and returns once moto has made one of each type, and has not said so. */
async function midCreate(world, types) {
  const stack = await world.configuration(BASE + blocksOf(types));
  const held = createCallsOf(types).map((call) => world.proxy.inject(call, 'hold reply'));
  const operation = await world.holdfast.apply(stack);
  await Promise.race([Promise.all(held.map(({ reached }) => reached)), operation.result().then(succeeded)]);
  expect(await countIn(world, types)).toEqual(each(types, 1));
  return { stack, operation };
}

async function expectOneOfEach(world, stack, types) {
  await eventually(async () => expect(await countIn(world, types)).toEqual(each(types, 1)));
  expect((await world.holdfast.plan(stack)).changes).toEqual([]);
  await world.converge(await world.configuration(BASE));
  expect(await countIn(world, types)).toEqual(each(types, 0));
}

const providersOf = (world) => childrenOf(world.worker.pid, /terraform-provider-/);

const INTERRUPTIONS = {
  async 'the worker is killed'(world) {
    const providers = providersOf(world);
    expect(providers).not.toEqual([]);
    world.worker.kill('SIGKILL');
    await eventually(() => expect(providers.filter(isRunning)).toEqual([]));
    await world.startWorker();
  },
  'the provider is killed'(world) {
    for (const pid of providersOf(world)) process.kill(pid, 'SIGKILL');
  },
};

test('a plan says how each type is found again, and a lost reply leaves one of each', async ({ newWorld }) => {
  const world = await withBase(newWorld);
  const { changes } = await world.holdfast.plan(await world.configuration(BASE + blocksOf(ALL)));
  expect(Object.fromEntries(changes.map(({ address, hosted }) => [address, hosted.foundBy]))).toEqual(
    Object.fromEntries(ALL.map((type) => [`${type}.made`, TYPES[type][0]])),
  );

  const stack = await world.configuration(BASE + blocksOf(FINDABLE));
  const lost = createCallsOf(FINDABLE).map((call) => world.proxy.inject(call, 'lose reply'));
  await world.converge(stack);
  await Promise.all(lost.map(({ reached }) => reached));
  await expectOneOfEach(world, stack, FINDABLE);
});

test('a lost reply for what cannot be found again is never followed by a second create', async ({ newWorld }) => {
  const world = await withBase(newWorld);
  for (const call of createCallsOf(UNFINDABLE)) world.proxy.inject(call, 'lose reply');
  const account = await world.apply(await world.configuration(BASE + blocksOf(UNFINDABLE)));
  await expectAttention(world, account);
});

async function expectAttention(world, { outcome, attention }) {
  expect(await countIn(world, UNFINDABLE)).toEqual(each(UNFINDABLE, 1));
  expect(outcome).toBe('needs-attention');
  for (const type of UNFINDABLE) expect(attention.join('\n')).toContain(`${type}.made`);
}

for (const [fault, interrupt] of Object.entries(INTERRUPTIONS)) {
  test(`when ${fault} mid-create, one of each is left, or a person is asked`, async ({ newWorld }) => {
    const world = await withBase(newWorld);
    const { stack, operation } = await midCreate(world, FINDABLE);
    await interrupt(world);
    succeeded(await operation.result());
    await expectOneOfEach(world, stack, FINDABLE);

    const unfindable = await midCreate(world, UNFINDABLE);
    await interrupt(world);
    await expectAttention(world, await unfindable.operation.result());
  });
}

test('a cancel mid-create leaves none, or a person is asked', async ({ newWorld }) => {
  const world = await withBase(newWorld);
  const { operation } = await midCreate(world, ALL);
  await operation.cancel();
  await expectAttention(world, await operation.result());
  expect(await countIn(world, FINDABLE)).toEqual(each(FINDABLE, 0));
});

test('a later block that fails leaves none, and what was updated is put back', async ({ newWorld }) => {
  const world = await withBase(newWorld);
  const updated = BASE.replace('assume_role_policy', 'description = "changed"\nassume_role_policy');
  const last = `resource "aws_sqs_queue" "last" {\ndepends_on = [${ALL.map((type) => `${type}.made`)}]\n}`;
  const refusal = world.proxy.inject(/^CreateQueue$/, 'refuse', { times: Infinity });
  const account = await world.apply(await world.configuration(updated + blocksOf(ALL) + last));
  await refusal.reached;

  expect(account).toMatchObject({ outcome: 'failed', failure: { address: 'aws_sqs_queue.last' }, attention: [] });
  expect(await countIn(world, ALL)).toEqual(each(ALL, 0));
  expect(world.proxy.callsTo(/^UpdateRole/)).toHaveLength(2);
  const [{ Role }] = await world.ask(['iam', 'get_role', { RoleName: 'base' }]);
  expect(Role.Description ?? '').toBe('');
  succeeded(await world.destroy());
});
