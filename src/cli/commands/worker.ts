import { loadClientConnectConfig } from '@temporalio/envconfig';
import { NativeConnection } from '@temporalio/worker';
import { UnreachableError } from '../../client/errors.js';
import { DEFAULT_ADDRESS } from '../../model/protocol.js';
import { createWorker, installRuntime } from '../../worker.js';
import { Exit } from '../exit.js';
import type { WorkerFlags } from '../options.js';
import { readProfile } from '../settings-files.js';
import { shutdownRequested } from '../signals.js';
import { note } from '../terminal.js';

export async function worker({ taskQueue, timingProfile }: WorkerFlags): Promise<number> {
  const profile = readProfile(timingProfile);
  installRuntime('WARN');
  const { connectionOptions, namespace } = loadClientConnectConfig();
  const address = connectionOptions.address ?? DEFAULT_ADDRESS;
  const connection = await NativeConnection.connect({ ...connectionOptions, address }).catch((error: unknown) => {
    throw UnreachableError.temporal(address, error);
  });
  try {
    const running = await createWorker({ connection, namespace, taskQueue, profile });
    const stopped = shutdownRequested().then(() => note('Stopping once the calls in flight are answered.'));
    note(`The worker is serving the task queue "${taskQueue}" at ${address}.`);
    await running.runUntil(stopped);
    return Exit.done;
  } finally {
    await connection.close();
  }
}
