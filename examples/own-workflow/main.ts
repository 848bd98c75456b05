// One process with Holdfast's worker and the team's own. It runs the workflow once:
//
//   npx tsc -p . && node dist/main.js printenv HOSTS
//
// It launches instances in the AWS account of your shell's credentials, unless AWS_ENDPOINT_URL names the simulator.
import { randomUUID } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { Client, Connection } from '@temporalio/client';
import { loadClientConnectConfig } from '@temporalio/envconfig';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { Holdfast, stackActivities } from 'holdfast';
import { createWorker } from 'holdfast/worker';
import { createActivities } from './activities.js';
import type { jobOnFleet } from './workflows.js';

const [program, ...args] = process.argv.slice(2);
if (!program) throw new Error('Name the job, as in: node dist/main.js printenv HOSTS');

// Ctrl-C cancels the workflow, and the workers have to stay for its clean-up.
Runtime.install({ logger: new DefaultLogger('WARN'), shutdownSignals: [] });

const { connectionOptions, namespace } = loadClientConnectConfig();
const connection = await NativeConnection.connect(connectionOptions);
const client = new Client({ connection: await Connection.connect(connectionOptions), namespace });
const holdfast = await Holdfast.connect({ taskQueue: 'jobs-holdfast' });
const finished = new AbortController();

const holdfastWorker = await createWorker({ connection, namespace, taskQueue: 'jobs-holdfast' });
const ownWorker = await Worker.create({
  connection,
  namespace,
  taskQueue: 'jobs',
  workflowsPath: fileURLToPath(new URL('./workflows.js', import.meta.url)),
  activities: { ...createActivities(program, args, finished.signal), ...stackActivities(holdfast) },
});

async function runOnce(): Promise<string> {
  const workflow = await client.workflow.start<typeof jobOnFleet>('jobOnFleet', {
    workflowId: `job-${randomUUID()}`,
    taskQueue: 'jobs',
    args: [2],
  });
  process.once('SIGINT', () => void workflow.cancel());
  return workflow.result().finally(() => finished.abort());
}

try {
  process.stdout.write(await holdfastWorker.runUntil(() => ownWorker.runUntil(runOnce)));
} finally {
  await Promise.all([holdfast.close(), client.connection.close(), connection.close()]);
}
