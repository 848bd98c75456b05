import { proxyActivities } from '@temporalio/workflow';
import type { Checkup, CheckupActivities } from '../model/checkup.js';

function activities(summary: string): CheckupActivities {
  return proxyActivities<CheckupActivities>({ summary, startToCloseTimeout: '40s', retry: { maximumAttempts: 1 } });
}

/** Asks a worker about itself and its credentials. It changes nothing. */
export async function holdfastCheckup(options: { region?: string } = {}): Promise<Checkup> {
  const askedAt = Date.now();
  const worker = await activities('describe the worker').describeWorker();
  const clockSkewMs = Math.max(0, askedAt - worker.now, worker.now - Date.now());
  const access = await activities("check the worker's credentials").checkAccess(options);
  return { worker, clockSkewMs, access };
}
