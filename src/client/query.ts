import { setTimeout as sleep } from 'node:timers/promises';
import { QueryNotRegisteredError, type WorkflowHandle } from '@temporalio/client';

const TRIES = 4;
const PAUSE_MS = 100;

/**
 * A query fails for a moment where it meets a run that a worker has yet to drop from its cache: see
 * `workflows/interceptors.ts`. The SDK reports every failure of a query as this one error.
 */
export async function query<T>(handle: WorkflowHandle, name: string, args: unknown[] = []): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await handle.query<T, unknown[]>(name, ...args);
    } catch (error) {
      if (!(error instanceof QueryNotRegisteredError) || tries === TRIES) throw error;
      await sleep(PAUSE_MS * tries);
    }
  }
}
