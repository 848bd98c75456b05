import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Client } from '@temporalio/client';
import { expect } from 'vitest';
import { parse } from 'yaml';
import { freePort } from '../../src/dev/temporal-server.js';
import { createDataConverter } from '../../src/index.js';
import { LISTENING, newKey, startEntry } from '../support/operating.js';
import { nodes, VPC } from '../support/stacks.js';
import { eventually, test } from '../support/world.js';
import { installPeer } from './install.js';

const ALERTS = readFileSync(new URL('../../deploy/alerts.yaml', import.meta.url), 'utf8');

async function startPrometheus(world, target) {
  const prefix = await installPeer('prometheus', ['prometheus'], 'bin/prometheus');
  const settings = {
    global: { scrape_interval: '200ms', evaluation_interval: '200ms' },
    rule_files: [world.file(ALERTS.replace('taskQueue="holdfast"', `taskQueue="${world.name}"`), 'alerts.yaml')],
    scrape_configs: [{ job_name: 'holdfast', static_configs: [{ targets: [target] }] }],
  };
  const config = world.file(settings, 'prometheus.yaml');
  const address = `127.0.0.1:${await freePort(0)}`;
  const args = [`--config.file=${config}`, `--web.listen-address=${address}`, '--log.level=error'];
  const child = spawn(join(prefix, 'bin/prometheus'), args, { cwd: dirname(config), stdio: 'inherit' });
  const closed = once(child, 'close');
  return {
    /** Pending or firing: how long each waits before it fires is a matter of taste. */
    async alerts() {
      const { data } = await (await fetch(`http://${address}/api/v1/alerts`)).json();
      return data.alerts.map(({ labels }) => labels.alertname);
    },
    stop() {
      child.kill('SIGKILL');
      return closed;
    },
  };
}

test('Prometheus scrapes a worker, and each example alert goes off for its own trouble', async ({ newWorld }) => {
  const world = await newWorld({ worker: false, profile: { callMs: 1000 } });
  const worker = await world.spawnWorker(LISTENING);
  const prometheus = await startPrometheus(world, new URL((await startEntry(worker)).metrics).host);
  const seen = new Set();
  const raises = (...names) =>
    eventually(async () => {
      expect(await prometheus.alerts()).toEqual(expect.arrayContaining(names.map((name) => `Holdfast${name}`)));
      for (const name of names) seen.add(`Holdfast${name}`);
    });
  const refuse = (action, code, times) => world.sim.inject({ action, kind: 'refuse', code, times });

  try {
    // Until the first scrape.
    await raises('NoWorkerPolling');
    await eventually(async () => expect(await prometheus.alerts()).toEqual([]));

    refuse('GetCallerIdentity', 'InvalidClientTokenId');
    await world.apply(world.stack(VPC));
    await raises('IdentityRefused', 'OperationsFailing');

    refuse('RunInstances', 'InsufficientInstanceCapacity', 'always');
    refuse('CreateVpc', 'RequestLimitExceeded', 'always');
    const operation = await world.holdfast.apply(world.stack({ ...VPC, ...nodes() }));
    await raises('Throttled', 'NoCapacity');
    await operation.cancel();
    await operation.result();

    world.sim.clearFaults();
    const unanswered = world.sim.inject({ action: 'CreateVpc', kind: 'stall' });
    const second = await world.holdfast.apply(world.stack(VPC));
    await unanswered.fired;
    await second.cancel();
    await raises('UnresolvedIntents', 'StackNeedsAttention');

    const dataConverter = createDataConverter([newKey('unknown')]);
    const { workflow } = new Client({ connection: world.temporal.connection, dataConverter });
    const unreadable = { taskQueue: world.name, args: [{}], workflowExecutionTimeout: '2s' };
    // The first failure makes the counter, and Prometheus sees the later ones.
    await eventually(async () => {
      await workflow.start('holdfastPing', { ...unreadable, workflowId: randomUUID() });
      expect(await prometheus.alerts()).toContain('HoldfastWorkflowTasksFailing');
    });
    await raises('WorkflowTasksFailing');

    expect(await prometheus.alerts()).not.toContain('HoldfastNoWorkerPolling');
    worker.kill('SIGKILL');
    await raises('NoWorkerPolling');
  } finally {
    await prometheus.stop();
  }
  const unseen = parse(ALERTS).groups[0].rules.filter(({ alert }) => !seen.has(alert));
  // That one takes five minutes.
  expect(unseen).toMatchObject([{ alert: 'HoldfastCensusStale' }]);
});
