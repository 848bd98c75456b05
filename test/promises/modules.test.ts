import { DeleteSubnetCommand, DescribeSubnetsCommand } from '@aws-sdk/client-ec2';
import { expect } from 'vitest';
import { loadStackFile } from '../../src/index.js';
import { folderWith } from '../support/folders.js';
import { call, configuration, disk, idsByAddress, server } from '../support/terraform.js';
import { AMI, eventually, idsOf, test } from '../support/world.js';

const NETWORK = {
  'network/main.tf': `
    variable "range" { type = string }
    variable "tiers" { type = map(object({ index = number, public = optional(bool, false) })) }
    resource "aws_vpc" "this" { cidr_block = var.range }
    module "tier" {
      source   = "../tier"
      for_each = var.tiers
      vpc      = aws_vpc.this
      tier     = each.value
    }
    resource "aws_flow_log" "unused" { count = 0 }
    output "subnets" { value = { for name, tier in module.tier : name => tier.id } }
    output "logs" { value = try(aws_flow_log.unused[0].id, "none") }
    output "unread" { value = aws_vpc.this.timeouts }`,
  'tier/main.tf': `
    variable "vpc" { type = object({ id = string, cidr_block = string }) }
    variable "tier" {}
    resource "aws_subnet" "this" {
      vpc_id                  = var.vpc.id
      cidr_block              = cidrsubnet(var.vpc.cidr_block, 8, var.tier.index)
      map_public_ip_on_launch = var.tier.public
      tags                    = { Folder = path.module }
    }
    output "id" { value = aws_subnet.this.id }`,
  'pool/main.tf': `
    variable "subnet" {}
    ${server('this', 'count = 2\nsubnet_id = var.subnet\nuser_data = templatefile("${path.module}/boot.tpl", { n = count.index })')}
    output "ids" { value = aws_instance.this[*].id }`,
  'pool/boot.tpl': '#!/bin/sh\necho ${n}\n',
};

const network = (tiers) => call('net', 'network', `range = "10.4.0.0/16"\ntiers = ${tiers}`);

test('nested modules are applied under the addresses that Terraform gives them, and a copy can go', async ({
  newWorld,
}) => {
  const world = await newWorld();
  const main = (
    tiers,
  ) => `${network(tiers)}${call('pool', 'pool', 'for_each = module.net.subnets\nsubnet = each.value')}
    output "ids" { value = module.pool["web"].ids }
    output "logs" { value = module.net.logs }`;
  const both = await configuration(world, main('{ web = { index = 1, public = true }, db = { index = 2 } }'), NETWORK);
  const { outputs } = await world.converge(both);

  const ids = await idsByAddress(world);
  const { subnets, instances } = world.sim.inventory();
  expect(subnets.find(({ id }) => id === ids['module.net.module.tier["web"].aws_subnet.this'])).toMatchObject({
    tags: { Folder: 'tier' },
  });
  const web = [0, 1].map((at) => ids[`module.pool["web"].aws_instance.this[${at}]`]);
  expect(
    instances
      .filter(({ subnetId }) => subnetId === ids['module.net.module.tier["web"].aws_subnet.this'])
      .map(({ id }) => id)
      .sort(),
  ).toEqual(web.toSorted());
  expect(outputs).toEqual({ ids: web, logs: 'none' });
  expect((await world.status()).outputs).toEqual(outputs);
  expect((await world.holdfast.plan(both)).changes).toEqual([]);

  const one = await configuration(world, main('{ web = { index = 1, public = true } }'), NETWORK);
  await world.converge(one);
  expect(idsOf(world.sim.inventory().instances)).toEqual(web.toSorted());
  await world.expectRecovery(one);
});

test('modules that are counted by a lookup are made, and recovered from their tags', async ({ newWorld }) => {
  const world = await newWorld();
  const main = `data "aws_availability_zones" "all" {}\n${call('zone', 'zone', 'for_each = toset(slice(data.aws_availability_zones.all.names, 0, 2))\nzone = each.key')}`;
  const files = {
    'zone/main.tf': `variable "zone" {}
      data "aws_subnet" "default" {
        availability_zone = var.zone
        default_for_az    = true
      }
      ${server('this', 'subnet_id = data.aws_subnet.default.id\nuser_data = file("${path.module}/boot.sh")')}`,
    'zone/boot.sh': '#!/bin/sh\n',
  };
  const stack = await configuration(world, main, files);
  await world.converge(stack);
  expect(
    world.sim
      .inventory()
      .instances.map(({ zone }) => zone)
      .sort(),
  ).toEqual(['us-east-1a', 'us-east-1b']);
  const ids = await idsByAddress(world);

  const anew = await world.loseDatabase();
  expect((await (await anew.holdfast.recover(stack)).result()).outcome).toBe('succeeded');
  expect(await idsByAddress(anew)).toEqual(ids);
  await anew.expectRecovery(stack);
});

test('what such a module has made is found even if all trace of its apply is lost', async ({ newWorld }) => {
  const world = await newWorld();
  const files = { 'spare/main.tf': disk('this') };
  await world.converge(await configuration(world, disk('first')));
  const counted = `data "aws_availability_zones" "all" {}\n${call('b', 'spare', 'for_each = toset([data.aws_availability_zones.all.names[0]])')}`;
  const hidden = world.sim.inject({ action: 'CreateVolume', kind: 'lag' });
  await world.holdfast.apply(await configuration(world, disk('first') + counted, files));
  await hidden.fired;
  await world.worker.stop();
  for (const id of ['resource/module.b["us-east-1a"].aws_ebs_volume.this', 'operation']) {
    const handle = world.temporal.workflow.getHandle(`holdfast/${world.name}/${id}`);
    await handle.terminate();
    const workflowExecution = { workflowId: handle.workflowId, runId: (await handle.describe()).runId };
    await world.temporal.workflowService.deleteWorkflowExecution({ namespace: 'default', workflowExecution });
    await eventually(() => expect(handle.describe()).rejects.toThrow('not found'));
  }
  expect(world.sim.inventory().volumes).toHaveLength(2);

  hidden.release();
  await world.startWorker();
  await eventually(() => expect(world.sim.inventory().volumes).toHaveLength(1));
  await world.expectCleanDestroy();
});

test('a count that waits for a resource is refused, and is taken once that resource exists', async ({ newWorld }) => {
  const world = await newWorld();
  const files = { 'spare/main.tf': disk('this') };
  for (const counted of [
    disk('b', 'count = length(aws_ebs_volume.a.id) > 0 ? 1 : 0'),
    call('b', 'spare', 'for_each = toset([aws_ebs_volume.a.id])'),
  ]) {
    const refusal = await world.holdfast
      .plan(await configuration(world, disk('a') + counted, files))
      .catch((error) => error);
    expect(refusal.message).toMatch(/main\.tf:\d+: .*cannot be determined until apply/);
  }
  expect(world.mutations()).toEqual([]);

  await world.converge(await configuration(world, disk('a')));
  const [{ id }] = world.sim.inventory().volumes;
  const stack = await configuration(
    world,
    disk('a') + call('b', 'spare', 'for_each = toset([aws_ebs_volume.a.id])'),
    files,
  );
  await world.converge(stack);
  expect(Object.keys(await idsByAddress(world)).sort()).toEqual([
    'aws_ebs_volume.a',
    `module.b["${id}"].aws_ebs_volume.this`,
  ]);
  await world.expectRecovery(stack);
});

test('a lookup that waits for a resource is read once during the apply, and afterwards in the plan', async ({
  newWorld,
}) => {
  const world = await newWorld();
  world.sim.inject({ action: 'CreateSubnet', kind: 'flicker', ms: 500 });
  const stack = await configuration(
    world,
    `${network('{ web = { index = 1 } }')}
    data "aws_subnet" "found" {
      cidr_block = "10.4.1.0/24"
      depends_on = [module.net]
    }
    ${server('a', 'subnet_id = data.aws_subnet.found.id')}${server('b', 'subnet_id = data.aws_subnet.found.id')}
    output "zone" { value = data.aws_subnet.found.availability_zone }`,
    NETWORK,
  );
  const plan = await world.holdfast.plan(stack);
  expect(plan.warnings.join()).toContain('data.aws_subnet.found is read during the apply');
  const account = await world.apply(stack, { approval: plan });

  const { subnets, instances } = world.sim.inventory();
  expect(account).toMatchObject({ outcome: 'succeeded', outputs: { zone: subnets[0].zone } });
  expect(instances.map(({ subnetId }) => subnetId)).toEqual([subnets[0].id, subnets[0].id]);
  expect(await world.holdfast.plan(stack)).toMatchObject({ changes: [], warnings: [] });
  await world.expectCleanDestroy();
});

test('a lookup that finds nothing during the apply has it rolled back', async ({ newWorld }) => {
  const world = await newWorld({ profile: { consistencyMs: 1500 } });
  const main = `resource "aws_vpc" "a" { cidr_block = "10.4.0.0/16" }\ndata "aws_subnet" "none" { vpc_id = aws_vpc.a.id }`;
  expect(await world.apply(await configuration(world, main))).toMatchObject({
    outcome: 'failed',
    failure: { code: 'NoMatch' },
  });
  expect(world.callsTo('CreateVpc')).toHaveLength(1);
  expect(world.sim.leftovers()).toEqual([]);
});

test('two modules can each take an input from the other', async ({ newWorld }) => {
  const world = await newWorld();
  const files = {
    'group/main.tf': `variable "peer" {}
      resource "aws_security_group" "this" {}
      resource "aws_security_group_rule" "in" {
        type                     = "ingress"
        protocol                 = "tcp"
        from_port                = 22
        to_port                  = 22
        security_group_id        = aws_security_group.this.id
        source_security_group_id = var.peer
      }
      output "id" { value = aws_security_group.this.id }
      output "rule" { value = aws_security_group_rule.in.id }`,
  };
  const stack = await configuration(
    world,
    call('a', 'group', 'peer = module.b.id') + call('b', 'group', 'peer = module.a.id'),
    files,
  );
  await world.converge(stack);
  expect(world.callsTo('AuthorizeSecurityGroupIngress')).toHaveLength(2);
  await world.expectRecovery(stack);
});

test("holdfast.yaml gives someone else's module a fallback, which reads the root module's values", async ({
  newWorld,
}) => {
  const world = await newWorld();
  world.sim.setCapacity({ instanceType: 't3.micro', room: 0 });
  const settings =
    'resources:\n  module.pool.aws_instance.this:\n    capacity: { fallbacks: [{ instance_type: "${var.other}" }] }\n';
  const main = `variable "other" { default = "m5.large" }\n${call('pool', 'pool', 'count = 2\nsubnet = null')}`;
  const stack = await configuration(world, main, { ...NETWORK, 'holdfast.yaml': settings });
  await world.converge(stack);
  expect(world.sim.inventory().instances.map(({ instanceType }) => instanceType)).toEqual(Array(4).fill('m5.large'));
  expect((await world.holdfast.plan(stack)).changes).toEqual([]);
  await world.expectCleanDestroy();
});

test('a stack file calls a Terraform module, and its own values stay lenient', async ({ newWorld }) => {
  const world = await newWorld();
  const yaml = `name: ${world.name}\nregion: us-east-1\nvariables: { index: "3" }
modules:
  net: { source: ./network, range: 10.4.0.0/16, tiers: { web: { index: "\${var.index}" } } }
resources:
  aws_instance.a:
    count: '\${var.index == 3 ? 1 : 0}'
    ami: ${AMI}
    instance_type: t3.micro
    subnet_id: \${module.net.subnets.web}\n`;
  const stack = loadStackFile(`${folderWith({ ...NETWORK, 'stack.yaml': yaml })}/stack.yaml`);
  await world.converge(stack);
  const { subnets, instances } = world.sim.inventory();
  expect(subnets).toMatchObject([{ cidrBlock: '10.4.3.0/24', id: instances[0].subnetId }]);
  await world.expectRecovery(stack);
});

test('an address that is too long for a tag survives a lost reply and a recovery', async ({ newWorld }) => {
  const world = await newWorld();
  const key = (letter) => `for_each = toset(["${letter.repeat(150)}.1", "${letter.repeat(150)}.2"])`;
  const files = {
    'outer/main.tf': call('inner', '../inner', key('é').replaceAll('é'.repeat(150), 'é'.repeat(90))),
    'inner/main.tf': 'resource "aws_vpc" "this" { cidr_block = "10.4.0.0/16" }',
  };
  const stack = await configuration(world, call('outer', 'outer', key('k')), files);
  world.sim.inject({ action: 'CreateVpc', kind: 'drop-reply' });
  await world.converge(stack);
  expect(world.sim.inventory().vpcs).toHaveLength(4);
  const ids = await idsByAddress(world);

  const anew = await world.loseDatabase();
  await (await anew.holdfast.recover(stack)).result();
  expect(await idsByAddress(anew)).toEqual(ids);
  await anew.expectCleanDestroy();
});

test('the clock and chance are read once, so that an approved plan is what is applied', async ({ newWorld }) => {
  const world = await newWorld();
  const stack = await configuration(
    world,
    `${disk('a', 'count = 2\ntags = { At = timestamp(), Id = uuid() }')}output "at" { value = timestamp() }`,
  );
  const plan = await world.holdfast.plan(stack);
  const { outputs } = await world.apply(stack, { approval: plan });

  const tags = world.sim.inventory().volumes.map(({ tags }) => tags);
  expect(tags.map(({ At }) => At)).toEqual([outputs.at, outputs.at]);
  expect(tags[0].Id).not.toBe(tags[1].Id);
  for (const { Id, At } of tags) expect(JSON.stringify(plan.changes)).toMatch(new RegExp(`${At}.*${Id}`));
  expect((await world.holdfast.plan(stack)).changes).toMatchObject([{ action: 'update' }, { action: 'update' }]);
  await world.expectCleanDestroy();
});

const SUBNETS = (lines = '') => `data "aws_subnets" "all" {\n${lines}\n}\n`;
const STORE = {
  'store/main.tf': `variable "encrypted" { default = false }\n${disk('this', 'encrypted = var.encrypted')}`,
};

test.for([
  [
    'was first read during an apply',
    `data "aws_region" "here" {}\n${SUBNETS('depends_on = [aws_ebs_volume.first]')}${call('one', 'store', 'encrypted = length(data.aws_subnets.all.ids) == 3')}`,
  ],
  [
    'counts its module',
    SUBNETS() +
      call('each', 'store', 'for_each = toset(data.aws_subnets.all.ids)\ndepends_on = [aws_ebs_volume.first]'),
  ],
])('a disk is not lost to a new result of a lookup that %s', async ([, main], { newWorld }) => {
  const world = await newWorld();
  const stack = await configuration(world, disk('first') + main, STORE);
  await world.converge(stack);
  const { Subnets } = await world.ec2.send(new DescribeSubnetsCommand({}));
  await world.ec2.send(new DeleteSubnetCommand({ SubnetId: Subnets[0].SubnetId }));
  expect((await world.apply(stack)).failure?.message).toContain(
    'only because the result of data.aws_subnets.all has changed',
  );
  expect(world.callsTo('DeleteVolume')).toEqual([]);
});

test('a lookup that waits for a replacement finds the new one, and not the one that is about to go', async ({
  newWorld,
}) => {
  const world = await newWorld();
  const inRange = (range) =>
    configuration(
      world,
      `resource "aws_vpc" "a" {\ncidr_block = "${range}"\ntags = { Name = "a" }\n}
      data "aws_vpc" "a" {\ntags = { Name = "a" }\ndepends_on = [aws_vpc.a]\n}
      output "range" { value = data.aws_vpc.a.cidr_block }`,
    );
  await world.converge(await inRange('10.4.0.0/16'));
  expect((await world.converge(await inRange('10.5.0.0/16'))).outputs).toEqual({ range: '10.5.0.0/16' });
  await world.expectCleanDestroy();
});
