// What the logs and metrics are told about AWS. No request is passed here, as one can hold user data.

import { log, metricMeter } from '@temporalio/activity';
import type { MetricCounter } from '@temporalio/common';
import type { Problem } from '../../../model/problem.js';
import { redact } from '../../redaction.js';
import { isThrottle } from '../errors.js';
import { isRead } from '../rates.js';

const COUNTERS = {
  ec2_calls: 'Calls sent to EC2',
  ec2_throttles: 'Calls that EC2 throttled',
  ec2_capacity_errors: 'Calls refused for want of capacity, quota or addresses',
};

function counter(name: keyof typeof COUNTERS): MetricCounter {
  return metricMeter.createCounter(`holdfast_${name}`, undefined, COUNTERS[name]);
}

export function reportCall(action: string, region: string, sentAt: number, problem?: Problem): void {
  const fields = { action, region, durationMs: Date.now() - sentAt };
  counter('ec2_calls').add(1, { action, region, result: problem?.kind ?? 'ok' });
  if (!problem) {
    log[isRead(action) ? 'debug' : 'info']('EC2 answered', fields);
    return;
  }
  const { kind, code } = problem;
  const reason = redact(problem.message);
  if (isThrottle(problem)) counter('ec2_throttles').add(1, { action, region });
  if (kind === 'no-room') counter('ec2_capacity_errors').add(1, { code, region });
  if (kind === 'unknown') log.warn('The outcome of a call to EC2 is unknown', { ...fields, code, reason });
  // Reads lag, so "not found" is part of any normal create.
  else log[kind === 'not-found' ? 'debug' : 'warn']('EC2 refused a call', { ...fields, code, reason });
}
