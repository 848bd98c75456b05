// The campaign for hosted blocks: random sets of types, applied on moto under random faults.
import fc from 'fast-check';
import { expect } from 'vitest';
import { typeOfAddress } from '../../src/model/keys.js';
import { onMoto } from '../peers/hosted.js';
import { BASE, blocksOf, countIn, TYPES, typesFound } from '../peers/hosted-types.js';
import { childrenOf } from '../support/processes.js';
import { eventually, test } from '../support/world.js';

const FINDABLE = typesFound('identity', 'search', 'nothing');
const CHANGE = /^(Create|Delete|Put|Attach|Detach|Add|Remove|Tag|Set|Update|Modify|PUT |POST |DELETE )/;

const step = fc.record({
  types: fc.subarray(FINDABLE, { minLength: 3, maxLength: 10 }),
  onFailure: fc.constantFrom('rollback', 'keep'),
  faults: fc.array(fc.record({ does: fc.constantFrom('lose reply', 'throttle', 'server fault'), skip: fc.nat(8) }), {
    minLength: 2,
    maxLength: 6,
  }),
  interruption: fc.record({
    by: fc.constantFrom(...['nothing', 'cancel', 'kill the worker', 'kill the providers']),
    skip: fc.nat(6),
  }),
});

const FAULTS = {
  'lose reply': ['lose reply'],
  throttle: ['refuse', { code: 'Throttling' }],
  'server fault': ['refuse', { code: 'InternalFailure', status: 500 }],
};

const INTERRUPTIONS = {
  nothing: () => undefined,
  cancel: (_world, operation) => operation.cancel(),
  'kill the worker'(world) {
    world.worker.kill('SIGKILL');
    return world.startWorker();
  },
  'kill the providers'(world) {
    for (const pid of childrenOf(world.worker.pid, /terraform-provider-/)) process.kill(pid, 'SIGKILL');
  },
};

async function recorded(world) {
  const { inventory } = await world.status();
  const made = inventory
    .filter(({ address }) => address.endsWith('.made'))
    .map(({ address }) => typeOfAddress(address));
  return countsOf(made);
}

function countsOf(types) {
  const listed = FINDABLE.filter((type) => TYPES[type][3]);
  return Object.fromEntries(listed.map((type) => [type, types.filter((other) => other === type).length]));
}

async function take(world, { types, onFailure, faults, interruption }) {
  const before = await recorded(world);
  const held = world.proxy.inject(CHANGE, 'hold reply', { skip: interruption.skip });
  for (const { does, skip } of faults) world.proxy.inject(CHANGE, FAULTS[does][0], { ...FAULTS[does][1], skip });
  const operation = await world.holdfast.apply(await world.configuration(BASE + blocksOf(types), { onFailure }));
  const ended = operation.result();
  if (await Promise.race([held.reached.then(() => true), ended.then(() => false)]))
    await INTERRUPTIONS[interruption.by](world, operation);
  held.release();
  const account = await ended;
  world.proxy.clearFaults();

  // A create that was never sent is still looked for, so a success too can need attention.
  if (interruption.by !== 'cancel') expect(account.failure, 'stopped without cause').toBeUndefined();
  const isUndone = account.failure && onFailure === 'rollback' && !account.warnings.join().includes('not rolled back');
  await eventually(async () => {
    const there = await countIn(world, FINDABLE);
    expect(there, `untracked, or recorded and not there: ${JSON.stringify(account)}`).toEqual(await recorded(world));
    if (!account.failure) expect(there, 'not as applied').toEqual(countsOf(types));
    if (isUndone) expect(there, 'not rolled back').toEqual(before);
  });
}

const first = Number(process.env.CHAOS_FIRST_SEED ?? Math.floor(Math.random() * 1e6));
const seeds =
  process.env.CHAOS_SEEDS?.split(',').map(Number) ??
  Array.from({ length: Number(process.env.CHAOS_SEQUENCES ?? 20) }, (_, at) => first + at);

const hostedWorld = onMoto();

test.for(seeds)('the sequence of seed %i leaves moto as the record has it', async (seed, { newWorld }) => {
  const world = await hostedWorld(newWorld, { profile: { heartbeatMs: 6000, lookupWindowMs: 2000 } });
  await world.converge(await world.configuration(BASE));
  for (const drawn of fc.sample(fc.noBias(step), { seed, numRuns: 4 })) await take(world, drawn);
  expect((await world.destroy()).failure, 'stopped without cause').toBeUndefined();
  const left = await countIn(
    world,
    FINDABLE.filter((type) => !/role_policy|s3_object/.test(type)),
  );
  expect(
    Object.keys(left).filter((type) => left[type] !== 0),
    'left by a destroy',
  ).toEqual([]);
  console.log(`Seed ${seed}: ${world.proxy.calls.filter(({ fault }) => fault).length} faults fired`);
});
