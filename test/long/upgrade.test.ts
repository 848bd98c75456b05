// A worker of release 0.1.0 is killed in the middle of its work, and one of today's takes over.

import { randomUUID } from 'node:crypto';
import { basename, join } from 'node:path';
import { describe, expect, inject, onTestFinished } from 'vitest';
import { Holdfast, loadStack, loadStackFile, loadTerraform } from '../../src/index.js';
import { startSimulator } from '../../src/simulator/index.js';
import { Switchboard } from '../chaos/switchboard.js';
import { folderWith } from '../support/folders.js';
import { newKey, spelled } from '../support/operating.js';
import { runCli } from '../support/processes.js';
import { releasedBuild, releasedFiles } from '../support/release.js';
import { reset, resetPoints } from '../support/resets.js';
import { cluster, failingAfter, NETWORK, nodes } from '../support/stacks.js';
import { ENCRYPTED_NAMESPACE } from '../support/temporal.js';
import { AMI, eventually, idsOf, PROFILE, TIMING, test } from '../support/world.js';

const HOUR = 3_600_000;

/** So many stacks at once can keep a worker from answering within the seconds that a client gives it. */
async function patiently(call) {
  for (;;) {
    try {
      return await call();
    } catch (error) {
      if (error.name !== 'UnreachableError') throw error;
    }
  }
}

/** One task queue, whose stacks each have a region and a simulator of their own. */
async function newSite({ isEncrypted = false } = {}) {
  const release = await releasedBuild();
  const switchboard = new Switchboard();
  const keys = isEncrypted ? [newKey('k1')] : [];
  const options = {
    address: inject('temporalAddress'),
    namespace: isEncrypted ? ENCRYPTED_NAMESPACE : 'default',
    taskQueue: `upgrade-${randomUUID().slice(0, 8)}`,
    keys,
  };
  const profile = {
    ...PROFILE,
    callMs: 200_000,
    heartbeatMs: 8000,
    firstPollMs: 200,
    consistencyMs: 2000,
    lookupWindowMs: 1500,
    sweepMs: 20_000,
    sweepEveryMs: 1000,
  };
  const profileFile = join(folderWith({ 'profile.json': JSON.stringify(profile) }), 'profile.json');
  const env = {
    TEMPORAL_ADDRESS: options.address,
    TEMPORAL_NAMESPACE: options.namespace,
    HOLDFAST_TASK_QUEUE: options.taskQueue,
    AWS_ENDPOINT_URL: await switchboard.listen(),
    AWS_ACCESS_KEY_ID: 'simulated',
    AWS_SECRET_ACCESS_KEY: 'simulated',
  };
  const startWorker = async (cli, hasKey = isEncrypted) => {
    const worker = runCli(
      ['worker', '--timing-profile', profileFile],
      { ...env, ...(hasKey && { HOLDFAST_ENCRYPTION_KEYS: spelled(...keys) }) },
      { cli },
    );
    onTestFinished(() => worker.kill('SIGKILL'));
    await worker.prints(/is serving/);
    return worker;
  };
  const oldWorker = await startWorker(join(release, 'dist/bin/holdfast.cjs'));
  const old = await (await import(join(release, 'dist/index.js'))).Holdfast.connect(options);
  const holdfast = await Holdfast.connect(options);
  onTestFinished(() => Promise.all([old.close(), holdfast.close(), switchboard.close()]));

  return {
    old,
    holdfast,
    temporal: holdfast.link.client,
    startWorker: (hasKey) => startWorker(undefined, hasKey),
    async killOldWorker() {
      oldWorker.kill('SIGKILL');
      await oldWorker.done;
    },
    async newStack() {
      const sim = await startSimulator({ buckets: false, timing: TIMING });
      onTestFinished(() => sim.close());
      const region = switchboard.plugIn(sim.endpoint);
      const name = `${options.taskQueue}-${region}`;
      const load = (resources, rest) =>
        loadStack(
          JSON.parse(JSON.stringify({ name, region, resources, ttl: '8h', ...rest }).replaceAll('us-east-1', region)),
        );
      const held = () => {
        const { vpcs, subnets, instances } = sim.inventory(region);
        return { ids: idsOf([...vpcs, ...subnets, ...instances]), instances };
      };
      const converge = async (resources, rest) => {
        const options = { requestId: randomUUID() };
        const operation = await patiently(() => old.apply(load(resources, rest), options));
        expect((await operation.result()).outcome).toBe('succeeded');
      };
      return { sim, region, name, load, held, converge };
    },
  };
}

const running = (instanceType, count) => Array(count).fill({ state: 'running', instanceType });

/** Stacks begin `calls` at a time, each held one call later than the last. One that `isEndless` gets only that many. */
const SCENARIOS = {
  'a create': {
    calls: 6,
    after: cluster({ count: 2, tags: { Name: 'n${count.index}' } }),
    instances: running('t3.micro', 2),
  },
  'a wait for capacity': {
    calls: 7,
    isEndless: true,
    after: nodes({ count: 2, capacity: { fallbacks: [{ instance_type: 'm5.large' }] } }),
    arrange(sim) {
      sim.setCapacity({ instanceType: 't3.micro', room: 1 });
      sim.setCapacity({ instanceType: 'm5.large', room: 0 });
    },
    relieve: (sim) => sim.setCapacity({ instanceType: 'm5.large', room: 1 }),
    instances: [...running('t3.micro', 1), ...running('m5.large', 1)],
  },
  'a resize': {
    calls: 7,
    before: nodes(),
    after: nodes({ instance_type: 'm5.large' }),
    instances: running('m5.large', 1),
  },
  'a replacement': {
    calls: 5,
    before: nodes({ user_data: 'one' }),
    after: nodes({ user_data: 'two' }),
    instances: [{ state: 'running', userData: 'two' }],
    replaces: true,
  },
  'a rollback': {
    calls: 9,
    before: nodes(),
    after: {
      ...NETWORK,
      ...nodes({ instance_type: 'm5.large' }),
      ...failingAfter('aws_instance.node', 'aws_subnet.main'),
    },
    outcome: 'failed',
    instances: running('t3.micro', 1),
  },
  'a destroy': { calls: 6, before: cluster({ count: 2 }), instances: [] },
};

describe.for(['without', 'with'])('%s encryption, the new worker finishes', (encryption) => {
  test.for(Object.keys(SCENARIOS))('%s that was killed at each of its calls', async (title) => {
    const { calls, before, after, outcome = 'succeeded', instances, ...scenario } = SCENARIOS[title];
    const site = await newSite({ isEncrypted: encryption === 'with' });
    const { old, holdfast } = site;
    // EC2 has acted on a call that hangs, and has yet to on one that is stalled. Each call meets both, over the two runs.
    const kindOf = (nth) => ((nth + Number(encryption === 'with')) % 2 === 0 ? 'hang' : 'stall');
    const begin = async (nth) => {
      const stack = await site.newStack();
      if (before) await stack.converge(before);
      const original = stack.held().ids;
      scenario.arrange?.(stack.sim);
      const hold = stack.sim.inject({ action: '*', kind: kindOf(nth), nth });
      const options = { requestId: 'interrupted' };
      const operation = await patiently(() =>
        after ? old.apply(stack.load(after), options) : old.destroy(stack.name, options),
      );
      const following = new AbortController();
      const ending = operation.result({ signal: following.signal }).then(
        () => true,
        () => false,
      );
      const hasEnded = await Promise.race([hold.fired.then(() => false), ending]);
      following.abort();
      hold.remove();
      return { ...stack, nth, original, hold, hasEnded, requestId: operation.requestId };
    };
    const stacks = [];
    // Once a stack gets to its end before its call comes, every call has been held.
    for (let first = 1; first === 1 || !(scenario.isEndless || stacks.some(({ hasEnded }) => hasEnded)); first += calls)
      stacks.push(...(await Promise.all(Array.from({ length: calls }, (_, at) => begin(first + at)))));

    await site.killOldWorker();
    const killedAt = Date.now();
    for (const stack of stacks) {
      stack.hold.release();
      stack.atKill = stack.held().ids;
      scenario.relieve?.(stack.sim);
    }
    await site.startWorker();

    await Promise.all(
      stacks.map(async ({ nth, name, sim, region, load, held, requestId, original, atKill }) => {
        const at = `killed at call ${nth}`;
        const account = await (await patiently(() => holdfast.operation(name, requestId))).result();
        expect(account.failure?.kind ?? 'succeeded', `${at}: ${JSON.stringify(account)}`).toBe(outcome);
        const status = await eventually(async () => {
          const now = await holdfast.status(name);
          expect({ unresolved: now.unresolved, ids: idsOf(now.inventory) }, at).toEqual({
            unresolved: 0,
            ids: held().ids,
          });
          return now;
        });
        expect(held().instances, at).toMatchObject(instances);
        if (!after) return expect(sim.leftovers(region), at).toEqual([]);

        const kept =
          outcome === 'failed' ? original : atKill.filter((id) => !scenario.replaces || !original.includes(id));
        expect(held().ids, at).toEqual(outcome === 'failed' ? kept : expect.arrayContaining(kept));
        expect(Math.abs(status.expiresAt - killedAt - 8 * HOUR), at).toBeLessThan(HOUR / 6);
        expect((await patiently(() => holdfast.plan(load(outcome === 'failed' ? before : after)))).changes, at).toEqual(
          [],
        );
      }),
    );
  });
});

test('a worker migrates an idle stack unasked, and its ttl runs out when it was to', async () => {
  const site = await newSite();
  const stack = await site.newStack();
  await stack.converge(cluster(), { ttl: '1h' });
  await stack.converge(cluster(), { ttl: '8s' });
  await site.killOldWorker();
  expect(stack.held().instances).toHaveLength(1);

  await site.startWorker();

  await eventually(() => expect(stack.sim.leftovers(stack.region)).toEqual([]));
});

test('each stack file and Terraform folder that 0.1.0 shows plans no change after the upgrade', async () => {
  const site = await newSite();
  const released = await import(join(await releasedBuild(), 'dist/index.js'));
  const stackFiles = (await releasedFiles(/^examples\/[\w-]+\.yaml$/)).map((file) => [file]);
  const folders = await Promise.all(
    ['modern', 'json'].map((name) => releasedFiles(new RegExp(`^test/unit/terraform/${name}/`))),
  );
  expect(stackFiles).toHaveLength(8);

  const applied = [];
  for (const files of [...stackFiles, ...folders]) {
    const { name, region } = await site.newStack();
    const local = (text) =>
      text
        .replace(/(us-east|us-west|eu-central)-\d/g, region)
        .replace(/ami-[0-9a-f]{8,}/g, AMI)
        .replace('0.000001', '0.20')
        .replace(/^name: .*/m, `name: ${name}`);
    const folder = folderWith(Object.fromEntries(files.map(({ path, text }) => [basename(path), local(text)])));
    const load = (library) =>
      stackFiles.includes(files)
        ? library.loadStackFile(join(folder, basename(files[0].path)))
        : library.loadTerraform(folder, { name });
    const { outcome, failure, outputs } = await (await site.old.apply(await load(released))).result();
    expect(outcome, `${files[0].path}: ${failure?.message}`).toBe('succeeded');
    applied.push({ name, outputs, stack: await load({ loadStackFile, loadTerraform }) });
  }
  await site.killOldWorker();
  await site.startWorker();

  for (const { name, outputs, stack } of applied) {
    expect(await patiently(() => site.holdfast.plan(stack))).toMatchObject({ changes: [], settings: [], drift: [] });
    expect(await site.holdfast.outputs(name)).toEqual(outputs);
  }
});

test('attributes that 0.1.0 did not record can be read after the upgrade, and change nothing', async () => {
  const site = await newSite();
  const { sim, region, load, converge } = await site.newStack();
  await converge(cluster());
  await site.killOldWorker();
  await site.startWorker();
  const outputs = { disk: '${aws_instance.node.root_volume_id}', tenancy: '${aws_instance.node.tenancy}' };

  const account = await (await patiently(() => site.holdfast.apply(load(cluster(), { outputs })))).result();

  expect(account).toMatchObject({ outcome: 'succeeded', entries: [] });
  expect(account.outputs).toEqual({ disk: sim.inventory(region).volumes[0].id, tenancy: 'default' });
});

test('an apply keeps its deadline, and then undoes what it did before the upgrade', async () => {
  const site = await newSite();
  const { sim, region, name, load } = await site.newStack();
  sim.setCapacity({ instanceType: 't3.micro', room: 1 });
  const { requestId } = await site.old.apply(load(cluster({ count: 2 }), { deadline: '20s' }));
  await sim.until(() => sim.calls.filter(({ action }) => action === 'RunInstances').length > 2);
  await site.killOldWorker();
  const killedAt = Date.now();
  await site.startWorker();

  const account = await (await site.holdfast.operation(name, requestId)).result();

  expect(account.failure.kind).toBe('timed-out');
  expect(account.startedAt).toBeLessThan(killedAt);
  expect(sim.leftovers(region)).toEqual([]);
});

test('a cancel, and a termination, that came while no worker ran still count', async () => {
  const site = await newSite();
  const begin = async () => {
    const stack = await site.newStack();
    const hang = stack.sim.inject({ action: 'RunInstances', kind: 'hang' });
    const operation = await site.old.apply(stack.load(cluster()));
    await hang.fired;
    return { ...stack, operation };
  };
  const [cancelled, orphaned, terminated] = await Promise.all([begin(), begin(), begin()]);
  await site.killOldWorker();
  await cancelled.operation.cancel();
  await site.temporal.workflow.getHandle(`holdfast/${orphaned.name}`).terminate();
  await site.temporal.workflow.getHandle(`holdfast/${terminated.name}/operation`).terminate();

  await site.startWorker();

  for (const { sim, region } of [cancelled, orphaned])
    await eventually(() => expect(sim.leftovers(region)).toEqual([]));
  expect((await site.holdfast.status(terminated.name)).last.failure.code).toBe('WorkflowTerminated');
  await (await site.holdfast.destroy(terminated.name)).result();
  await eventually(() => expect(terminated.sim.leftovers(terminated.region)).toEqual([]));
});

test('a worker that cannot read a stack leaves it alone, and says why', async () => {
  const site = await newSite({ isEncrypted: true });
  const { name, converge, held } = await site.newStack();
  await converge(NETWORK);
  const stackRun = site.temporal.workflow.getHandle(`holdfast/${name}`);
  const { runId } = await stackRun.describe();
  await site.killOldWorker();

  const keyless = await site.startWorker(false);

  const migration = site.temporal.workflow.getHandle(`holdfast/${name}/migration`);
  await eventually(() => migration.describe());
  await expect(migration.result()).rejects.toMatchObject({
    cause: { message: expect.stringContaining('no key "k1"') },
  });
  expect(await stackRun.describe()).toMatchObject({ runId, status: { name: 'RUNNING' } });
  keyless.kill('SIGKILL');
  await site.startWorker();
  expect(idsOf((await site.holdfast.status(name)).inventory)).toEqual(held().ids);
});

test('a stack that 0.1.0 has destroyed keeps its accounts, and can be applied again', async () => {
  const site = await newSite();
  const { name, converge, load, held } = await site.newStack();
  await converge(NETWORK);
  await (await site.old.destroy(name, { requestId: 'last' })).result();
  await site.temporal.workflow.getHandle(`holdfast/${name}`).result();
  await site.killOldWorker();
  await site.startWorker();

  expect(await site.holdfast.status(name)).toMatchObject({ status: 'destroyed', last: { requestId: 'last' } });
  await expect(site.holdfast.apply(load(NETWORK), { requestId: 'last' })).rejects.toMatchObject({
    type: 'RequestIdReused',
  });
  await (await site.holdfast.apply(load(NETWORK))).result();
  expect(held().ids).toHaveLength(2);
});

test('a resize that was waiting for room, and is cancelled after the upgrade, goes back to the old type', async () => {
  const site = await newSite();
  const { sim, name, load, held, converge } = await site.newStack();
  await converge(nodes());
  sim.setCapacity({ instanceType: 'm5.large', room: 0 });
  const { requestId } = await site.old.apply(load(nodes({ instance_type: 'm5.large' })));
  const count = (wanted) => sim.calls.filter(({ action }) => action === wanted).length;
  await sim.until(() => count('StartInstances') > 1);
  await site.killOldWorker();
  const stops = count('StopInstances');
  await site.startWorker();
  await sim.until(() => count('StopInstances') > stops);
  const operation = await site.holdfast.operation(name, requestId);

  await operation.cancel();

  expect((await operation.result()).outcome).toBe('cancelled');
  expect(held().instances).toMatchObject(running('t3.micro', 1));
});

test('a wait for more than min_count ends when it was to, and what depends on it still has its time', async () => {
  const site = await newSite();
  const { sim, name, load, held } = await site.newStack();
  sim.setCapacity({ instanceType: 't3.micro', room: 1 });
  const pool = nodes({ count: 2, capacity: { min_count: 1 }, timeouts: { create: '15s' } });
  const after = { 'aws_vpc.after': { cidr_block: '10.0.0.0/16', depends_on: ['aws_instance.node'] } };
  const { requestId } = await site.old.apply(load({ ...pool, ...after }));
  const launches = () => sim.calls.filter(({ action }) => action === 'RunInstances');
  await sim.until(() => launches().length > 3);
  await site.killOldWorker();
  await site.startWorker();

  const account = await (await site.holdfast.operation(name, requestId)).result();

  expect(account.shortfalls).toMatchObject([{ keys: [1] }]);
  expect(launches().at(-1).at).toBeLessThan(launches()[0].at + 15_500);
  expect(held().ids).toHaveLength(2);
});

test("a reset of one of 0.1.0's closed runs does not wedge its stack, and its request IDs still name their work", async () => {
  const site = await newSite();
  const { name, load, held } = await site.newStack();
  const options = { requestId: 'old' };
  await (await site.old.apply(load(nodes()), options)).result();
  await site.killOldWorker();
  await site.startWorker();
  expect(await site.holdfast.apply(load(nodes()), options)).toMatchObject({ replayed: true });
  const more = load(nodes({ count: 2 }));
  await expect(site.holdfast.apply(more, options)).rejects.toMatchObject({ type: 'RequestIdReused' });

  for (const workflowId of ['operation', 'resource/aws_instance.node'].map((inner) => `holdfast/${name}/${inner}`))
    await reset(site, workflowId, (await resetPoints(site, workflowId)).at(-1));

  expect((await (await site.holdfast.apply(more)).result()).outcome).toBe('succeeded');
  expect(held().instances).toHaveLength(2);
});
