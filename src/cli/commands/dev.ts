import { mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { startEnvironment } from '../../dev/environment.js';
import { freePort } from '../../dev/temporal-server.js';
import { DEFAULT_ADDRESS } from '../../model/protocol.js';
import { installRuntime } from '../../worker.js';
import { Exit, UsageError } from '../exit.js';
import { loadKinds } from '../kinds.js';
import type { SimulatorFlags, WorkerFlags } from '../options.js';
import { readProfile } from '../settings-files.js';
import { shutdownRequested } from '../signals.js';
import { print } from '../terminal.js';
import { parsePort, startFromFlags } from './simulate.js';

interface DevFlags extends WorkerFlags, SimulatorFlags {
  simulate?: boolean;
  port: string;
  uiPort: string;
  db?: string;
}

export async function dev(flags: DevFlags): Promise<number> {
  if (!flags.simulate && (flags.config ?? flags.fault ?? flags.seed) !== undefined) {
    throw new UsageError('--config, --fault and --seed set up the simulator, and need --simulate.');
  }
  const profile = readProfile(flags.timingProfile);
  const kinds = await loadKinds(flags.kinds);
  const [port, uiPort] = [await claimPort(flags.port, '--port'), await claimPort(flags.uiPort, '--ui-port')];
  // What the simulator holds is gone when it stops, so by default its records go too, and never mix with real ones.
  const database = flags.db ?? (flags.simulate ? undefined : defaultDatabase());
  if (database) mkdirSync(dirname(database), { recursive: true });

  installRuntime('ERROR');
  const stopped = shutdownRequested();
  const simulator = flags.simulate ? await startFromFlags(flags) : undefined;
  try {
    const environment = await startEnvironment({
      port,
      uiPort,
      database,
      simulator,
      profile,
      kinds,
      taskQueue: flags.taskQueue,
    });
    const { address } = environment;
    const ui = `http://127.0.0.1:${uiPort}`;
    print([
      `Temporal  ${address}, ${database ? `keeping its records in ${database}` : 'keeping nothing once it stops'}`,
      `Web UI    ${ui}`,
      `EC2       ${simulator ? `the simulator at ${simulator.endpoint}` : 'AWS, with the credentials of this shell'}`,
      `Ready${address === DEFAULT_ADDRESS && uiPort === 8233 ? '' : `. Other commands need HOLDFAST_UI_URL=${ui} TEMPORAL_ADDRESS=${address}`}. Ctrl-C stops it.`,
    ]);
    await Promise.race([stopped, environment.running]).finally(environment.stop);
    return Exit.done;
  } finally {
    await simulator?.close();
  }
}

async function claimPort(text: string, flag: string): Promise<number> {
  const port = await freePort(parsePort(text, flag));
  if (port === undefined)
    throw new UsageError(`Port ${text} is in use. Stop what has it, or choose another with ${flag}.`);
  return port;
}

function defaultDatabase(): string {
  return join(process.env.XDG_STATE_HOME ?? join(homedir(), '.local', 'state'), 'holdfast', 'temporal.db');
}
