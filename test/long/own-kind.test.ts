// The kind of examples/own-kind, which is not AWS's: by itself, beside built-in ones, and under the exported suite.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, expect, onTestFinished, vi } from 'vitest';
import { conformanceChecks } from '../../src/conformance/index.js';
import { ROOT } from '../support/docs.js';
import { failingAfter, nodes } from '../support/stacks.js';
import { tsc } from '../support/typescript.js';
import { test } from '../support/world.js';

const FOLDER = join(ROOT, 'examples/own-kind');
const built = (name) => join(FOLDER, 'dist', `${name}.js`);

beforeAll(() => expect(tsc(FOLDER)).toBe(''));

async function dns() {
  const [{ startDnsService }, { default: kinds }] = await Promise.all([
    import(built('service')),
    import(built('kinds')),
  ]);
  const { url, records, close } = await startDnsService();
  vi.stubEnv('DNS_URL', url);
  onTestFinished(close);
  return {
    url,
    kinds,
    records,
    held: () => [...records.values()].map(({ name, address }) => `${name} ${address}`).sort(),
  };
}

const WEB = { 'dns_record.web': { name: 'web', address: '192.0.2.1' } };

const named = (args) => ({
  ...nodes({ count: 2, ...args }),
  'dns_record.node': { count: 2, name: 'node-${count.index}', address: '${aws_instance.node[count.index].private_ip}' },
});

test('the example passes the conformance suite', async () => {
  const { stdout } = await promisify(execFile)(process.execPath, [
    '--test',
    '--test-reporter=tap',
    built('conformance'),
  ]);
  expect(stdout).toMatch(/# pass 9\n# fail 0/);
});

test.for([
  [
    'cannot find what it made',
    () => ({ find: async () => [], ifUnanswered: 'find-then-new-key' }),
    /lands after/,
    /landed late/,
  ],
  [
    'takes any record for its own',
    ({ find }) => ({ find: (calls) => find(calls, { key: '*' }) }),
    /someone else's/,
    /another stack/,
  ],
])('the suite fails a kind that %s', async ([, flaw, which, complaint], { newWorld }) => {
  // A world installs Temporal's runtime as the other tests of this process need it.
  await newWorld({ worker: false });
  const { kinds, held } = await dns();
  const subject = {
    kinds: [{ ...kinds[0], ...flaw(kinds[0]) }],
    type: 'dns_record',
    args: WEB['dns_record.web'],
    changes: [],
  };
  const checks = conformanceChecks({ ...subject, inventory: async () => held() });

  await expect(checks.find(({ name }) => which.test(name)).run()).rejects.toThrow(complaint);
});

test('its records follow a replacement of instances, and a failed one takes them back', async ({ newWorld }) => {
  const [world, { kinds, held }] = [await newWorld({ worker: false }), await dns()];
  await world.startWorker({ kinds });
  const stack = (resources) => world.stack(resources, {}, { kinds });
  const addresses = () =>
    world.sim
      .inventory()
      .instances.map(({ privateIp }) => privateIp)
      .sort();
  const resolved = () =>
    held()
      .map((line) => line.split(' ')[1])
      .sort();
  const replaced = { user_data: 'new', rollout: { batch_size: 2 } };
  await world.converge(stack(named()));
  const before = addresses();

  expect((await world.apply(stack({ ...named(replaced), ...failingAfter('dns_record.node') }))).outcome).toBe('failed');
  expect([addresses(), resolved()]).toEqual([before, before]);

  await world.converge(stack(named(replaced)));
  expect(addresses()).not.toEqual(before);
  expect(resolved()).toEqual(addresses());
  await world.expectCleanDestroy();
  expect(held()).toEqual([]);
});

test('a stack of only such kinds asks AWS nothing, and can gain an instance later', async ({ newWorld }) => {
  const [world, { kinds, held }] = [await newWorld({ worker: false }), await dns()];
  await world.startWorker({ kinds });

  await world.converge(world.stack(WEB, {}, { kinds }));
  expect([held(), world.sim.calls]).toEqual([['web 192.0.2.1'], []]);

  expect((await world.holdfast.audit('us-east-1')).stacks).toMatchObject([
    { gone: [], unchecked: [{ address: 'dns_record.web' }] },
  ]);

  await world.converge(world.stack({ ...WEB, ...nodes() }, {}, { kinds }));
  expect(world.sim.inventory().instances).toHaveLength(1);
  await world.expectCleanDestroy();
  expect(held()).toEqual([]);
});

test('a worker that lacks the kind says so, and deletes and forgets nothing', async ({ newWorld }) => {
  const [world, { kinds, held }] = [await newWorld({ worker: false }), await dns()];
  const first = await world.startWorker({ kinds });
  await world.converge(world.stack(named(), {}, { kinds }));
  await first.stop();
  const lacking = await world.startWorker();

  for (const { failure } of [await world.destroy(), await world.apply(world.stack(nodes()))])
    expect(failure.message).toContain('this worker has no kind dns_record');
  expect([held().length, world.sim.inventory().instances.length]).toEqual([2, 2]);

  await lacking.stop();
  await world.startWorker({ kinds });
  await world.expectCleanDestroy();
  expect(held()).toEqual([]);
});

test('a recovery says that it cannot find them', async ({ newWorld }) => {
  const [first, { kinds }] = [await newWorld(), await dns()];
  await first.converge(first.stack(nodes()));
  const world = await first.loseDatabase();
  await world.worker.stop();
  await world.startWorker({ kinds });

  const { warnings } = await (
    await world.holdfast.recover(world.stack({ ...nodes(), ...WEB }, {}, { kinds }))
  ).result();

  expect(warnings).toEqual([expect.stringMatching(/^dns_record.web is of a kind that a recovery cannot find/)]);
});

test('the CLI and its worker load them with --kinds', async ({ newWorld }) => {
  const [world, { url, held }] = [await newWorld({ worker: false }), await dns()];
  await world.spawnWorker({ HOLDFAST_KINDS: built('kinds'), DNS_URL: url });
  const file = world.file(world.document(WEB));
  const apply = (...flags) => world.cli(['apply', file, '--yes', ...flags]).done;

  expect(await apply()).toMatchObject({ code: 2, stderr: expect.stringContaining('own with --kinds') });
  expect(await apply('--kinds', built('service'))).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('a list of kinds'),
  });
  expect(await apply('--kinds', built('kinds'))).toMatchObject({ code: 0 });
  expect(held()).toEqual(['web 192.0.2.1']);
});

test('two kinds that give one ID fail the apply, and the one that was there is kept', async ({ newWorld }) => {
  const [world, { kinds }] = [await newWorld({ worker: false }), await dns()];
  const held = new Set();
  const numbered = (type) => ({
    ...kinds[0],
    type,
    create: async () => held.add(type) && [{ id: '1' }],
    read: async () => (held.has(type) ? [{ id: '1', status: 'ready', args: {}, attributes: {} }] : []),
    remove: async () => held.delete(type) && 'gone',
  });
  const both = [numbered('old_thing'), numbered('new_thing')];
  await world.startWorker({ kinds: both });
  const stackOf = (type) => world.stack({ [`${type}.it`]: { name: type, address: 'a' } }, {}, { kinds: both });
  await world.converge(stackOf('old_thing'));

  expect((await world.apply(stackOf('new_thing'))).failure.code).toBe('IdClash');

  expect([...held]).toEqual(['old_thing']);
});

test.for([
  [{ type: 'aws_vpc' }, 'Two kinds have the type aws_vpc'],
  [{ find: undefined }, 'needs a function find'],
  [{ ifUnanswered: 'retry' }, 'needs ifUnanswered'],
  [{ secret: ['address'] }, 'has address as secret and updatable'],
  [{ steps: [] }, 'such as waitUntilReady()'],
  [{ updatable: ['name'] }, 'has name as updatable, and no step that sets it'],
])('a worker does not start with a kind that has %j', async ([flaw, complaint], { newWorld }) => {
  const [world, { kinds }] = [await newWorld({ worker: false }), await dns()];
  await expect(world.startWorker({ kinds: [{ ...kinds[0], ...flaw }] })).rejects.toThrow(complaint);
});

test.for([
  ['no list', (made) => made[0]],
  ['no ID', () => [{}]],
])('what a create made is rolled back, though it gave %s', async ([, spoil], { newWorld }) => {
  const [world, { kinds, held }] = [await newWorld({ worker: false }), await dns()];
  const flawed = [{ ...kinds[0], create: async (...args) => spoil(await kinds[0].create(...args)) }];
  await world.startWorker({ kinds: flawed });

  await world.apply(world.stack({ ...WEB, ...failingAfter('dns_record.web') }, {}, { kinds: flawed }));

  expect(held()).toEqual([]);
});

test('a secret that a read gives back is neither shown nor taken for a change', async ({ newWorld }) => {
  const [world, { kinds, held }] = [await newWorld({ worker: false }), await dns()];
  const secretive = [{ ...kinds[0], secret: ['address'], updatable: ['ttl'] }];
  await world.startWorker({ kinds: secretive });
  const stack = world.stack(WEB, {}, { kinds: secretive });
  await world.converge(stack);

  expect(await world.holdfast.plan(stack)).toMatchObject({ changes: [], drift: [] });
  expect(held()).toEqual(['web 192.0.2.1']);
});

test('a secret with a step of its own is updated in place', async ({ newWorld }) => {
  const [world, { kinds, held }] = [await newWorld({ worker: false }), await dns()];
  const [ready, update] = kinds[0].steps;
  const secretive = [
    { ...kinds[0], secret: ['address'], updatable: ['address'], steps: [ready, { ...update, on: ['address'] }] },
  ];
  await world.startWorker({ kinds: secretive });
  const at = (address) => world.stack({ 'dns_record.web': { name: 'web', address } }, {}, { kinds: secretive });
  await world.converge(at('192.0.2.1'));

  expect((await world.holdfast.plan(at('192.0.2.2'))).changes).toMatchObject([
    { action: 'update', effects: ['cannot be undone'] },
  ]);
  await world.converge(at('192.0.2.2'));

  expect(held()).toEqual(['web 192.0.2.2']);
});
