// Serves the task queue that its argument names, until it is killed.
import { fileURLToPath } from 'node:url';
import { NativeConnection, Worker } from '@temporalio/worker';
import type { Activities } from './workflows.js';

const [taskQueue = ''] = process.argv.slice(2);
const activities: Activities = { nothing: () => Promise.resolve() };
const worker = await Worker.create({
  connection: await NativeConnection.connect({ address: process.env.TEMPORAL_ADDRESS }),
  taskQueue,
  workflowsPath: fileURLToPath(new URL('workflows.js', import.meta.url)),
  activities,
});
await worker.run();
