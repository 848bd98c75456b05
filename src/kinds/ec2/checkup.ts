import { DescribeVpcsCommand } from '@aws-sdk/client-ec2';
import type { Probe } from '../probe.js';
import type { AwsOptions } from './client/connections.js';
import { RegionConnection } from './client/connections.js';
import { Ec2 } from './client/ec2.js';

export function ec2Probe(options: AwsOptions, given?: string): Probe {
  const region = given ?? options.allowedRegions?.[0] ?? (process.env.AWS_REGION || 'us-east-1');
  // A connection of its own, as the worker's remember what STS once said.
  const connection = new RegionConnection(region, options);
  return {
    region,
    async identify({ callMs }) {
      const { account, arn } = await connection.open(callMs);
      return { account, arn };
    },
    async read(calls) {
      const { client } = await connection.open(calls.context.profile.callMs);
      await new Ec2(client, connection, calls).send(new DescribeVpcsCommand({ MaxResults: 5 }));
    },
  };
}
