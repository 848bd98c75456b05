import { DescribeVpcsCommand } from '@aws-sdk/client-ec2';
import type { AwsReport, WorkerReport } from '../model/checkup.js';
import type { Profile } from '../model/profile.js';
import { answering, problemOf } from './answering.js';
import { type AwsOptions, Connections } from './aws/connections.js';

export interface CheckupActivities {
  describeWorker(): Promise<WorkerReport>;
  checkAws(options: { region?: string }): Promise<AwsReport>;
}

/** Someone is waiting for the answer. */
const CALL_MS = 5000;

export function createCheckupActivities(
  aws: AwsOptions,
  profile: Profile,
  worker: Pick<WorkerReport, 'identity' | 'keyIds'>,
): CheckupActivities {
  const { allowedAccounts, allowedRegions } = aws;
  return {
    describeWorker: async () => ({ ...worker, allowedAccounts, allowedRegions, now: Date.now() }),
    async checkAws({ region = allowedRegions?.[0] ?? (process.env.AWS_REGION || 'us-east-1') }) {
      // Connections of its own, as the worker's remember what STS once said.
      const connections = new Connections(aws);
      try {
        const { account, arn } = await connections.to(region).open(CALL_MS);
        const place = { target: { region, account }, profile: { ...profile, callMs: CALL_MS } };
        const read = await answering(connections, place, async (ec2) => {
          await ec2.send(new DescribeVpcsCommand({ MaxResults: 5 }));
          return null;
        });
        return { region, caller: { ok: true, value: { account, arn } }, read };
      } catch (error) {
        return { region, caller: { ok: false, problem: problemOf(error) } };
      }
    },
  };
}
