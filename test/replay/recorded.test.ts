// The histories that each release has recorded, read as a worker reads those of a live stack.
import { readdirSync, readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { defaultFailureConverter, defaultPayloadConverter } from '@temporalio/common';
import { historyFromJSON } from '@temporalio/common/lib/proto-utils';
import { Worker } from '@temporalio/worker';
import { expect } from 'vitest';
import { statusOf } from '../../src/client/status.js';
import { readHistory } from '../../src/migration/history.js';
import { readOldStack } from '../../src/migration/read-stack.js';
import { unpack } from '../../src/model/pack.js';
import { membersOf } from '../../src/model/record.js';
import { workflowBundle } from '../../src/workflow-code.js';
import { test } from '../support/world.js';

const FOLDER = new URL('histories/0.1.0/', import.meta.url);
const CONVERTER = {
  payloadConverter: defaultPayloadConverter,
  failureConverter: defaultFailureConverter,
  payloadCodecs: [],
};

function saved(moment) {
  const lines = gunzipSync(readFileSync(new URL(`${moment}.jsonl.gz`, FOLDER)))
    .toString()
    .split('\n');
  return lines.map((line) => JSON.parse(line));
}

function migrate(moment) {
  const runs = saved(moment)
    .map(({ workflowId, type, history }) => {
      const { events } = historyFromJSON(history);
      const runId = events[0].workflowExecutionStartedEventAttributes.originalExecutionRunId;
      return { type, ...readHistory(workflowId, runId, events, CONVERTER) };
    })
    .sort((a, b) => a.startedAt - b.startedAt);
  const histories = async (id, runId) =>
    runs.findLast((run) => run.workflowId === id && (runId ?? run.runId) === run.runId);
  return readOldStack(histories, runs.find(({ type }) => type === 'holdfastStack').workflowId);
}

const addressesIn = (state) =>
  statusOf(state, { values: {}, sensitive: [] })
    .inventory.map(({ address }) => address)
    .sort();
const node = ({ record }) => record.blocks['aws_instance.node'];

const MOMENTS = {
  idle({ state, queue }) {
    expect(queue).toEqual([]);
    expect(addressesIn(state)).toEqual(['aws_subnet.main', 'aws_vpc.main']);
    expect(state.requests.map(({ kind }) => kind)).toEqual(['apply', 'extend']);
    const hoursLeft = (state.record.ttl.expiresAt - state.accounts[0].endedAt) / 3_600_000;
    expect(hoursLeft).toBeCloseTo(9, 2);
  },
  cancelled({ state, queue }) {
    expect(queue).toEqual([]);
    expect(state).toMatchObject({ record: { blocks: {} }, accounts: [{ outcome: 'cancelled' }] });
  },
  'mid-create'({ state, queue }) {
    expect(addressesIn(state)).toEqual(['aws_subnet.main', 'aws_vpc.main']);
    expect(node(state).intents).toMatchObject([{ keys: [0, 1], unanswered: 1 }]);
    expect(queue).toMatchObject([{ operation: 'apply', resumed: { hasDeleted: false } }]);
    expect(queue[0].resumed.logs['aws_vpc.main'].made).toHaveLength(1);
  },
  'mid-resize'({ state, queue: [{ resumed }] }) {
    expect(membersOf(node(state))).toMatchObject([
      {
        args: { instance_type: 't3.micro' },
        unfinished: { toward: { instance_type: 'm5.large' }, observed: { power: 'running' } },
      },
    ]);
    expect(unpack(resumed.logs['aws_instance.node'].updates)).toMatchObject([
      { paths: ['tags', 'instance_type'], from: { tags: { Name: 'node' } }, result: 'unfinished' },
    ]);
  },
  'mid-compensation'({ state, queue }) {
    expect(addressesIn(state)).toEqual(['aws_subnet.main', 'aws_vpc.main']);
    expect(queue).toMatchObject([{ resumed: { failure: { kind: 'failed', address: 'aws_subnet.doomed' } } }]);
  },
  'waiting-for-capacity'({ state, queue }) {
    expect(membersOf(node(state))).toMatchObject([{ key: 0, option: 1 }]);
    expect(queue).toMatchObject([{ operation: 'apply', isCancelled: false }]);
  },
  'taken-over-and-destroyed'({ state, queue }) {
    expect(queue).toEqual([]);
    expect(state.record).toMatchObject({ blocks: {}, destroyed: true });
    expect(state.accounts.map(({ operation }) => operation)).toEqual(['destroy', 'import', 'release', 'recover']);
  },
};

const recorded = readdirSync(FOLDER).map((file) => file.replace('.jsonl.gz', ''));

test.for(recorded)('a stack of 0.1.0 that is %s migrates', async (moment) => {
  const inheritance = await migrate(moment);

  expect(inheritance.state.record.format).toBe(2);
  MOMENTS[moment](inheritance);
});

test("no run of 0.1.0 that has begun to work can go on under today's workflows", async ({ newWorld }) => {
  // A world installs Temporal's runtime as the other tests of this process need it.
  await newWorld({ worker: false });
  const runs = recorded.flatMap(saved).filter(({ type }) => /Stack|Operation|Resource/.test(type));
  const errors = [];

  for await (const { error } of Worker.runReplayHistories({ workflowBundle: await workflowBundle() }, runs))
    errors.push(error?.name);

  expect(errors).toEqual(runs.map(() => 'DeterminismViolationError'));
});
