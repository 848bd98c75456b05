// A sensitive value is never stored or shown in clear. Each secret here has "hush" in it, or is in 198.51.100.0/24.
import {
  CreateSecurityGroupCommand,
  CreateSubnetCommand,
  CreateTagsCommand,
  ModifyVolumeCommand,
} from '@aws-sdk/client-ec2';
import { expect, onTestFinished, vi } from 'vitest';
import { Holdfast, loadStack } from '../../src/index.js';
import { everyRun, exposedIn } from '../support/exposure.js';
import { folderWith } from '../support/folders.js';
import { LISTENING, newKey, spelled, startEntry } from '../support/operating.js';
import { nodes, VPC } from '../support/stacks.js';
import { AMI, test } from '../support/world.js';

const SECRET = /hush|198\.51\.100\.|c5\.4xlarge/i;
const MASK = '(sensitive)';

function leaksIn(texts) {
  const around = new RegExp(`.{0,100}(${SECRET.source}).{0,40}`, 'gi');
  return [...new Set(texts.filter((text) => SECRET.test(text)).flatMap((text) => text.match(around)))];
}

/** A Temporal of its own, a worker in a process that logs all it can, and a client and a CLI with the same key. */
async function watched(newWorld, former) {
  const world = await newWorld({ server: {}, worker: false, former });
  const key = newKey('k1');
  const env = { HOLDFAST_ENCRYPTION_KEYS: spelled(key) };
  const worker = await world.spawnWorker({ ...env, ...LISTENING }, ['--log-level', 'debug']);
  const { address } = world.temporal.connection.options;
  const client = await Holdfast.connect({ address, taskQueue: world.name, keys: [key] });
  onTestFinished(() => client.close());
  const shown = [];
  const noted = (value) => {
    shown.push(value);
    return value;
  };
  return {
    ...world,
    client,
    env,
    plan: async (stack) => noted(await client.plan(stack).catch((error) => ({ ...error, message: error.message }))),
    apply: async (stack) => noted(await (await client.apply(stack)).result()),
    /** Resolves with all that it printed. */
    async run(code, ...args) {
      const result = noted(await world.cli(args, env).done);
      expect(result.code, result.stdout + result.stderr).toBe(code);
      return result.stdout + result.stderr;
    },
    /** Ends the worker, to have its whole log. */
    async expectNoLeak() {
      const runs = await everyRun(world.temporal);
      const metrics = await (await fetch((await startEntry(worker)).metrics)).text();
      worker.kill('SIGKILL');
      const { stdout, stderr } = await worker.done;
      expect(runs.map(({ type }) => type)).toContain('holdfastOperation');
      expect(metrics).toContain('holdfast_ec2_calls');
      expect(stderr).toContain('"level":"DEBUG"');
      expect({
        histories: leaksIn(runs.flatMap(({ texts }) => texts)),
        logs: leaksIn(exposedIn([stdout, stderr])),
        metrics: leaksIn([metrics]),
        shown: leaksIn(exposedIn(shown)),
      }).toEqual({ histories: [], logs: [], metrics: [], shown: [] });
    },
  };
}

const CONFIGURATION = {
  'main.tf': `
variable "owner" { sensitive = true }
variable "office" { sensitive = true }
variable "boot" {
  sensitive = true
  default   = "hush-default"
}
variable "pass" {
  ephemeral = true
  validation {
    condition     = length(var.pass) > 8
    error_message = "\${var.pass} is too short"
  }
}
provider "aws" {
  region = "us-east-1"
  default_tags { tags = { Team = sensitive("hush-team") } }
}
resource "aws_vpc" "main" {
  cidr_block = "10.0.0.0/16"
  tags       = { Name = "plain-name", Owner = var.owner }
}
module "access" {
  source = "./access"
  vpc_id = aws_vpc.main.id
  label  = "\${var.boot}-group"
  office = var.office
}
resource "aws_instance" "node" {
  ami           = "${AMI}"
  instance_type = sensitive("c5.4xlarge")
  user_data     = "echo \${var.boot}"
  tags          = { (var.owner) = "a secret key" }
}
data "aws_security_group" "found" {
  vpc_id = aws_vpc.main.id
  name   = module.access.name
  depends_on = [module.access]
}
output "owner" {
  value     = aws_vpc.main.tags.Owner
  sensitive = true
}
output "found" {
  value     = data.aws_security_group.found.name
  sensitive = true
}
output "vpc" { value = aws_vpc.main.id }
`,
  'access/main.tf': `
variable "vpc_id" {}
variable "label" {}
variable "office" {}
resource "aws_security_group" "this" {
  vpc_id      = var.vpc_id
  name        = var.label
  description = "for \${var.label}"
}
resource "aws_security_group_rule" "ssh" {
  security_group_id = aws_security_group.this.id
  type              = "ingress"
  protocol          = "tcp"
  from_port         = 22
  to_port           = 22
  cidr_blocks       = [var.office]
}
output "name" { value = aws_security_group.this.name }
`,
  'terraform.tfvars': 'owner = "hush-owner"\noffice = "198.51.100.7/32"\npass = "hush-ephemeral"\n',
};

test('the secrets of a Terraform folder reach EC2, and show nowhere from its plan to its destroy', {
  timeout: 300_000,
}, async ({ newWorld }) => {
  const world = await watched(newWorld);
  const { name, run, sim } = world;
  const stack = [folderWith(CONFIGURATION), '--name', name];
  const changed = [...stack, '--var', 'owner=hush-changed', '--var', 'office=198.51.100.9/32'];

  const [plan] = await Promise.all([run(0, 'plan', ...stack), run(2, 'plan', ...stack, '--var', 'pass=hush')]);
  expect(plan).toContain(MASK);
  expect(plan).toContain('plain-name');
  await run(0, 'apply', ...stack, '--yes');
  const sent = exposedIn(sim.calls.map(({ params }) => params)).join();
  for (const secret of ['hush-owner', 'hush-team', 'echo hush-default', 'for hush-default-group', '198.51.100.7/32'])
    expect(sent).toContain(secret);

  const [{ id }] = sim.inventory().vpcs;
  await world.ec2.send(new CreateTagsCommand({ Resources: [id], Tags: [{ Key: 'Owner', Value: 'hush-drift' }] }));
  const [text, json] = await Promise.all([run(0, 'plan', ...changed), run(0, 'plan', ...changed, '--json')]);
  expect(text).toContain('(sensitive, changed)');
  expect(JSON.parse(json).drift).toHaveLength(1);
  await run(0, 'apply', ...changed, '--yes', '--json');

  const reads = [['status', name], ['output', name], ['list'], ['audit', '--region', 'us-east-1'], ['export', name]];
  for (const args of reads) await Promise.all([run(0, ...args), run(0, ...args, '--json')]);
  expect(await run(2, 'output', name, 'owner')).toContain('--raw');
  expect((await world.cli(['output', '--raw', name, 'owner'], world.env).done).stdout).toBe('hush-changed\n');
  await world.expectNoLeak();

  const second = await watched(newWorld, world);
  await second.run(0, 'recover', ...changed, '--yes');
  const { imports } = await second.client.export(name);
  expect(imports).toHaveLength(4);
  const { inventory } = await second.client.status(name);
  await second.run(0, 'release', name, '--yes', '--json');
  await second.run(0, 'import', ...changed, ...inventory.map(({ address, id }) => `${address}=${id}`), '--yes');
  await second.run(0, 'status', name, '--json');
  await second.run(0, 'destroy', name, '--yes');
  expect(sim.leftovers()).toEqual([]);
  await second.expectNoLeak();
});

const marked = (text) => `\${sensitive(${JSON.stringify(text)})}`;
const quoting = (action, value, code = 'InvalidParameterValue') => ({
  kind: 'refuse',
  action,
  code,
  message: `Value (${value}) is refused`,
  times: 'always',
});
const QUOTED = `Value (${MASK}) is refused`;

test('a failure that quotes a secret is told without it, at a create, a step, an undo and a deletion', async ({
  newWorld,
}) => {
  const world = await watched(newWorld);
  const { sim, name } = world;
  const vpc = (owner) => ({ 'aws_vpc.main': { cidr_block: '10.0.0.0/16', tags: { Owner: marked(owner) } } });
  const group = {
    'aws_security_group.web': {
      vpc_id: '${aws_vpc.main.id}',
      name_prefix: marked('hush-prefix'),
      ingress: [{ protocol: 'tcp', from_port: 22, to_port: 22, cidr_blocks: [marked('198.51.100.7/32')] }],
    },
  };
  const tag = { 'aws_ec2_tag.cost': { resource_id: '${aws_vpc.main.id}', key: 'Cost', value: marked('hush-cost') } };
  const script = 'echo hush-script';
  const node = nodes({ user_data: marked(script), tags: { Owner: marked('hush-node') } });
  const failure = async (resources, ...faults) => {
    for (const fault of faults) sim.inject(fault);
    const account = await world.apply(world.stack(resources));
    sim.clearFaults();
    expect(account.outcome).not.toBe('succeeded');
    return account;
  };
  const first = vpc('hush-first');
  const expectQuoted = async (...args) => expect((await failure(...args)).failure.message).toContain(QUOTED);

  await expectQuoted(first, quoting('CreateVpc', 'hush-first'));
  await expectQuoted(node, quoting('RunInstances', btoa(script)));
  await expectQuoted(node, {
    kind: 'die-pending',
    code: 'Client.InternalError',
    message: 'Value (hush-node) is refused',
    times: 'always',
  });
  await expectQuoted({ ...first, ...group }, quoting('AuthorizeSecurityGroupIngress', '198.51.100.7/32'));

  const whole = { ...first, ...group, ...tag };
  const outputs = { group: '${aws_security_group.web.name}', cost: '${aws_ec2_tag.cost.value}' };
  const stack = world.stack(whole, { outputs });
  expect(await world.apply(stack)).toMatchObject({ outcome: 'succeeded', outputs: { group: MASK, cost: MASK } });
  const updated = { ...whole, ...vpc('hush-second') };
  await expectQuoted(updated, quoting('CreateTags', 'hush-second'));
  const doomed = { 'aws_subnet.doomed': { vpc_id: '${aws_vpc.main.id}', cidr_block: '10.0.1.0/24' } };
  const notUndone = await failure({ ...updated, ...doomed }, quoting('CreateSubnet', 'plain'), {
    ...quoting('CreateTags', 'hush-first'),
    where: { 'Tag.1.Value': 'hush-first' },
  });
  expect(notUndone.attention.join()).toContain(QUOTED);

  sim.inject(quoting('DescribeVpcs', 'hush-second'));
  expect((await world.plan(stack)).message).toContain(QUOTED);
  sim.clearFaults();
  sim.inject(quoting('DeleteSecurityGroup', 'hush-prefix'));
  expect(await world.run(3, 'destroy', name, '--yes')).toContain(QUOTED);
  await Promise.all([
    world.run(0, 'status', name),
    world.run(0, 'status', name, '--json'),
    world.run(0, 'export', name),
  ]);
  sim.clearFaults();
  await world.run(0, 'destroy', name, '--yes', '--json');
  expect(sim.leftovers()).toEqual([]);
  await world.expectNoLeak();
});

test('a plan that is refused does not quote a secret', async ({ newWorld }) => {
  const world = await watched(newWorld);
  const refusalOf = async (resources, rest) => (await world.plan(world.stack(resources, rest))).message;
  const disk = nodes({ root_block_device: { volume_size: '${sensitive(20)}' } });
  const range = (cidr) => ({ vpc_id: '${aws_vpc.main.id}', cidr_block: marked(cidr), availability_zone: 'us-east-1a' });
  const held = {
    ...disk,
    'aws_vpc.main': { cidr_block: marked('198.51.100.0/24') },
    'aws_subnet.a': range('198.51.100.0/25'),
  };
  expect((await world.apply(world.stack(held))).outcome).toBe('succeeded');

  // The subnet has to go first, so the plan checks that what follows can be made.
  await world.ec2.send(new CreateSecurityGroupCommand({ GroupName: 'hush-taken', Description: 'a rival' }));
  const late = { name: marked('hush-taken'), depends_on: ['aws_subnet.a'] };
  expect(
    await refusalOf({ ...held, 'aws_subnet.a': range('198.51.100.0/26'), 'aws_security_group.late': late }),
  ).toMatch(/WouldFail/);
  const [{ id: VpcId }] = world.sim.inventory().vpcs;
  await world.ec2.send(new CreateSubnetCommand({ VpcId, CidrBlock: '198.51.100.128/25' }));
  const colliding = { ...range('198.51.100.128/25'), depends_on: ['aws_subnet.a'] };
  expect(await refusalOf({ ...held, 'aws_subnet.a': range('198.51.100.0/26'), 'aws_subnet.b': colliding })).toMatch(
    /WouldFail/,
  );

  world.sim.inject(quoting('DescribeSubnets', 'hush-filter'));
  const data = { 'aws_subnets.some': { filter: [{ name: 'tag:Owner', values: [marked('hush-filter')] }] } };
  expect(await refusalOf(held, { data })).toContain(QUOTED);
  world.sim.clearFaults();

  const { id } = world.sim.inventory().volumes[0];
  await world.ec2.send(new ModifyVolumeCommand({ VolumeId: id, Size: 77 }));
  expect(await refusalOf(held)).toContain(`was changed to "${MASK}" outside`);
  await world.expectNoLeak();
});

test.for([
  ['aws_key_pair.a', 'key_name', { key_name: marked('hush-key'), public_key: 'ssh-ed25519 AAAA' }],
  ['aws_placement_group.a', 'name', { name: marked('hush-group'), strategy: 'spread' }],
  ['aws_ec2_tag.a', 'key', { resource_id: 'vpc-1', key: marked('hush-key'), value: 'plain' }],
  [
    'aws_route.a',
    'destination_cidr_block',
    { route_table_id: 'rtb-1', gateway_id: 'igw-1', destination_cidr_block: marked('198.51.100.0/24') },
  ],
])('%s refuses a sensitive %s, which its ID would show', ([address, argument, args]) => {
  const load = () => loadStack({ name: 'lab', region: 'us-east-1', resources: { [address]: args } });
  expect(load).toThrow(`${address}.${argument}: cannot be sensitive, as it is part of the resource's ID`);
  expect(load).not.toThrow(SECRET);
});

test('with no key, a client sends nothing of a stack that holds a secret, and a worker refuses it', async ({
  newWorld,
}) => {
  const world = await newWorld({ server: {} });
  const { holdfast, name } = world;
  const resources = { 'aws_vpc.main': { cidr_block: '10.0.0.0/16', tags: { Owner: marked('hush-owner') } } };
  const stack = world.stack(resources);

  const { workflowService } = world.temporal;
  const starts = ['startWorkflowExecution', 'executeMultiOperation'].map((call) => vi.spyOn(workflowService, call));
  const sends = [
    () => holdfast.plan(stack),
    () => holdfast.apply(stack),
    () => holdfast.recover(stack),
    () => holdfast.import(stack, {}),
  ];
  for (const send of sends) await expect(send()).rejects.toThrow(/this client has no key/);
  const { code, stderr } = await world.cli(['apply', folderWith(CONFIGURATION), '--name', name, '--yes']).done;
  expect([code, stderr]).toEqual([2, expect.stringMatching(/this client has no key.*holdfast keygen/s)]);
  for (const start of starts) expect(start).not.toHaveBeenCalled();
  expect(await everyRun(world.temporal)).toEqual([]);

  // As a client in another language would send it.
  const unchecked = { name, submission: stack.submission };
  for (const send of [() => holdfast.plan(unchecked), () => holdfast.apply(unchecked)])
    await expect(send()).rejects.toMatchObject({
      type: 'NoEncryptionKey',
      message: expect.stringContaining('this worker has no key'),
    });
  expect(world.sim.calls).toEqual([]);
  expect(starts[0]).toHaveBeenCalled();

  await world.converge(world.stack(VPC));
  await world.expectCleanDestroy();
});
