// What `holdfast doctor` asks a worker, and what it hears.
import type { Answer } from './problem.js';

export const CHECKUP_WORKFLOW = 'holdfastCheckup';

export type WorkerReport = {
  /** As Temporal's web UI lists it among the task queue's pollers. */
  identity: string;
  keyIds: string[];
  allowedAccounts?: readonly string[];
  allowedRegions?: readonly string[];
  /** The worker's time. */
  now: number;
};

export type AccessReport = {
  region: string;
  caller: Answer<{ account: string; arn?: string }>;
  /** One read, unless the caller was refused. */
  read?: Answer<null>;
};

export type Checkup = {
  worker: WorkerReport;
  /** The least by which the worker's clock can differ from Temporal's. */
  clockSkewMs: number;
  access: AccessReport;
};

export interface CheckupActivities {
  describeWorker(): Promise<WorkerReport>;
  checkAccess(options: { region?: string }): Promise<AccessReport>;
}
