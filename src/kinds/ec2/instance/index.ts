import type { Filter } from '@aws-sdk/client-ec2';
import { RunInstancesCommand } from '@aws-sdk/client-ec2';
import type { Observation } from '../../schema.js';
import { waitUntilReady } from '../../steps.js';
import type { Ec2 } from '../client/ec2.js';
import { NOT_FOUND } from '../errors.js';
import type { Ec2Kind } from '../kind.js';
import { madeBy, required, tagged } from '../shared/calls.js';
import { examineInstances } from './examine.js';
import { runSpecification } from './launch.js';
import { describeInstances, inspectInstances, observeInstance, readInstances } from './read.js';
import { checkResizes, resizeSteps } from './resize.js';
import type { InstanceArgs } from './schema.js';
import { instanceSchema } from './schema.js';
import { settingSteps, tagInstance } from './settings.js';
import { withdrawRequests, withRequests } from './spot.js';
import { terminateOne, terminateTogether } from './terminate.js';
import { handOverUserData } from './user-data.js';

async function search(ec2: Ec2, filters: Filter[]): Promise<Observation<InstanceArgs>[]> {
  return (await describeInstances(ec2, filters)).map((found) => observeInstance(ec2, found));
}

export const instanceKind: Ec2Kind<InstanceArgs> = {
  ...instanceSchema,
  resourceType: 'instance',
  search,
  read: async (ec2, members) => withRequests(ec2, members, await readInstances(ec2, members)),
  inspect: async (ec2, members) => withRequests(ec2, members, await inspectInstances(ec2, members)),

  examine: examineInstances,
  handOver: (ec2, members) => handOverUserData(ec2, members, ({ id }) => id),

  async create(ec2, { key, args, count, least, ownerTags }) {
    const { Instances } = await ec2.send(
      new RunInstancesCommand({
        ...(await runSpecification(ec2, args)),
        MinCount: least,
        MaxCount: count,
        ClientToken: key,
        TagSpecifications: [
          tagged(ownerTags, 'instance', args.tags),
          tagged(ownerTags, 'volume', args.volume_tags),
          ...(args.instance_market_options ? [tagged(ownerTags, 'spot-instances-request', args.tags)] : []),
        ],
      }),
    );
    return required(Instances, 'instances').map((made) => ({
      id: required(made.InstanceId, 'instance ID'),
      slot: made.AmiLaunchIndex,
      attributes: {
        spot_instance_request_id: made.SpotInstanceRequestId,
        availability_zone: made.Placement?.AvailabilityZone,
      },
    }));
  },
  find: async (ec2, attempt) => (await search(ec2, madeBy(attempt))).filter(({ isCopy }) => !isCopy),
  withdraw: withdrawRequests,

  // The tags that differ between the members of a launch are written while they boot.
  steps: [tagInstance, waitUntilReady(), ...settingSteps, ...resizeSteps],
  checkUpdates: checkResizes,

  notFound: NOT_FOUND.instance,
  remove: terminateOne,
  removeTogether: terminateTogether,
  isRemovedAlone: ({ args }) => args.disable_api_termination,
};
