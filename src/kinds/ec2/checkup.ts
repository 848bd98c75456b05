import { DescribeVpcsCommand } from '@aws-sdk/client-ec2';
import type { AccessReport } from '../../model/checkup.js';
import type { Answer } from '../../model/problem.js';
import type { AwsOptions } from './client/connections.js';
import { Connections } from './client/connections.js';
import { classify } from './errors.js';

/** Someone is waiting for the answer. */
const CALL_MS = 5000;

/** For `holdfast doctor`: whose credentials the worker has, and whether EC2 answers them. */
export async function checkAccess(options: AwsOptions, given?: string): Promise<AccessReport> {
  const region = given ?? options.allowedRegions?.[0] ?? (process.env.AWS_REGION || 'us-east-1');
  // A connection of its own, as the worker's remember what STS once said.
  const opened = await answerOf(new Connections(options).to(region).open(CALL_MS));
  if (!opened.ok) return { region, caller: opened };
  const { client, account, arn } = opened.value;
  const abortSignal = AbortSignal.timeout(CALL_MS);
  const read = await answerOf(
    client.send(new DescribeVpcsCommand({ MaxResults: 5 }), { abortSignal }).then(() => null),
  );
  return { region, caller: { ok: true, value: { account, arn } }, read };
}

function answerOf<T>(call: Promise<T>): Promise<Answer<T>> {
  return call.then(
    (value) => ({ ok: true, value }),
    (error: unknown) => ({ ok: false, problem: classify(error).problem }),
  );
}
