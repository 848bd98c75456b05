import { RunInstancesCommand, TerminateInstancesCommand } from '@aws-sdk/client-ec2';
import { OwnerTag } from '../../../../model/tags.js';
import { type InstanceArgs, instance } from '../../../../resources/compute/instance.js';
import type { Ec2 } from '../../../aws/ec2.js';
import { tagsFrom } from '../../../aws/filters.js';
import type { Driver, Removal } from '../../../driver.js';
import { describedBy, madeBy, required, waitUntilReady, writeTags } from '../../common.js';
import { launchSpecification, metadataOptions } from './launch.js';
import { describeInstances, inspectInstances, observeInstance } from './read.js';
import { resizeSteps, vetResizes } from './resize.js';
import { settingSteps } from './settings.js';

async function terminate(ec2: Ec2, members: { id: string }[]): Promise<Removal> {
  await ec2.send(new TerminateInstancesCommand({ InstanceIds: members.map(({ id }) => id) }));
  return 'going';
}

export const instanceDriver: Driver<InstanceArgs> = {
  kind: instance,
  resourceType: 'instance',
  ...describedBy('instance-id', async (ec2, filters) =>
    (await describeInstances(ec2, filters)).map((found) => observeInstance(ec2, found)),
  ),
  inspect: inspectInstances,

  async create(ec2, { key, args, count, tagged }) {
    const { Instances } = await ec2.send(
      new RunInstancesCommand({
        ...(await launchSpecification(ec2, args)),
        MetadataOptions: metadataOptions(args),
        // Whatever there is room for is taken, and the rest is asked for again.
        MinCount: 1,
        MaxCount: count,
        ClientToken: key,
        TagSpecifications: [tagged('instance', args.tags), tagged('volume', args.volume_tags)],
      }),
    );
    return required(Instances, 'instances').map((made) => ({
      id: required(made.InstanceId, 'instance ID'),
      slot: made.AmiLaunchIndex,
    }));
  },
  async find(ec2, attempt) {
    const tagged = await describeInstances(ec2, madeBy(attempt));
    // The console's "launch more like this" copies our tags, but not our token.
    return tagged
      .filter(({ ClientToken, Tags }) => ClientToken === tagsFrom(Tags)[OwnerTag.attempt])
      .map((found) => ({ ...observeInstance(ec2, found), slot: found.AmiLaunchIndex }));
  },

  // The tags that differ between the members of a launch are written while they boot.
  steps: [writeTags(), waitUntilReady(), ...settingSteps, ...resizeSteps],
  vet: vetResizes,

  remove: (ec2, member) => terminate(ec2, [member]),
  removeTogether: terminate,
};
