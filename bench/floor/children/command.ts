// Runs the parent to its end. The arguments are the task queue and the number of children.
import { randomUUID } from 'node:crypto';
import { Client, Connection } from '@temporalio/client';
import type { parent } from './workflows.js';

const [taskQueue = '', count] = process.argv.slice(2);
const connection = await Connection.connect({ address: process.env.TEMPORAL_ADDRESS });
await new Client({ connection }).workflow.execute<typeof parent>('parent', {
  workflowId: randomUUID(),
  taskQueue,
  args: [Number(count)],
});
await connection.close();
