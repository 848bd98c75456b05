// What the logs and metrics are told about AWS. No request is passed here, as one can hold user data.
import { log, metricMeter } from '@temporalio/activity';
import { counter } from '../../model/monitoring.js';
import type { Problem } from '../../model/problem.js';
import { isRead } from '../../model/rates.js';
import { isThrottle } from './errors.js';

export function reportCall(action: string, region: string, sentAt: number, problem?: Problem): void {
  const fields = { action, region, durationMs: Date.now() - sentAt };
  counter(metricMeter, 'ec2_calls').add(1, { action, region, result: problem?.kind ?? 'ok' });
  if (!problem) {
    log[isRead(action) ? 'debug' : 'info']('EC2 answered', fields);
    return;
  }
  const { kind, code, message: reason } = problem;
  if (isThrottle(problem)) counter(metricMeter, 'ec2_throttles').add(1, { action, region });
  if (kind === 'no-room') counter(metricMeter, 'ec2_capacity_errors').add(1, { code, region });
  if (kind === 'unknown') log.warn('The outcome of a call to EC2 is unknown', { ...fields, code, reason });
  // Reads lag, so "not found" is part of any normal create.
  else log[kind === 'not-found' ? 'debug' : 'warn']('EC2 refused a call', { ...fields, code, reason });
}

export function reportIdentityProblem(region: string, { code, message: reason }: Problem): void {
  counter(metricMeter, 'identity_errors').add(1, { code, region });
  log.warn('The worker cannot act in this account and region', { region, code, reason });
}
