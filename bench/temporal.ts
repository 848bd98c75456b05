import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { startTemporalServer } from '../src/dev/temporal-server.js';
import type { Environment } from './processes.js';
import type { Site } from './site.js';

export interface Temporal {
  client: Client;
  /** How a process finds the server. */
  env: Environment;
}

/** Starts a server for the length of the run, with its database on disk as `holdfast dev` has it. */
export async function temporalOn(site: Site): Promise<Temporal> {
  const server = await startTemporalServer({ database: join(site.folder, 'temporal.db') });
  site.cleanUp(server.stop);
  const connection = await Connection.connect({
    address: server.address,
    // A page of a large fleet's history is over gRPC's default.
    channelArgs: { 'grpc.max_receive_message_length': -1 },
  });
  site.cleanUp(() => connection.close());
  return { client: new Client({ connection }), env: { TEMPORAL_ADDRESS: server.address } };
}
