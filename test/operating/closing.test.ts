import { expect } from 'vitest';
import { connectToTemporal } from '../../src/client/connect.js';
import { startTemporalServer } from '../../src/dev/temporal-server.js';
import { test } from '../support/world.js';

test('a call that is being retried when its connection is closed fails, and does not end the program', async ({
  newWorld,
}) => {
  // That installs Temporal's runtime, which a server needs.
  await newWorld({ worker: false });
  const server = await startTemporalServer();
  const { connection } = await connectToTemporal({ address: server.address });
  await server.stop();

  const retried = connection.workflowService.getSystemInfo({});
  // The same failure reaches both, so by the end of this one the other is waiting for its next try.
  await expect(
    connection.withDeadline(Date.now() + 500, () => connection.workflowService.getSystemInfo({})),
  ).rejects.toThrow();
  await connection.close();

  await expect(retried).rejects.toThrow('shut down');
});
