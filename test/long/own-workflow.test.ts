// The workflow of examples/own-workflow, with each way in which it can end. package.test.ts runs the whole program.
import { join } from 'node:path';
import { ApplicationFailure, CancelledFailure } from '@temporalio/client';
import { bundleWorkflowCode, DefaultLogger, NativeConnection, Worker } from '@temporalio/worker';
import { beforeAll, expect, inject, onTestFinished } from 'vitest';
import { stackActivities } from '../../src/index.js';
import { ROOT } from '../support/docs.js';
import { nodes } from '../support/stacks.js';
import { test } from '../support/world.js';

let workflowBundle = null;
beforeAll(async () => {
  const workflowsPath = join(ROOT, 'examples/own-workflow/workflows.ts');
  workflowBundle = await bundleWorkflowCode({ workflowsPath, logger: new DefaultLogger('WARN') });
});

/** Starts the team's worker, and its workflow, whose ID names the stack. */
async function startJob(world, activities, size = 2) {
  const connection = await NativeConnection.connect({ address: inject('temporalAddress') });
  const taskQueue = `${world.name}-team`;
  const worker = await Worker.create({
    connection,
    taskQueue,
    workflowBundle,
    activities: { ...stackActivities(world.holdfast), ...activities },
  });
  const running = worker.run();
  onTestFinished(async () => {
    worker.shutdown();
    await running;
    await connection.close();
  });
  return world.temporal.workflow.start('jobOnFleet', { workflowId: world.name, taskQueue, args: [size] });
}

const failureOf = (job) => job.result().then(expect.unreachable, ({ cause }) => cause);

test('the job gets a running fleet, made once though the answer to its submission is lost', async ({ newWorld }) => {
  const world = await newWorld();
  const { holdfastApply } = stackActivities(world.holdfast);
  const requests = [];
  let fleet = [];

  const job = await startJob(world, {
    async holdfastApply(submission, requestId) {
      const name = await holdfastApply(submission, requestId);
      if (requests.push(requestId) === 1) throw ApplicationFailure.create({ message: 'lost', nextRetryDelay: 1 });
      return name;
    },
    async runJob(hosts) {
      fleet = world.sim.inventory().instances.filter(({ state }) => state === 'running');
      return hosts.toSorted();
    },
  });

  expect(await job.result()).toEqual(fleet.map(({ privateIp }) => privateIp).sort());
  expect([fleet.length, requests.length, world.callsTo('RunInstances').length]).toEqual([2, 2, 1]);
  expect(world.sim.leftovers()).toEqual([]);
});

test('a job that fails leaves nothing', async ({ newWorld }) => {
  const world = await newWorld();

  const job = await startJob(world, { runJob: () => Promise.reject(new Error('out of memory')) });

  expect((await failureOf(job)).cause.message).toBe('out of memory');
  expect(world.callsTo('RunInstances')).toHaveLength(1);
  expect(world.sim.leftovers()).toEqual([]);
});

test('an apply that fails is thrown with its account, and no job runs', async ({ newWorld }) => {
  const world = await newWorld();
  world.sim.inject({ action: 'RunInstances', kind: 'refuse', code: 'UnauthorizedOperation', times: 'always' });

  const job = await startJob(world, {});

  expect(await failureOf(job)).toMatchObject({
    type: 'failed',
    details: [{ failure: { code: 'UnauthorizedOperation' } }],
  });
  expect(world.sim.leftovers()).toEqual([]);
});

test('a cancel during the launch reaches the apply, and the workflow closes with nothing left', async ({
  newWorld,
}) => {
  const world = await newWorld();
  const held = world.sim.inject({ action: 'RunInstances', kind: 'hang' });
  const job = await startJob(world, {});
  await held.fired;

  await job.cancel();
  await world.cancelReaches('aws_instance.node');
  held.release();

  expect(await failureOf(job)).toBeInstanceOf(CancelledFailure);
  expect(world.sim.leftovers()).toEqual([]);
});

test('a cancel during the job leaves nothing', async ({ newWorld }) => {
  const world = await newWorld();

  const job = await startJob(world, {
    async runJob() {
      const own = world.temporal.workflow.getHandle(world.name);
      await own.cancel();
      await failureOf(own);
    },
  });

  expect(await failureOf(job)).toBeInstanceOf(CancelledFailure);
  expect(world.callsTo('RunInstances')).toHaveLength(1);
  expect(world.sim.leftovers()).toEqual([]);
});

test("a stack that is busy with someone else's apply is left alone", async ({ newWorld }) => {
  const world = await newWorld();
  const held = world.sim.inject({ action: 'RunInstances', kind: 'hang' });
  const theirs = await world.holdfast.apply(world.stack(nodes()), { requestId: 'theirs' });
  await held.fired;

  const job = await startJob(world, {});

  expect(await failureOf(job)).toMatchObject({ type: 'StackBusy', details: [{ requestId: 'theirs' }] });
  held.release();
  expect((await theirs.result()).outcome).toBe('succeeded');
  expect(world.sim.inventory().instances).toHaveLength(1);
});

test('an invalid stack fails the workflow with its issues, and is not tried again', async ({ newWorld }) => {
  const world = await newWorld();

  const job = await startJob(world, {}, -1);

  const issue = { path: ['resources', 'aws_instance.node', 'count'] };
  expect(await failureOf(job)).toMatchObject({ type: 'InvalidStack', details: [[issue]] });
  expect(world.sim.calls).toEqual([]);
});

test('an idle stack of that name is neither applied over nor destroyed', async ({ newWorld }) => {
  const world = await newWorld();
  await world.converge(world.stack(nodes()));
  const since = world.sim.calls.length;

  expect(await failureOf(await startJob(world, {}))).toMatchObject({ type: 'StackExists' });

  expect(world.mutations(since)).toEqual([]);
});

test('a stack that has taken the name during the job is left alone', async ({ newWorld }) => {
  const world = await newWorld();
  const runJob = async () => {
    await world.destroy();
    await world.converge(world.stack(nodes({ instance_type: 'm5.large' })));
  };

  await (await startJob(world, { runJob })).result();

  expect(world.sim.inventory().instances).toMatchObject([{ instanceType: 'm5.large' }]);
});
