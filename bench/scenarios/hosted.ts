// Blocks that AWS's provider serves for both tools, from the same files. The simulator has only EC2, so these run on moto.
import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { cacheFolder } from '../../src/kinds/hosted/plugin/installed.js';
import { type Moto, startMoto } from '../../test/peers/moto-server.js';
import { SIMULATED, terraformIn } from '../../test/peers/terraform.js';
import { installProviders } from '../../test/support/providers.js';
import { type HoldfastSite, withHoldfast } from '../holdfast.js';
import { type Sample, type Samples, type Scenario, type Settings, scaled } from '../scenario.js';
import { onSite, type Site } from '../site.js';

const [BLOCKS, STACKS] = [100, 20];
const SAMPLE_EVERY_MS = 500;

const TRUST = {
  Version: '2012-10-17',
  Statement: [{ Effect: 'Allow', Action: 'sts:AssumeRole', Principal: { Service: 'ec2.amazonaws.com' } }],
};

const TYPES = {
  aws_iam_role: `assume_role_policy = jsonencode(${JSON.stringify(TRUST)})`,
  aws_sns_topic: '',
  aws_cloudwatch_log_group: 'retention_in_days = 7',
  aws_ecr_repository: '',
};

/** Gives the folder. */
function writeConfiguration({ folder }: Site, name: string, count: number): string {
  const types = Object.entries(TYPES);
  const blocks = Array.from({ length: count }, (_, at) => {
    const [type, line] = types[at % types.length] ?? [];
    return `resource "${type}" "b${at}" {\nname = "${name}-${at}"\n${line}\n}\n`;
  });
  mkdirSync(join(folder, name));
  writeFileSync(
    join(folder, name, 'main.tf'),
    `${SIMULATED.replace('{', '{\nregion = "us-east-1"')}\n${blocks.join('')}`,
  );
  return join(folder, name);
}

async function expectIn(moto: Moto, count: number): Promise<void> {
  const lists = await moto.ask(
    ['iam', 'list_roles'],
    ['sns', 'list_topics'],
    ['logs', 'describe_log_groups'],
    ['ecr', 'describe_repositories'],
  );
  assert.equal(lists.flatMap((list) => Object.values(list).filter(Array.isArray).flat()).length, count);
}

async function onMoto<T>(run: (moto: Moto) => Promise<T>): Promise<T> {
  const moto = await startMoto();
  // It loads a service's code at the first call.
  await expectIn(moto, 0);
  return run(moto).finally(moto.stop);
}

async function withProviders<T>(settings: Settings, moto: Moto, run: (site: HoldfastSite) => Promise<T>): Promise<T> {
  const workerEnv = {
    AWS_ENDPOINT_URL: moto.aws.endpoint,
    HOLDFAST_ALLOWED_PROVIDERS: 'aws',
    HOLDFAST_PLUGIN_DIR: await installProviders(),
    XDG_CACHE_HOME: dirname(cacheFolder()),
  };
  return withHoldfast({ ...settings, workerEnv }, async (site) => {
    // As `terraform init` is not timed, neither is a worker's first sight of a provider, which fills its cache.
    await site.cli('plan', writeConfiguration(site, 'first', 1), '--name', 'first').exits();
    return run(site);
  });
}

async function measured({ worker }: HoldfastSite, work: () => Promise<number>): Promise<Sample> {
  let memoryMb = 0;
  const sampling = setInterval(() => {
    memoryMb = Math.max(memoryMb, worker.familyMemoryMb());
  }, SAMPLE_EVERY_MS);
  const ms = await work().finally(() => clearInterval(sampling));
  return { ms, memoryMb };
}

async function takeSteps(moto: Moto, count: number, run: (command: string) => Promise<Sample>): Promise<Samples> {
  const [apply, noOp] = [await run('apply'), await run('apply')];
  await expectIn(moto, count);
  const destroy = await run('destroy');
  await expectIn(moto, 0);
  const work = `${BLOCKS} hosted blocks`;
  return { [`${work}, apply`]: apply, [`${work}, no-op apply`]: noOp, [`${work}, destroy`]: destroy };
}

function runHoldfast(settings: Settings, moto: Moto, count: number): Promise<Samples> {
  return withProviders(settings, moto, (site) => {
    const subject = [writeConfiguration(site, 'one', count), '--name', 'one'];
    return takeSteps(moto, count, (command) =>
      measured(site, () => site.cli(command, ...(command === 'apply' ? subject : ['one']), '--yes').exits()),
    );
  });
}

function runTerraform(settings: Settings, moto: Moto, count: number): Promise<Samples> {
  return onSite(settings, async (site) => {
    const terraform = await terraformIn(writeConfiguration(site, 'one', count), moto.aws.endpoint, site.cleanUp);
    return takeSteps(moto, count, async (command) => {
      const startedAt = performance.now();
      await terraform(command, '-auto-approve');
      return { ms: performance.now() - startedAt };
    });
  });
}

function runAtOnce(settings: Settings, moto: Moto, count: number): Promise<Samples> {
  return withProviders(settings, moto, async (site) => {
    const names = Array.from({ length: scaled(settings, STACKS) }, (_, at) => `stack${at}`);
    const apply = (name: string): Promise<number> =>
      site.cli('apply', writeConfiguration(site, name, count), '--name', name, '--yes').exits();
    const sample = await measured(site, async () => Math.max(...(await Promise.all(names.map(apply)))));
    await expectIn(moto, names.length * count);
    return { [`${STACKS} stacks of ${BLOCKS} hosted blocks at once, apply`]: sample };
  });
}

export const hostedScenario: Scenario = {
  name: 'hosted',
  trials: (settings) => [
    { tool: 'Holdfast', run: () => onMoto((moto) => runHoldfast(settings, moto, scaled(settings, BLOCKS))) },
    { tool: 'Terraform at 10', run: () => onMoto((moto) => runTerraform(settings, moto, scaled(settings, BLOCKS))) },
  ],
};

export const hostedStacksScenario: Scenario = {
  name: 'hosted-stacks',
  trials: (settings) => [
    { tool: 'Holdfast', once: true, run: () => onMoto((moto) => runAtOnce(settings, moto, scaled(settings, BLOCKS))) },
  ],
};
