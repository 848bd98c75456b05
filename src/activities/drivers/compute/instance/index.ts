import { RunInstancesCommand } from '@aws-sdk/client-ec2';
import { OwnerTag } from '../../../../model/tags.js';
import { type InstanceArgs, instance } from '../../../../resources/compute/instance.js';
import { tagsFrom } from '../../../aws/filters.js';
import type { Driver } from '../../../driver.js';
import { madeBy, required, waitUntilReady } from '../../common.js';
import { runSpecification } from './launch.js';
import { describeInstances, inspectInstances, observeInstance, readInstances } from './read.js';
import { resizeSteps, vetResizes } from './resize.js';
import { settingSteps, tagInstance } from './settings.js';
import { withdrawRequests, withRequests } from './spot.js';
import { terminateOne, terminateTogether } from './terminate.js';

export const instanceDriver: Driver<InstanceArgs> = {
  kind: instance,
  resourceType: 'instance',
  search: async (ec2, filters) => (await describeInstances(ec2, filters)).map((found) => observeInstance(ec2, found)),
  read: async (ec2, members) => withRequests(ec2, members, await readInstances(ec2, members)),
  inspect: async (ec2, members) => withRequests(ec2, members, await inspectInstances(ec2, members)),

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
      attributes: { spot_instance_request_id: made.SpotInstanceRequestId },
    }));
  },
  async find(ec2, attempt) {
    const tagged = await describeInstances(ec2, madeBy(attempt));
    // The console's "launch more like this" copies our tags, but not our token.
    return tagged
      .filter(({ ClientToken, Tags }) => ClientToken === tagsFrom(Tags)[OwnerTag.attempt])
      .map((found) => ({ ...observeInstance(ec2, found), slot: found.AmiLaunchIndex }));
  },

  withdraw: withdrawRequests,

  // The tags that differ between the members of a launch are written while they boot.
  steps: [tagInstance, waitUntilReady(), ...settingSteps, ...resizeSteps],
  vet: vetResizes,

  remove: terminateOne,
  removeTogether: terminateTogether,
  isRemovedAlone: ({ args }) => args.disable_api_termination,
};
