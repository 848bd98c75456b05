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
import { asRead, readUserData } from './user-data.js';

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
      const sent = await readUserData(ec2, seen.id);
      const wanted = stated.get(seen.id)?.args.user_data;
      const text = concealed(sent) === wanted ? sent : asRead(sent);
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
