// `npm start`: launches 200 instances against an EC2 that throttles and loses replies, and counts what exists.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { Client, Connection } from '@temporalio/client';
import { shutdownRequested } from '../cli/signals.js';
import { Holdfast } from '../client/holdfast.js';
import { countFate } from '../model/account.js';
import { type Fault, type Simulator, startSimulator } from '../simulator/index.js';
import { installRuntime } from '../worker.js';
import { startEnvironment } from './environment.js';
import { freePort } from './temporal-server.js';

const STACK = 'fleet-200';
const WANTED = 200;

const FAULTS: Fault[] = [
  { action: 'RunInstances', kind: 'refuse', code: 'RequestLimitExceeded', times: 2 },
  { action: 'RunInstances', kind: 'drop-reply', nth: 3 },
  { action: 'RunInstances', kind: 'fail-after', nth: 4 },
  { action: 'CreateTags', kind: 'drop-reply', probability: 0.03 },
  { action: 'DescribeInstances', kind: 'refuse', code: 'RequestLimitExceeded', probability: 0.1 },
  { action: 'TerminateInstances', kind: 'drop-reply' },
];

function inPackage(path: string): string {
  return fileURLToPath(new URL(`../../${path}`, import.meta.url));
}

/** Runs the real CLI, with none of the settings that could point it at a Temporal of the user's. */
async function holdfast(address: string, ...args: string[]): Promise<boolean> {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(TEMPORAL|HOLDFAST)_/.test(name));
  const env = {
    ...Object.fromEntries(inherited),
    TEMPORAL_ADDRESS: address,
    TEMPORAL_CONFIG_FILE: inPackage('no-such-file'),
  };
  const [code] = await once(
    spawn(process.execPath, [inPackage('dist/bin/holdfast.cjs'), ...args], { stdio: 'inherit', env }),
    'exit',
  );
  return code === 0;
}

async function compare(simulator: Simulator, address: string): Promise<boolean> {
  const client = new Holdfast(new Client({ connection: await Connection.connect({ address }) }));
  const account = await (await client.operation(STACK)).result();
  await client.close();
  const { instances } = simulator.inventory();
  const counts = {
    'kept, by Holdfast’s account': countFate(account, 'kept'),
    'running, by the simulator': instances.filter(({ state }) => state === 'running').length,
    'in existence, by the simulator': instances.length,
    'distinct names among those': new Set(instances.map(({ tags }) => tags.Name)).size,
  };
  const faults = simulator.calls.filter(({ fault }) => fault !== undefined).length;
  console.log(
    `\nOf ${simulator.calls.length} calls to EC2, ${faults} were throttled or lost their reply on purpose. Instances:`,
  );
  for (const [label, count] of Object.entries(counts)) console.log(`  ${String(count).padStart(4)}  ${label}`);
  return Object.values(counts).every((count) => count === WANTED);
}

process.env.AWS_EC2_METADATA_DISABLED = 'true';
installRuntime('ERROR');
const stopped = shutdownRequested();
const simulator = await startSimulator({ seed: 1, faults: FAULTS });
const [port, uiPort] = [await freePort(7233), (await freePort(8233)) ?? (await freePort(0))];
// It stores nothing and holds no secret, so it has no key.
const environment = await startEnvironment({ simulator, port, uiPort, keys: [] });
try {
  const { address } = environment;
  console.log(
    `Temporal is at ${address}, its web UI at http://127.0.0.1:${uiPort}, and the EC2 simulator at ${simulator.endpoint}\n`,
  );
  const isApplied = await holdfast(address, 'apply', inPackage(`examples/${STACK}.yaml`), '--yes');
  let isRight = (await compare(simulator, address)) && isApplied;

  if (process.stdout.isTTY && process.stdin.isTTY) {
    const setting = port === undefined ? `TEMPORAL_ADDRESS=${address} ` : '';
    console.log(
      `\nBrowse http://127.0.0.1:${uiPort}, or try "${setting}npx holdfast status ${STACK}" in another terminal. Ctrl-C stops everything.`,
    );
    await stopped;
  } else {
    console.log('');
    const isDestroyed = await holdfast(address, 'destroy', STACK, '--yes');
    const left = simulator.leftovers();
    console.log(`\nLeft in the simulator: ${left.length === 0 ? 'nothing' : left.join(', ')}`);
    isRight &&= isDestroyed && left.length === 0;
  }
  process.exitCode = isRight ? 0 : 1;
} finally {
  await environment.stop();
  await simulator.close();
}
