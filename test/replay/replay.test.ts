import { readdirSync, readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { Worker } from '@temporalio/worker';
import { expect } from 'vitest';
import { WorkflowType } from '../../src/model/protocol.js';
import { workflowCode } from '../../src/workflow-code.js';
import { test } from '../support/world.js';

const FOLDER = new URL('histories/', import.meta.url);

const saved = readdirSync(FOLDER, { recursive: true })
  .filter((file) => file.endsWith('.jsonl.gz'))
  .flatMap((file) =>
    gunzipSync(readFileSync(new URL(file, FOLDER)))
      .toString()
      .split('\n')
      .map((line) => ({ file, ...JSON.parse(line) })),
  );

test('there are saved histories of every workflow that outlasts a moment', () => {
  const { ping: _ping, ...lasting } = WorkflowType;
  expect(new Set(saved.map(({ type }) => type))).toEqual(new Set(Object.values(lasting)));
});

test("every saved history replays on today's workflows", async ({ newWorld }) => {
  // A world installs Temporal's runtime as the other tests of this process need it.
  await newWorld({ worker: false });
  const outcomes = [];

  for await (const { error } of Worker.runReplayHistories(workflowCode(), saved)) outcomes.push(error?.message);

  const broken = saved.flatMap(({ file, workflowId }, at) =>
    outcomes[at] ? [`${file} ${workflowId}: ${outcomes[at]}`] : [],
  );
  expect(broken).toEqual([]);
  expect(outcomes).toHaveLength(saved.length);
});
