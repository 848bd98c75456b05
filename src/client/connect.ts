import { Client, Connection } from '@temporalio/client';
import { loadClientConnectConfig } from '@temporalio/envconfig';
import { DEFAULT_ADDRESS } from '../model/protocol.js';
import { createDataConverter, encryptingKeyId } from '../secrets/codec.js';
import { findDevKeys } from '../secrets/find-keys.js';
import { type EncryptionKey, keysFromEnvironment } from '../secrets/keys.js';
import { UnreachableError } from './errors.js';
import { retryInterceptors } from './retries.js';

/** What is left unset is found as Temporal's own tools find it. */
export interface TemporalOptions {
  address?: string;
  namespace?: string;
  /** The first encrypts, and any decrypts. The default is those of `HOLDFAST_ENCRYPTION_KEYS`, or else that of `holdfast dev`. */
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
    interceptors: retryInterceptors(),
  }).catch((error: unknown) => {
    throw UnreachableError.temporal(address, error);
  });
  return new Client({ connection, namespace: options.namespace ?? config.namespace, dataConverter });
}

/** The client itself, unless it has no key and talks to this user's `holdfast dev`. Then it is a copy with that key. */
export async function withDevKey(client: Client): Promise<Client> {
  const { connection, options } = client;
  if (encryptingKeyId(options.dataConverter) !== undefined) return client;
  const keys = await findDevKeys({ connection, namespace: options.namespace });
  if (keys.length === 0 || keysFromEnvironment().length > 0) return client;
  const dataConverter = { ...options.dataConverter, ...createDataConverter(keys) };
  // The options already show what the plugins did to them.
  return new Client({ ...options, connection, dataConverter, plugins: [] });
}
