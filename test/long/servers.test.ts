// The commands that run servers, each as a user starts it.
import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { CreateVpcCommand, DescribeVpcsCommand, EC2Client } from '@aws-sdk/client-ec2';
import { expect } from 'vitest';
import { simulatedAws } from '../../src/dev/environment.js';
import { findTemporalCli } from '../../src/dev/temporal-cli.js';
import { folderWith } from '../support/folders.js';
import { VPC } from '../support/stacks.js';
import { test } from '../support/world.js';

/** Runs `work` against a `dev` on free ports, and then stops it as a user would. */
async function withDev(world, args, env, work) {
  const state = { XDG_STATE_HOME: folderWith({}) };
  const dev = world.cli(['dev', '--port', '0', '--ui-port', '0', ...args], {
    HOLDFAST_TEMPORAL_CLI: await findTemporalCli(),
    ...state,
    ...env,
  });
  try {
    const [, ui, address] = await dev.prints(/Web UI +(\S+)[\s\S]*TEMPORAL_ADDRESS=([\d.]+:\d+)/);
    await work((...command) => world.cli(command, { ...state, TEMPORAL_ADDRESS: address }).done, ui);
  } finally {
    dev.kill('SIGINT');
    expect((await dev.done).code).toBe(0);
  }
}

test('dev --simulate serves its web UI, and applies a stack with no other setting', async ({ newWorld }) => {
  const world = await newWorld({ worker: false });

  await withDev(world, ['--simulate'], {}, async (run, ui) => {
    expect(await run('apply', world.file(world.document(VPC)), '--yes')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('1 kept'),
    });
    expect(await (await fetch(ui)).text()).toContain('<html');
  });
});

test('dev keeps its records across a restart', async ({ newWorld }) => {
  const world = await newWorld({ worker: false });
  const args = ['--db', `${world.file('', 'marker')}.db`];
  const env = {
    AWS_ENDPOINT_URL: world.sim.endpoint,
    AWS_ACCESS_KEY_ID: 'simulated',
    AWS_SECRET_ACCESS_KEY: 'simulated',
  };
  await withDev(world, args, env, (run) => run('apply', world.file(world.document(VPC)), '--yes'));
  expect(world.sim.inventory().vpcs).toHaveLength(1);

  await withDev(world, args, env, async (run) => {
    const { code, stderr } = await run('destroy', world.name, '--yes');
    expect(code, stderr).toBe(0);
  });

  expect(world.sim.leftovers()).toEqual([]);
});

test('simulate takes faults from flags and from a file, and refuses a misspelt one', async ({ newWorld }) => {
  const world = await newWorld({ worker: false });
  const config = world.file(
    { faults: [{ action: 'CreateVpc', kind: 'refuse', code: 'VpcLimitExceeded' }] },
    'simulator.yaml',
  );
  const simulate = world.cli([
    'simulate',
    '--config',
    config,
    '--fault',
    'action: CreateVpc, kind: drop-reply, nth: 2',
  ]);
  const [endpoint] = await simulate.prints(/http:\/\/127\.0\.0\.1:\d+/);
  const ec2 = new EC2Client({ ...simulatedAws({ endpoint }), region: 'us-east-1', maxAttempts: 1 });
  const create = () => ec2.send(new CreateVpcCommand({ CidrBlock: '10.0.0.0/16' }));

  await expect(create()).rejects.toMatchObject({ name: 'VpcLimitExceeded' });
  await expect(create()).rejects.toMatchObject({ code: 'ECONNRESET' });

  expect((await ec2.send(new DescribeVpcsCommand({}))).Vpcs.filter(({ IsDefault }) => !IsDefault)).toHaveLength(1);
  expect((await world.cli(['simulate', '--fault', 'action: CreateVpc, kind: drop-replay']).done).code).toBe(2);
});

test('the demo, without a terminal, counts 200, leaves nothing and exits 0', async () => {
  const demo = fileURLToPath(new URL('../../dist/dev/demo.js', import.meta.url));

  const { stdout } = await promisify(execFile)(process.execPath, [demo]);

  expect(stdout).toMatch(/200 +in existence, by the simulator[\s\S]*Left in the simulator: nothing/);
});
