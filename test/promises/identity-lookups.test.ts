import { expect } from 'vitest';
import { test } from '../support/world.js';

test('the region, the account and the partition can be looked up', async ({ newWorld }) => {
  const world = await newWorld();
  const data = { 'aws_region.it': {}, 'aws_caller_identity.it': {}, 'aws_partition.it': {} };
  const outputs = {
    region: '${data.aws_region.it}',
    caller: '${data.aws_caller_identity.it}',
    partition: '${data.aws_partition.it}',
    arn: '${aws_vpc.main.arn}',
  };

  const { region, caller, partition, arn } = (
    await world.converge(world.stack({ 'aws_vpc.main': { cidr_block: '10.0.0.0/16' } }, { data, outputs }))
  ).outputs;

  expect(arn).toContain(`arn:${partition.partition}:ec2:${region.region}:${caller.account_id}:vpc/`);
  expect(caller).toMatchObject({
    id: caller.account_id,
    user_id: 'AIDASIMULATOR',
    arn: expect.stringContaining(caller.id),
  });
  expect(partition).toMatchObject({ dns_suffix: 'amazonaws.com', reverse_dns_prefix: 'com.amazonaws' });
});
