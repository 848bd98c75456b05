import type { Filter } from '@aws-sdk/client-ec2';
import { RunInstancesCommand } from '@aws-sdk/client-ec2';
import { type InstanceArgs, instance } from '../../../../resources/compute/instance.js';
import type { Observation } from '../../../../resources/kind.js';
import type { Ec2 } from '../../../aws/ec2.js';
import { NOT_FOUND } from '../../../aws/errors.js';
import type { Driver } from '../../../driver.js';
import { madeBy, required, waitUntilReady } from '../../common.js';
import { examineInstances } from './examine.js';
import { runSpecification } from './launch.js';
import { describeInstances, inspectInstances, observeInstance, readInstances } from './read.js';
import { resizeSteps, vetResizes } from './resize.js';
import { settingSteps, tagInstance } from './settings.js';
import { withdrawRequests, withRequests } from './spot.js';
import { terminateOne, terminateTogether } from './terminate.js';

async function search(ec2: Ec2, filters: Filter[]): Promise<Observation<InstanceArgs>[]> {
  return (await describeInstances(ec2, filters)).map((found) => observeInstance(ec2, found));
}

export const instanceDriver: Driver<InstanceArgs> = {
  kind: instance,
  resourceType: 'instance',
  search,
  read: async (ec2, members) => withRequests(ec2, members, await readInstances(ec2, members)),
  inspect: async (ec2, members) => withRequests(ec2, members, await inspectInstances(ec2, members)),

  examine: examineInstances,

  async create(ec2, { key, args, count, least, tagged }) {
    const { Instances } = await ec2.send(
      new RunInstancesCommand({
        ...(await runSpecification(ec2, args)),
        MinCount: least,
        MaxCount: count,
        ClientToken: key,
        TagSpecifications: [
          tagged('instance', args.tags),
          tagged('volume', args.volume_tags),
          ...(args.instance_market_options ? [tagged('spot-instances-request', args.tags)] : []),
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
  vet: vetResizes,

  notFound: NOT_FOUND.instance,
  remove: terminateOne,
  removeTogether: terminateTogether,
  isRemovedAlone: ({ args }) => args.disable_api_termination,
};
