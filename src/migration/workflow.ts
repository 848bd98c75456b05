import { ActivityFailure, proxyActivities } from '@temporalio/workflow';
import type { MigrationActivities } from './activities.js';

const { checkOldStack } = proxyActivities<MigrationActivities>({
  summary: 'read the histories of the stack',
  startToCloseTimeout: '1m',
  retry: { maximumAttempts: 3 },
});

// Once a run has been ended, the new one has to be started.
const { restartOldStack } = proxyActivities<MigrationActivities>({
  summary: 'end its old runs, and start it again',
  startToCloseTimeout: '1m',
  retry: { maximumInterval: '10s' },
});

/**
 * Replaces the workflows of a stack of format 1, whose histories today's code cannot replay. The stack's new run reads
 * them as data, as it reads any run before it. This first makes sure that it can.
 */
export async function holdfastMigration(name: string): Promise<void> {
  const runId = await checkOldStack(name).catch((error: unknown) => {
    throw error instanceof ActivityFailure && error.cause ? error.cause : error;
  });
  if (runId !== undefined) await restartOldStack(name, runId);
}
