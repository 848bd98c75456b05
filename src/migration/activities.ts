import { ApplicationFailure, activityInfo, getClient, log } from '@temporalio/activity';
import { unlessNotFound } from '../client/errors.js';
import { stackStart } from '../client/starts.js';
import { FORMAT_MEMO, Refusal, WorkflowType, workflowIds } from '../model/protocol.js';
import { KeyError } from '../secrets/keys.js';
import { MIGRATION_REASON } from './format-1.js';
import { type Histories, type History, historiesIn } from './history.js';
import { readOldStack } from './read-stack.js';

export interface MigrationActivities {
  /** Gives the ID of the stack's run, if that is of format 1 and all of it can be read. It changes nothing. */
  checkOldStack(name: string): Promise<string | undefined>;
  /** Can be repeated: it ends runs by their IDs, so it never ends the new one. */
  restartOldStack(name: string, runId: string): Promise<void>;
}

export const migrationActivities: MigrationActivities = {
  async checkOldStack(name) {
    const client = getClient();
    const workflowId = workflowIds.stack(name);
    try {
      const handle = client.workflow.getHandle(workflowId);
      const { runId, status, memo = {} } = (await handle.describe().catch(unlessNotFound)) ?? {};
      if (status?.name !== 'RUNNING' || FORMAT_MEMO in memo) return undefined;
      // Today's code takes up a run that no worker has begun, and marks it in its first task.
      const histories = historiesIn(client);
      const run = await histories(workflowId, runId);
      if (!run?.tasks || FORMAT_MEMO in ((await handle.describe()).memo ?? {})) return undefined;
      await readOldStack(async (id, other) => (other === runId ? run : histories(id, other)), workflowId, runId);
      return runId;
    } catch (error) {
      const message = `${name} could not be migrated, and was left as it is: ${error instanceof Error ? error.message : error}`;
      throw ApplicationFailure.create({ message, type: Refusal.notMigrated, nonRetryable: error instanceof KeyError });
    }
  },

  async restartOldStack(name, runId) {
    const workflowId = workflowIds.stack(name);
    await endOldRuns(workflowId, runId);
    await terminate(workflowId, runId);
    await getClient().workflow.start(WorkflowType.stack, stackStart(name, activityInfo().taskQueue));
    log.info('Migrated a stack', { stack: name });
  },
};

/** Ends the operation and resource workflows that reading a stack's run leads to. The innermost go first. */
export async function endOldRuns(workflowId: string, runId: string): Promise<void> {
  const histories = historiesIn(getClient());
  const open: History[] = [];
  const noting: Histories = async (id, run) => {
    const history = await histories(id, run);
    // A repeat of the migration can meet the workflows of the new run under the same IDs.
    if (history?.isOpen && id !== workflowId && !history.isMarked) open.push(history);
    return history;
  };
  await readOldStack(noting, workflowId, runId);
  for (const run of open.toReversed()) await terminate(run.workflowId, run.runId);
}

async function terminate(workflowId: string, runId: string): Promise<void> {
  await getClient().workflow.getHandle(workflowId, runId).terminate(MIGRATION_REASON).catch(unlessNotFound);
}
