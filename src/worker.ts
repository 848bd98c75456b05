import { fileURLToPath } from 'node:url';
import { DefaultLogger, type LogLevel, type NativeConnection, Runtime, Worker } from '@temporalio/worker';
import type { AwsOptions } from './activities/aws/connections.js';
import { createActivities } from './activities/index.js';
import { DEFAULT_PROFILE, type Profile } from './model/profile.js';
import { DEFAULT_TASK_QUEUE } from './model/protocol.js';

export type { AwsOptions, Profile };

export interface WorkerOptions {
  connection: NativeConnection;
  namespace?: string;
  /** One task queue serves one AWS account. */
  taskQueue?: string;
  aws?: AwsOptions;
  profile?: Partial<Profile>;
}

/** For a process that is Holdfast's alone. It decides itself what a signal means, so the SDK handles none. */
export function installRuntime(level: LogLevel): void {
  // The AWS SDK's notice is about its own future releases, which a user of Holdfast can do nothing about.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
  Runtime.install({
    logger: new DefaultLogger(level),
    shutdownSignals: [],
    telemetryOptions: { logging: { filter: { core: 'ERROR', other: 'ERROR' }, forward: {} } },
  });
}

/** Creates a worker, which is the only part of Holdfast that needs AWS credentials. Call `run()` on it. */
export function createWorker(options: WorkerOptions): Promise<Worker> {
  const { connection, namespace, taskQueue = DEFAULT_TASK_QUEUE, aws = {} } = options;
  const profile = { ...DEFAULT_PROFILE, ...options.profile };
  return Worker.create({
    connection,
    namespace,
    taskQueue,
    workflowBundle: { codePath: fileURLToPath(new URL('../dist/workflow-bundle.js', import.meta.url)) },
    activities: createActivities(aws, profile),
    // Calls in flight get their replies before a shutdown goes on.
    shutdownGraceTime: 2 * profile.callMs,
    maxHeartbeatThrottleInterval: profile.heartbeatMs / 3,
    // How long the workflows that a dead worker had cached wait for it before another one takes them.
    stickyQueueScheduleToStartTimeout: '2s',
  });
}
