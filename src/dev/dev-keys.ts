import { resolve } from 'node:path';
import type { ConnectionLike } from '@temporalio/client';
import { announceDevServer, forgetDevServer, stateFolder } from '../secrets/dev-servers.js';
import { namespaceIdOf } from '../secrets/find-keys.js';
import { ownKeys } from '../secrets/key-files.js';
import { type EncryptionKey, keysFromEnvironment } from '../secrets/keys.js';

export interface DevKeys {
  keys: EncryptionKey[];
  /** Unset where the keys are the environment's. */
  file?: string;
  /** Lets this user's other processes find the key, now that Temporal is up. */
  share(connection: ConnectionLike): Promise<void>;
  withdraw(): void;
}

/** The keys of a `dev` that is about to start Temporal on this port. */
export function devKeys(port: number, database: string | undefined): DevKeys {
  const withdraw = (): void => forgetDevServer(port);
  // Whatever had the port before has gone.
  withdraw();
  const configured = keysFromEnvironment();
  if (configured.length > 0) return { keys: configured, share: async () => undefined, withdraw };

  // Even with no database the key is kept, so that a worker beside `dev` can go on after it restarts.
  const file = database ? resolve(`${database}.key`) : resolve(stateFolder(), 'simulate.key');
  const server = { keyFile: file, pid: process.pid, startedAt: Date.now() };
  announceDevServer(port, server);
  try {
    return {
      keys: ownKeys(file),
      file,
      share: async (connection) =>
        announceDevServer(port, { ...server, namespaceId: await namespaceIdOf({ connection }) }),
      withdraw,
    };
  } catch (error) {
    withdraw();
    throw error;
  }
}
