import { Client, Connection } from '@temporalio/client';
import { loadClientConnectConfig } from '@temporalio/envconfig';
import { DEFAULT_ADDRESS } from '../model/protocol.js';
import { createDataConverter } from '../secrets/codec.js';
import type { EncryptionKey } from '../secrets/keys.js';
import { UnreachableError } from './errors.js';

/** What is left unset is found as Temporal's own tools find it. */
export interface TemporalOptions {
  address?: string;
  namespace?: string;
  /** The first encrypts, and any decrypts. The default is those of `HOLDFAST_ENCRYPTION_KEYS`. */
  keys?: readonly EncryptionKey[];
}

export const CONNECT_MS = 3000;

export async function connectToTemporal(options: TemporalOptions): Promise<Client> {
  const dataConverter = createDataConverter(options.keys);
  const config = loadClientConnectConfig();
  const address = options.address ?? config.connectionOptions.address ?? DEFAULT_ADDRESS;
  const connection = await Connection.connect({
    ...config.connectionOptions,
    address,
    connectTimeout: CONNECT_MS,
  }).catch((error: unknown) => {
    throw UnreachableError.temporal(address, error);
  });
  return new Client({ connection, namespace: options.namespace ?? config.namespace, dataConverter });
}
