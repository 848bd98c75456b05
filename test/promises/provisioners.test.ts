// Provisioners run once, in order, and one whose end is unknown is never run again silently. Each secret has "hush" in it.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CreateVolumeCommand, TerminateInstancesCommand } from '@aws-sdk/client-ec2';
import { expect, inject, onTestFinished } from 'vitest';
import { z } from 'zod';
import { Holdfast } from '../../src/index.js';
import { waitUntilReady } from '../../src/kinds/index.js';
import { exposedIn } from '../support/exposure.js';
import { folderWith } from '../support/folders.js';
import { eventsFrom, newKey, spelled } from '../support/operating.js';
import { isRunning } from '../support/processes.js';
import { keyPair, PASSWORD, startHost } from '../support/ssh.js';
import { ENCRYPTED_NAMESPACE } from '../support/temporal.js';
import { configuration, disk, idsByAddress, moved, server } from '../support/terraform.js';
import { eventually, test } from '../support/world.js';

const KEY = newKey('k1');

const provisioner = (type, ...lines) => `provisioner "${type}" {\n${lines.join('\n')}\n}\n`;
const remote = (command, ...lines) => provisioner('remote-exec', `inline = [${JSON.stringify(command)}]`, ...lines);
const local = (command, ...lines) => provisioner('local-exec', `command = ${JSON.stringify(command)}`, ...lines);
const LAST = 'when = destroy';

/** A world with a key, as a connection has secrets, and a host to log in to. */
async function withHost(newWorld, { worker = {}, profile, key } = {}) {
  const world = await newWorld({ worker: false, profile, namespace: ENCRYPTED_NAMESPACE });
  if (worker) await world.startWorker({ keys: [KEY], ...worker });
  const client = await Holdfast.connect({
    address: inject('temporalAddress'),
    namespace: ENCRYPTED_NAMESPACE,
    taskQueue: world.name,
    keys: [KEY],
  });
  onTestFinished(() => client.close());
  const host = await startHost({ key });
  const begin = async (main, files) => client.apply(await configuration(world, main, files));
  const apply = async (main, files) => (await begin(main, files)).result();
  return {
    ...world,
    client,
    host,
    begin,
    apply,
    plan: async (main) => client.plan(await configuration(world, main)),
    converge: async (main, files) => expectOutcome(await apply(main, files), 'succeeded'),
    destroy: async (options) => (await client.destroy(world.name, options)).result(),
    status: () => client.status(world.name),
    spawnWorker: (...flags) => world.spawnWorker({ HOLDFAST_ENCRYPTION_KEYS: spelled(KEY) }, flags),
    /** A resource that is quick to make, with these provisioners. */
    owner: (...lines) => disk('a', host.connection() + lines.join('\n')),
  };
}

function expectOutcome(account, outcome) {
  expect(account.outcome, JSON.stringify(account, null, 1)).toBe(outcome);
  return account;
}

async function kill(worker) {
  worker.kill('SIGKILL');
  return worker.done;
}

test('they run in order, once the host lets them in, and before whatever needs their resource', async ({
  newWorld,
}) => {
  const { host, converge, plan, destroy, sim } = await withHost(newWorld);
  host.refusals = 2;
  const binary = Buffer.from([0, 255, 13, 10, 128]);
  const files = { 'one.sh': 'echo one >> log', 'two.sh': '#!/bin/sh\necho two >> log', 'conf/sub/$(x) y': binary };
  const main =
    disk(
      'a',
      host.connection() +
        provisioner('file', 'content = "${self.id}\\n"', 'destination = "~/it\'s; here"') +
        provisioner('file', 'source = "${path.module}/conf"', 'destination = "."') +
        provisioner('file', 'source = "conf/"', 'destination = "flat"') +
        remote('sleep 0.5; cat it*here >> log') +
        remote('echo failing >> log; exit 3', 'on_failure = continue') +
        provisioner('remote-exec', 'scripts = ["one.sh", "two.sh"]'),
    ) + disk('b', `depends_on = [aws_ebs_volume.a]\n${host.connection()}${remote('echo b >> log')}`);
  await converge(main, files);

  expect(host.lines()).toEqual([sim.inventory().volumes[0].id, 'failing', 'one', 'two', 'b']);
  expect(readdirSync(host.home).sort()).toEqual(['conf', 'flat', "it's; here", 'log']);
  for (const folder of ['conf', 'flat']) expect(readFileSync(join(host.home, folder, 'sub/$(x) y'))).toEqual(binary);
  const again = await converge(main, { ...files, 'one.sh': 'echo edited >> log' });
  expect(again.updates).toEqual([]);
  expect((await plan(disk('a') + disk('b'))).warnings).toEqual([]);
  expectOutcome(await destroy(), 'succeeded');
  expect(host.lines()).toHaveLength(5);
});

test('a failure runs nothing more, shows the last output, and is rolled back with no destroy-time one', async ({
  newWorld,
}) => {
  const { host, owner, apply, sim } = await withHost(newWorld);
  const fails = remote('echo b >> log; echo no space >&2; exit 7') + remote('echo never >> log');
  const account = await apply(
    owner(remote('echo a >> log'), remote('echo last >> log', LAST)) +
      disk('b', `depends_on = [aws_ebs_volume.a]\n${host.connection()}${remote('true')}${fails}`),
  );
  expect(expectOutcome(account, 'failed').failure.message).toMatch(/provisioner 2 .* status 7.*\nno space/);
  expect(host.lines()).toEqual(['a', 'b']);
  expect(sim.leftovers()).toEqual([]);
});

test('an edit, a move and their removal run nothing, and a deletion runs the latest', async ({ newWorld }) => {
  const { host, converge, destroy, sim } = await withHost(newWorld);
  const both = (word) =>
    host.connection() + remote(`echo ${word} >> log`) + remote(`echo ${word} \${self.id} >> log`, LAST);
  await converge(disk('a', both('old')) + disk('b', `depends_on = [aws_ebs_volume.a]\n${both('b')}`));
  await converge(disk('c', both('new')) + disk('b') + moved('aws_ebs_volume.a', 'aws_ebs_volume.c'));
  expect(host.lines()).toEqual(['old', 'b']);
  const [{ id }] = sim.inventory().volumes;
  expectOutcome(await destroy(), 'succeeded');
  expect(host.lines()).toEqual(['old', 'b', `new ${id}`]);
});

test('those of a protected resource stay with it', async ({ newWorld }) => {
  const { host, owner, converge, destroy } = await withHost(newWorld);
  await converge(owner('lifecycle { prevent_destroy = true }', remote('echo last >> log', LAST)));
  expectOutcome(await destroy({ keepProtected: true }), 'succeeded');
  expect(host.lines()).toEqual([]);
});

test('a rollout runs destroy-time ones while their instance is there, and none for one that has gone', async ({
  newWorld,
}) => {
  const world = await withHost(newWorld);
  const { host, sim } = world;
  const fleet = (zone) =>
    server(
      'a',
      `count = 2\navailability_zone = "us-east-1${zone}"\n${host.connection()}` +
        remote('echo ${self.id} >> made') +
        remote('echo ${self.id} >> last', LAST),
    );
  await world.converge(fleet('a'));
  const old = host.lines('made').sort();
  const { 'aws_instance.a[0]': first } = await idsByAddress(world);
  const hang = sim.inject({ action: 'TerminateInstances', kind: 'hang' });
  const operation = await world.begin(fleet('b'));
  await hang.fired;
  expect(host.lines('last')).toEqual([first]);
  sim.clearFaults();
  expectOutcome(await operation.result(), 'succeeded');
  expect([host.lines('made').length, host.lines('last').sort()]).toEqual([4, old]);

  const lose = async () => {
    const ids = await idsByAddress(world);
    await world.ec2.send(new TerminateInstancesCommand({ InstanceIds: [ids['aws_instance.a[0]']] }));
    return ids['aws_instance.a[1]'];
  };
  await lose();
  await world.converge(fleet('b'));
  expect([host.lines('made').length, host.lines('last').length]).toEqual([5, 2]);
  const survivor = await lose();
  expectOutcome(await world.destroy(), 'succeeded');
  expect(host.lines('last').slice(2)).toEqual([survivor]);
});

test('a destroy-time one that fails keeps its resource, and only a person has it run again', async ({ newWorld }) => {
  const { host, owner, converge, destroy, sim } = await withHost(newWorld);
  await converge(owner(remote('echo last >> log; test $(wc -l < log) = 2', LAST)));
  expect(JSON.stringify(expectOutcome(await destroy(), 'needs-attention'))).toContain('exited with status 1');
  // This is what a ttl does, again and again.
  await destroy({ keepProtected: true });
  expect([host.lines(), sim.inventory().volumes.length]).toEqual([['last'], 1]);
  expectOutcome(await destroy(), 'succeeded');
  expect(sim.leftovers()).toEqual([]);
});

test('a connection that is lost while a command runs asks for attention, unless a failure is to be ignored', async ({
  newWorld,
}) => {
  const { host, owner, begin } = await withHost(newWorld);
  const operation = await begin(
    owner(remote('echo 1 >> log; sleep 60', 'on_failure = continue'), remote('echo 2 >> log; sleep 60')),
  );
  for (const lines of [['1'], ['1', '2']]) {
    await eventually(() => expect(host.lines()).toEqual(lines));
    host.hangUp();
  }
  expect(expectOutcome(await operation.result(), 'needs-attention').failure.message).toContain('end of provisioner 2');
  expect(host.lines()).toEqual(['1', '2']);
});

test('kill -9 of the worker repeats no command, leaves no local process, and asks for attention', async ({
  newWorld,
}) => {
  const world = await withHost(newWorld, { worker: false, profile: { heartbeatMs: 2000 } });
  const { host, owner } = world;
  const first = await world.spawnWorker('--allow-local-exec');
  // One apply is in a command of each sort, and another stack's destroy in a third.
  const leaving = { ...world, name: `${world.name}-2` };
  const waitsOnce = (file) => `echo ran >> ${file}; test $(wc -l < ${file}) -gt 1 || sleep 60`;
  await (await world.client.apply(await configuration(leaving, owner(remote(waitsOnce('last'), LAST))))).result();
  const operations = [
    await world.begin(
      owner(remote(waitsOnce('log'))) + disk('b', local(`sleep 60 & echo $! >> ${host.home}/pid; wait`)),
    ),
    await world.client.destroy(leaving.name),
  ];
  const counts = () => ['log', 'pid', 'last'].map((file) => host.lines(file).length);
  await eventually(() => expect(counts()).toEqual([1, 1, 1]));
  await kill(first);
  await world.startWorker({ keys: [KEY], allowLocalExec: true });

  const accounts = await Promise.all(operations.map((operation) => operation.result()));
  expect(counts()).toEqual([1, 1, 1]);
  for (const account of accounts) expectOutcome(account, 'needs-attention');
  expect(isRunning(host.lines('pid')[0])).toBe(false);
});

test('an import runs none, an export leaves them out, and a deletion runs its own', async ({ newWorld }) => {
  const world = await withHost(newWorld);
  const { host, client, name } = world;
  const { VolumeId: id } = await world.ec2.send(new CreateVolumeCommand({ AvailabilityZone: 'us-east-1a', Size: 1 }));
  const main = world.owner(
    provisioner('file', 'source = "main.tf"', 'destination = "copy"'),
    remote('echo made >> log'),
    remote('echo ${self.id} >> log', LAST),
  );
  const importing = await client.import(await configuration(world, main), { 'aws_ebs_volume.a': id });
  expectOutcome(await importing.result(), 'succeeded');
  expect((await world.plan(main)).changes).toEqual([]);
  expect((await client.export(name)).imports).toEqual([{ address: 'aws_ebs_volume.a', id }]);
  expectOutcome(await world.destroy(), 'succeeded');
  expect(host.lines()).toEqual([id]);
});

test('they serve a resource of any kind, and run again when that is replaced', async ({ newWorld }) => {
  const kinds = [
    {
      type: 'test_marker',
      summary: 'Exists only in the record.',
      schema: z.object({ word: z.string() }),
      attributes: { id: 'Its word.' },
      ifUnanswered: 'redo',
      create: async (_, { args }) => [{ id: args.word }],
      find: async () => [],
      read: async (_, members) => members.map(({ id }) => ({ id, status: 'ready', args: {}, attributes: {} })),
      steps: [waitUntilReady()],
      remove: async () => 'gone',
    },
  ];
  const world = await withHost(newWorld, { worker: { kinds, allowLocalExec: true } });
  const say = (text, ...lines) => local(`echo ${text} \${self.word} >> ${world.host.home}/log`, ...lines);
  for (const word of ['one', 'two']) {
    const main = `resource "test_marker" "a" {\nword = "${word}"\n${say('hello')}${say('bye', LAST)}}`;
    const operation = await world.client.apply(await configuration(world, main, {}, { kinds }));
    expectOutcome(await operation.result(), 'succeeded');
  }
  expect(world.host.lines()).toEqual(['hello one', 'hello two', 'bye one']);
});

test('a cancel while it waits for the host is clean', async ({ newWorld }) => {
  const { host, owner, begin, sim } = await withHost(newWorld, { profile: { heartbeatMs: 2000 } });
  host.refusals = 1000;
  const operation = await begin(owner(remote('echo a >> log')));
  await eventually(() => expect(host.refusals).toBeLessThan(999));
  await operation.cancel();
  expectOutcome(await operation.result(), 'cancelled');
  expect(sim.leftovers()).toEqual([]);
});

test('a bastion leads to the host, whose key is checked', async ({ newWorld }) => {
  const key = keyPair();
  const { host, apply, converge } = await withHost(newWorld, { key });
  const bastion = await startHost({ leadsTo: host.port });
  const main = (hostKey) =>
    disk(
      'a',
      host.connection(
        `user = "ubuntu"\nprivate_key = file("id")\nhost_key = "${hostKey}"\ntimeout = "1s"\n` +
          `bastion_host = "127.0.0.1"\nbastion_port = ${bastion.port}\nbastion_password = "${PASSWORD}"`,
      ) + remote('echo a >> log'),
    );
  const refused = await apply(main(bastion.hostKey), { id: key.pem });
  expect(expectOutcome(refused, 'failed').failure.message).toMatch(/could not log in to ubuntu@127.*verification/);
  await converge(main(host.hostKey), { id: key.pem });
  expect([host.lines(), host.users, bastion.lines()]).toEqual([['a'], ['ubuntu'], []]);
  expect(bastion.forwards).toBeGreaterThan(1);
});

test('what could not run is refused before anything is made', async ({ newWorld }) => {
  const { host, apply, mutations } = await withHost(newWorld);
  const locally = await apply(disk('a', local('echo ${self.id}', 'on_failure = continue')));
  expect(locally.failure.message).toContain('--allow-local-exec');
  const agent = await apply(disk('a', host.connection('agent = true') + remote('true')));
  expect(agent.failure.message).toContain('needs a password or a private_key');
  expect(mutations()).toEqual([]);
});

test('local-exec has a bare environment and a scratch folder, and leaves neither that nor a process', async ({
  newWorld,
}) => {
  const { converge, sim } = await withHost(newWorld, { worker: { allowLocalExec: true } });
  const out = folderWith({});
  await converge(
    disk(
      'a',
      local(
        `env > ${out}/env; pwd > ${out}/pwd; echo kept > note; sleep 60 & echo $! > ${out}/pid`,
        'environment = { ID = self.id }',
      ) + local(`cp ../note ${out}`, 'working_dir = "sub"', 'interpreter = ["/bin/sh", "-ec"]'),
    ),
  );
  const read = (file) => readFileSync(join(out, file), 'utf8').trim();
  const variables = read('env').split('\n');
  expect(variables.filter((line) => !/^(PATH|PWD|OLDPWD|SHLVL|_)=/.test(line))).toEqual([
    `ID=${sim.inventory().volumes[0].id}`,
  ]);
  expect([read('note'), existsSync(read('pwd')), isRunning(read('pid'))]).toEqual(['kept', false, false]);
});

test('no secret is in a history, a log, a plan or a failure', async ({ newWorld }) => {
  const world = await withHost(newWorld, { worker: false });
  const { host, owner } = world;
  const worker = await world.spawnWorker('--log-level', 'debug');
  const halves = `printf '%s%s\\n' hu ${PASSWORD.slice(2)}`;
  const main = `variable "token" {\ndefault = "hush-token"\nsensitive = true\n}\n${owner(
    remote('echo ${var.token} | tee log'),
    remote(`${halves}; echo visible; exit 1`),
  )}`;
  const shown = [await world.plan(main), expectOutcome(await world.apply(main), 'failed')];
  expect(shown[1].failure.message).toContain('(sensitive)\nvisible');
  expect(host.lines()).toEqual(['hush-token']);
  const events = await eventsFrom(world, `holdfast/${world.name}`);
  const { stderr } = await kill(worker);
  expect(stderr).toContain('visible');
  expect(exposedIn([events, shown, stderr]).filter((text) => text.includes('hush'))).toEqual([]);
});
