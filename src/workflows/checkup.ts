import { proxyActivities } from '@temporalio/workflow';
import type { CheckupActivities } from '../activities/checkup.js';
import type { Checkup } from '../model/checkup.js';

function activities(summary: string): CheckupActivities {
  return proxyActivities<CheckupActivities>({ summary, startToCloseTimeout: '40s', retry: { maximumAttempts: 1 } });
}

/** Asks a worker about itself and its way into AWS. It changes nothing. */
export async function holdfastCheckup(options: { region?: string } = {}): Promise<Checkup> {
  const askedAt = Date.now();
  const worker = await activities('describe the worker').describeWorker();
  const clockSkewMs = Math.max(0, askedAt - worker.now, worker.now - Date.now());
  const aws = await activities('check the AWS identity').checkAws(options);
  return { worker, clockSkewMs, aws };
}
