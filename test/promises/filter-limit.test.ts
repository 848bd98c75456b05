import { DescribeSubnetsCommand, RequestSpotInstancesCommand } from '@aws-sdk/client-ec2';
import { expect } from 'vitest';
import { withdrawRequests } from '../../src/kinds/ec2/instance/spot.js';
import { OwnerTag } from '../../src/model/tags.js';
import { tagged } from '../support/takeover.js';
import { AMI, test } from '../support/world.js';

test('a lookup with more filter values than one call takes finds each match once', async ({ newWorld }) => {
  const world = await newWorld();
  const { Subnets } = await world.ec2.send(new DescribeSubnetsCommand({}));
  const ids = Subnets.map(({ SubnetId }) => SubnetId);
  const values = [ids[0], ...Array.from({ length: 250 }, (_, n) => `subnet-${n}`), ...ids];
  const filter = [
    { name: 'default-for-az', values: ['true'] },
    { name: 'subnet-id', values },
  ];

  const { outputs } = await world.converge(
    world.stack(
      { 'aws_eip.main': {} },
      { data: { 'aws_subnets.all': { filter } }, outputs: { ids: '${data.aws_subnets.all.ids}' } },
    ),
  );

  expect(outputs.ids.toSorted()).toEqual(ids.toSorted());
});

// Two hundred refused launches would take a workflow minutes, so this calls the kind itself.
test('the spot requests of 200 refused launches are withdrawn', async ({ newWorld }) => {
  const { sim, ec2 } = await newWorld({ worker: false });
  const address = 'aws_instance.node';
  await ec2.send(
    new RequestSpotInstancesCommand({
      SpotPrice: '0.001',
      LaunchSpecification: { ImageId: AMI, InstanceType: 't3.micro' },
      ...tagged('spot-instances-request', { [OwnerTag.attempt]: 'key-199', [OwnerTag.address]: address }),
    }),
  );
  const attempts = Array.from({ length: 200 }, (_, n) => ({ key: `key-${n}`, address, args: {}, notes: {} }));
  const direct = {
    send: (command) => ec2.send(command),
    list: async (page, itemsOf) => itemsOf(await ec2.send(page())),
  };

  await withdrawRequests(direct, attempts);

  expect(sim.leftovers()).toEqual([]);
});
