// A configuration as teams write one, of native and hosted blocks in modules, on moto.
import { fileURLToPath } from 'node:url';
import { expect } from 'vitest';
import { everyRun, exposedIn } from '../support/exposure.js';
import { test } from '../support/world.js';
import { onMoto, succeeded } from './hosted.js';
import { watchAccount } from './moto.js';

const SERVICE = fileURLToPath(new URL('roots/service', import.meta.url));

const hostedWorld = onMoto();

async function inMoto(world) {
  const [roles, policies, profiles, buckets, balancers, groups, zones] = await world.ask(
    ['iam', 'list_roles'],
    ['iam', 'list_policies', { Scope: 'Local' }],
    ['iam', 'list_instance_profiles'],
    ['s3', 'list_buckets'],
    ['elbv2', 'describe_load_balancers'],
    ['elbv2', 'describe_target_groups'],
    ['route53', 'list_hosted_zones'],
  );
  return {
    roles: roles.Roles.map(({ RoleName }) => RoleName),
    policies: policies.Policies.map(({ AttachmentCount }) => AttachmentCount),
    profiles: profiles.InstanceProfiles.map(({ Roles }) => Roles[0]?.RoleName),
    buckets: buckets.Buckets.map(({ Name }) => Name),
    balancers: balancers.LoadBalancers.map(({ LoadBalancerName }) => LoadBalancerName),
    groups: groups.TargetGroups.map(({ HealthCheckPath }) => HealthCheckPath),
    zones: zones.HostedZones.map(({ Name }) => Name),
  };
}

test('a service of 200 instances applies, plans clean, changes and destroys', async ({ newWorld }) => {
  const world = await hostedWorld(newWorld, { flags: ['--log-level', 'debug'] });
  const madeSoFar = await watchAccount(world.moto.ec2);

  const { outputs } = await world.settle(await world.load(SERVICE));
  const first = await inMoto(world);
  expect(first).toEqual({
    roles: [expect.stringMatching(/^service-\w{26}$/)],
    policies: [1],
    profiles: first.roles,
    buckets: [outputs.bucket],
    balancers: ['service'],
    groups: ['/'],
    zones: ['service.example.'],
  });
  const { Instances } = await madeSoFar();
  expect(Instances).toHaveLength(200);

  const variables = { health_path: '/ready', generation: 2, size: 190 };
  const changed = await world.settle(await world.load(SERVICE, { variables }));
  expect(changed.outputs.bucket).not.toBe(outputs.bucket);
  expect(await inMoto(world)).toEqual({ ...first, buckets: [changed.outputs.bucket], groups: ['/ready'] });
  expect((await madeSoFar()).Instances).toHaveLength(190);

  const shown = await world.cli(['status', world.name, '--json']).done;
  const { stdout: privateKey } = await world.cli(['output', world.name, 'private_key', '--raw']).done;
  succeeded(await world.destroy());
  expect(Object.values(await inMoto(world)).flat()).toEqual([]);
  // moto's DeleteKeyPair passes over an ID, and answers that it is done.
  expect(Object.keys(await madeSoFar())).toEqual(['KeyPairs']);

  const runs = await everyRun(world.temporal);
  world.worker.kill('SIGKILL');
  const texts = [...runs.flatMap((run) => run.texts), ...exposedIn([await world.worker.done, shown, changed])];
  const secret = privateKey.split('\n')[3];
  expect(privateKey).toContain('PRIVATE KEY');
  expect(texts.filter((text) => text.includes(secret) || text.includes('PRIVATE KEY'))).toEqual([]);
});
