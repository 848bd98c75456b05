import { DescribeInstanceAttributeCommand } from '@aws-sdk/client-ec2';
import { forEachAsync } from 'es-toolkit';
import { concealed } from '../../../language/digests.js';
import { indexById } from '../../../model/lists.js';
import type { Existing } from '../../kind.js';
import type { Observation } from '../../schema.js';
import type { Ec2 } from '../client/ec2.js';
import { bidsById } from '../spot-instance-request/read.js';
import { inspectInstances } from './read.js';
import type { InstanceArgs } from './schema.js';
import { requestOf } from './spot.js';

const LANES = 8;

/** Adds the user data, the protection and the terms of a spot request, at two calls for each instance. */
export async function examineInstances(
  ec2: Ec2,
  members: Existing<InstanceArgs>[],
): Promise<Observation<InstanceArgs>[]> {
  const stated = indexById(members);
  const asProtected = members.map((member) => ({ ...member, args: { ...member.args, disable_api_termination: true } }));
  const observations = await inspectInstances(ec2, asProtected);
  const bids = await bidsById(ec2, observations.flatMap(requestOf));
  const requests = new Map(bids.map(({ request }) => [request.SpotInstanceRequestId, request]));
  const living = observations.filter(({ status }) => status === 'ready' || status === 'pending');
  await forEachAsync(
    living,
    async (seen) => {
      const { UserData } = await ec2.send(
        new DescribeInstanceAttributeCommand({ InstanceId: seen.id, Attribute: 'userData' }),
      );
      const sent = Buffer.from(UserData?.Value ?? '', 'base64').toString();
      const wanted = stated.get(seen.id)?.args.user_data;
      // Terraform sends a file as it is, where Holdfast reads it without a byte order mark and with LF.
      const text = concealed(sent) === wanted ? sent : sent.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
      // EC2 does not tell empty user data from none.
      const isNone = text === '' && wanted !== concealed('');
      seen.args.user_data = isNone ? null : concealed(text);
      const request = requests.get(requestOf(seen)[0]);
      const spot_options = {
        spot_instance_type: request?.Type ?? 'one-time',
        instance_interruption_behavior: request?.InstanceInterruptionBehavior ?? 'terminate',
      };
      seen.args.instance_market_options = requestOf(seen).length > 0 ? { market_type: 'spot', spot_options } : null;
    },
    { concurrency: LANES },
  );
  return observations;
}
