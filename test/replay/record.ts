// What `npm run record-histories` runs. It saves every history of a stack at each moment that an upgrade can meet.

import { mkdirSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { gzipSync } from 'node:zlib';
import { historyToJSON } from '@temporalio/common/lib/proto-utils';
import { beforeAll, expect } from 'vitest';
import { version } from '../../package.json';
import { cluster, failingAfter, NETWORK, nodes } from '../support/stacks.js';
import { importIds } from '../support/takeover.js';
import { eventually, test } from '../support/world.js';

const FOLDER = new URL(`histories/${version}/`, import.meta.url);

/** Leaves out what names the machine that made the recording. */
function anonymous(key, value) {
  if (key === 'stackTrace') return undefined;
  return typeof value === 'string' ? value.replace(`${process.pid}@${hostname()}`, 'recorder') : value;
}

beforeAll(() => {
  // This fails where the version has been recorded before: a release's histories are never recorded over.
  mkdirSync(FOLDER);
});

/** `running` are the types of the workflows that have to be in the middle of their work. */
async function save({ temporal, name }, moment, running) {
  const runs = await eventually(async () => {
    const listed = [];
    for await (const run of temporal.workflow.list({ query: `TaskQueue = '${name}'` })) listed.push(run);
    const open = listed.filter(({ status }) => status.name === 'RUNNING').map(({ type }) => type);
    expect(open.sort()).toEqual(running.toSorted());
    return listed.filter(({ type }) => type !== 'holdfastPing');
  });
  const lines = [];
  for (const { workflowId, runId, type } of runs.reverse()) {
    const history = JSON.parse(historyToJSON(await temporal.workflow.getHandle(workflowId, runId).fetchHistory()));
    lines.push(JSON.stringify({ workflowId, type, history }, anonymous));
  }
  writeFileSync(new URL(`${moment}.jsonl.gz`, FOLDER), gzipSync(lines.join('\n')));
}

const IDLE = ['holdfastStack'];
const BUSY = [...IDLE, 'holdfastOperation', 'holdfastResource'];

async function saveDuring(world, action, moment, stack) {
  const held = world.sim.inject({ action, kind: 'hang' });
  const operation = await world.holdfast.apply(stack);
  await held.fired;
  await save(world, moment, BUSY);
  held.release();
  return operation.result();
}

test('mid-create', async ({ newWorld }) => {
  const world = await newWorld();
  world.sim.inject({ action: 'CreateVpc', kind: 'drop-reply' });
  await saveDuring(world, 'RunInstances', 'mid-create', world.stack(cluster({ count: 2 })));
});

test('mid-resize', async ({ newWorld }) => {
  const world = await newWorld();
  await world.converge(world.stack(nodes({ tags: { Name: 'node' } })));
  await saveDuring(world, 'StartInstances', 'mid-resize', world.stack(nodes({ instance_type: 'm5.large' })));
});

test('mid-compensation', async ({ newWorld }) => {
  const world = await newWorld();
  const stack = world.stack({ ...cluster(), ...failingAfter('aws_instance.node') });
  await saveDuring(world, 'DeleteSubnet', 'mid-compensation', stack);
});

test('waiting for capacity', async ({ newWorld }) => {
  const world = await newWorld();
  world.sim.setCapacity({ instanceType: 't3.micro', room: 1 });
  world.sim.setCapacity({ instanceType: 'm5.large', room: 0 });
  const capacity = { fallbacks: [{ instance_type: 'm5.large' }] };
  const operation = await world.holdfast.apply(world.stack(nodes({ count: 2, capacity })));
  await world.sim.until(() => world.callsTo('RunInstances').length > 16);
  await save(world, 'waiting-for-capacity', BUSY);
  await operation.cancel();
  await operation.result();
  await save(world, 'cancelled', IDLE);
});

test('idle', async ({ newWorld }) => {
  const world = await newWorld();
  const stack = world.stack(NETWORK, { ttl: '8h' });
  await world.holdfast.plan(stack);
  await world.converge(stack);
  await world.holdfast.extend(world.name, 3_600_000);
  await save(world, 'idle', IDLE);
});

test('taken over and destroyed', async ({ newWorld }) => {
  const first = await newWorld();
  const stack = first.stack(NETWORK);
  await first.converge(stack);
  const world = await first.loseDatabase();
  const { holdfast, name } = world;
  await holdfast.audit('us-east-1');
  await (await holdfast.recover(stack, { approval: await holdfast.survey(stack, { operation: 'recover' }) })).result();
  const ids = importIds(await world.status());
  await (await holdfast.release(name)).result();
  await (await holdfast.import(stack, ids)).result();
  await world.expectCleanDestroy();
  await save(world, 'taken-over-and-destroyed', []);
});
