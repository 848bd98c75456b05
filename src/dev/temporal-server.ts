import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import type { Client } from '@temporalio/client';
import { TestWorkflowEnvironment } from '@temporalio/testing';
import type { NativeConnection } from '@temporalio/worker';
import { findTemporalCli } from './temporal-cli.js';

export interface TemporalServerOptions {
  /** Any free one by default. */
  port?: number;
  /** Without it there is no web UI. */
  uiPort?: number;
  /** Where the web UI has payloads decoded. */
  codecEndpoint?: string;
  /** Without it nothing outlives the server. */
  database?: string;
  dynamicConfig?: Record<string, string | number | boolean>;
}

export interface TemporalServer {
  address: string;
  connection: NativeConnection;
  client: Client;
  stop(): Promise<void>;
}

const DYNAMIC_CONFIG = {
  // Otherwise every timer takes about a second, however short it is.
  'history.timerProcessorMaxTimeShift': '10ms',
  // This server has one shard, and by default a shard looks for new tasks only 20 times a second.
  'history.transferProcessorMaxPollRPS': 1000,
  'history.timerProcessorMaxPollRPS': 1000,
  // The starts and ends of an operation's children queue for its lock. By default they give up after half a second, and
  // then rest for seconds.
  'history.cacheNonUserContextLockTimeout': '10s',
  // Workflow IDs are fixed, and by default one cannot be used again within a second.
  'history.workflowIdReuseMinimalInterval': '0s',
  'matching.numTaskqueueReadPartitions': 1,
  'matching.numTaskqueueWritePartitions': 1,
  'system.enableActivityEagerExecution': true,
  'frontend.enableServerVersionCheck': false,
};

// A commit then syncs one file once, where SQLite's default journal syncs several times. FULL syncs at every commit, so
// a power cut loses nothing.
const SQLITE_ARGUMENTS = ['journal_mode=WAL', 'synchronous=FULL'].flatMap((pragma) => ['--sqlite-pragma', pragma]);

/** The arguments that give `temporal server start-dev` the settings above, and any others. */
export function dynamicConfigArguments(others: TemporalServerOptions['dynamicConfig']): string[] {
  const settings = Object.entries({ ...DYNAMIC_CONFIG, ...others });
  return settings.flatMap(([key, value]) => ['--dynamic-config-value', `${key}=${JSON.stringify(value)}`]);
}

/** Starts Temporal's development server on loopback. */
export async function startTemporalServer({
  port,
  uiPort,
  codecEndpoint,
  database,
  dynamicConfig,
}: TemporalServerOptions = {}): Promise<TemporalServer> {
  const path = await findTemporalCli();
  const environment = await TestWorkflowEnvironment.createLocal({
    server: {
      executable: path ? { type: 'existing-path', path } : undefined,
      ip: '127.0.0.1',
      port,
      ui: uiPort !== undefined,
      uiPort,
      dbFilename: database,
      startupTimeout: '60s',
      log: { format: 'pretty', level: 'never' },
      extraArgs: [
        ...dynamicConfigArguments(dynamicConfig),
        ...(database ? SQLITE_ARGUMENTS : []),
        ...(codecEndpoint ? ['--ui-codec-endpoint', codecEndpoint] : []),
      ],
    },
  });
  return {
    address: environment.address,
    connection: environment.nativeConnection,
    client: environment.client,
    stop: () => environment.teardown(),
  };
}

/** Below those that the system hands out, one of which any connection could take before the server has started. */
const UNASSIGNED_PORTS = [20_000, 32_000] as const;

/** The port if it is free on loopback, and otherwise undefined. Port 0 gives any free one. */
export async function freePort(port: number): Promise<number | undefined> {
  if (port === 0) return anyFreePort();
  const probe = createServer().listen(port, '127.0.0.1');
  try {
    await once(probe, 'listening');
  } catch {
    return undefined;
  }
  await once(probe.close(), 'close');
  return port;
}

async function anyFreePort(): Promise<number | undefined> {
  for (let tries = 0; tries < 20; tries++) {
    const found = await freePort(randomInt(...UNASSIGNED_PORTS));
    if (found) return found;
  }
  return undefined;
}
