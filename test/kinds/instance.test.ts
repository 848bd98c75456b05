import { ImportKeyPairCommand } from '@aws-sdk/client-ec2';
import { expect } from 'vitest';
import { cluster, NETWORK, nodes } from '../support/stacks.js';
import { test } from '../support/world.js';

test('every argument of an instance reaches EC2, and a second plan is empty', async ({ newWorld }) => {
  const world = await newWorld();
  const PublicKeyMaterial = Buffer.from(`ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI${'A'.repeat(43)}`);
  await world.ec2.send(new ImportKeyPairCommand({ KeyName: 'lab', PublicKeyMaterial }));
  const tags = JSON.parse('{ "Name": "名前 <&> \\"*?\\\\", "__proto__": "text" }');
  const stack = world.stack(
    cluster({
      instance_type: 'm5.large',
      availability_zone: 'us-east-1a',
      vpc_security_group_ids: ['${aws_vpc.main.default_security_group_id}'],
      key_name: 'lab',
      iam_instance_profile: 'app',
      user_data: 'secret for ${aws_subnet.main.cidr_block}',
      associate_public_ip_address: true,
      private_ip: '10.0.1.50',
      monitoring: 'true',
      ebs_optimized: true,
      root_block_device: { volume_size: '60', volume_type: 'gp3', iops: 4000, throughput: 200, encrypted: true },
      metadata_options: { http_tokens: 'required', http_put_response_hop_limit: 2 },
      tags,
      volume_tags: { disk: 'root' },
    }),
  );
  expect(JSON.stringify(await world.holdfast.plan(stack))).not.toContain('secret');

  await world.converge(stack);

  const {
    instances: [instance],
    volumes,
  } = world.sim.inventory();
  expect(instance).toMatchObject({
    instanceType: 'm5.large',
    zone: 'us-east-1a',
    keyName: 'lab',
    iamInstanceProfile: 'app',
    userData: 'secret for 10.0.1.0/24',
    publicIp: expect.any(String),
    privateIp: '10.0.1.50',
    monitoring: true,
    ebsOptimized: true,
    metadataOptions: { httpTokens: 'required', httpPutResponseHopLimit: 2 },
  });
  expect(Object.entries(instance.tags)).toEqual(expect.arrayContaining(Object.entries(tags)));
  expect(volumes).toMatchObject([
    { size: 60, volumeType: 'gp3', iops: 4000, throughput: 200, encrypted: true, tags: { disk: 'root' } },
  ]);
  expect(await world.holdfast.plan(stack)).toMatchObject({ changes: [], drift: [] });
});

test('members that differ only in tags share a launch, and each gets its own tags on itself and its disk', async ({
  newWorld,
}) => {
  const world = await newWorld();
  const other = { 'aws_subnet.other': { ...NETWORK['aws_subnet.main'], cidr_block: '10.0.2.0/24' } };
  const subnet_id = '${element([aws_subnet.main.id, aws_subnet.other.id], count.index)}';
  const names = { tags: { Name: 'n${count.index}' }, volume_tags: { Name: 'disk-n${count.index}' } };

  await world.converge(world.stack({ ...NETWORK, ...other, ...nodes({ count: 6, subnet_id, ...names }) }));

  const { instances, volumes } = world.sim.inventory();
  expect(world.callsTo('RunInstances')).toHaveLength(2);
  const rows = instances.map(({ id, tags, privateIp }) => [
    tags.Name,
    volumes.find(({ instanceId }) => instanceId === id).tags.Name,
    privateIp.slice(0, 6),
    tags['holdfast:members'],
  ]);
  expect(rows.sort()).toEqual(
    [0, 1, 2, 3, 4, 5].map((n) => [`n${n}`, `disk-n${n}`, `10.0.${1 + (n % 2)}`, n % 2 ? '1-5/2' : '0-4/2']),
  );
});
