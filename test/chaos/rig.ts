// The processes that all sequences share, and that they kill: a Temporal server on a database file, and two workers.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { vi } from 'vitest';
import { findTemporalCli } from '../../src/dev/temporal-cli.js';
import { dynamicConfigArguments, freePort } from '../../src/dev/temporal-server.js';
import { Holdfast } from '../../src/index.js';
import { runCli } from '../support/processes.js';
import type { Victim } from './sequences.js';
import { Switchboard } from './switchboard.js';
import { PROFILE } from './timing.js';

export const NO_CLI = "The campaign needs Temporal's CLI: on the PATH, in HOLDFAST_TEMPORAL_CLI, or through micromamba";

const SERVER_SETTINGS = dynamicConfigArguments({
  // So that long waits also continue as new.
  'limit.historyCount.suggestContinueAsNew': 150,
  // A workflow task that dies with its worker is otherwise given to another only after ten seconds.
  'history.defaultWorkflowTaskTimeout': '4s',
});

/** What a killed process has written is safe with the operating system, so nothing needs to wait for the disk. */
const SQLITE_SETTINGS = ['journal_mode=WAL', 'synchronous=OFF'].flatMap((pragma) => ['--sqlite-pragma', pragma]);

const RECONNECT = { 'grpc.initial_reconnect_backoff_ms': 100, 'grpc.max_reconnect_backoff_ms': 500 };

export type Rig = Awaited<ReturnType<typeof startRig>>;

export async function startRig() {
  const cli = await findTemporalCli();
  if (!cli) throw new Error(NO_CLI);
  const folder = mkdtempSync(join(tmpdir(), 'holdfast-chaos-'));
  const profileFile = join(folder, 'profile.json');
  writeFileSync(profileFile, JSON.stringify(PROFILE));
  const switchboard = new Switchboard();
  const endpoint = await switchboard.listen();
  const port = await freePort(0);
  const address = `127.0.0.1:${port}`;
  const connection = Connection.lazy({ address, channelArgs: RECONNECT });
  const temporal = new Client({ connection });

  let server: { process: ChildProcess; closed: Promise<unknown> } | undefined;
  const startServer = async (): Promise<void> => {
    const place = ['--ip', '127.0.0.1', '--port', `${port}`, '--db-filename', join(folder, 'temporal.db')];
    const settings = ['--headless', '--log-level', 'never', ...SERVER_SETTINGS, ...SQLITE_SETTINGS];
    const process = spawn(cli, ['server', 'start-dev', ...place, ...settings], { stdio: 'ignore', env: {} });
    server = { process, closed: once(process, 'close') };
    const ask = () => connection.workflowService.describeNamespace({ namespace: 'default' });
    await vi.waitFor(() => connection.withDeadline(Date.now() + 1000, ask), { timeout: 60_000, interval: 100 });
  };
  const killServer = async (): Promise<void> => {
    server?.process.kill('SIGKILL');
    await server?.closed;
  };

  /** Oldest first. */
  const workers: ReturnType<typeof runCli>[] = [];
  const crashes: string[] = [];
  const startWorker = async (): Promise<void> => {
    const worker = runCli(['worker', '--timing-profile', profileFile], {
      TEMPORAL_ADDRESS: address,
      AWS_ENDPOINT_URL: endpoint,
      AWS_ACCESS_KEY_ID: 'simulated',
      AWS_SECRET_ACCESS_KEY: 'simulated',
    });
    workers.push(worker);
    void worker.done.then(
      ({ code, stderr }) => workers.includes(worker) && crashes.push(`${code}: ${stderr.slice(-2000)}`),
    );
    await worker.prints(/is serving/);
  };
  const startWorkers = (count: number) => Promise.all(Array.from({ length: count }, startWorker));
  const killWorkers = async (count: number): Promise<void> => {
    const doomed = workers.splice(0, count);
    for (const worker of doomed) worker.kill('SIGKILL');
    await Promise.all(doomed.map(({ done }) => done));
  };

  const stop = async (): Promise<void> => {
    await Promise.all([killWorkers(workers.length), killServer(), connection.close()]);
    switchboard.close();
    rmSync(folder, { recursive: true });
  };
  try {
    await startServer();
    await startWorkers(2);
  } catch (error) {
    await stop();
    throw error;
  }

  let recovery: Promise<unknown> | undefined;
  return {
    temporal,
    holdfast: new Holdfast(temporal),
    switchboard,
    /** The last words of workers that ended of their own accord. */
    crashes,
    /** Resolves once the victim has been replaced. False if nothing was killed, as the last victim is not back yet. */
    async kill(victim: Victim): Promise<boolean> {
      if (recovery) return false;
      const count = victim === 'both workers' ? 2 : 1;
      recovery =
        victim === 'the server' ? killServer().then(startServer) : killWorkers(count).then(() => startWorkers(count));
      await recovery;
      recovery = undefined;
      return true;
    },
    async stop(): Promise<void> {
      await recovery?.catch(() => undefined);
      await stop();
    },
  };
}
