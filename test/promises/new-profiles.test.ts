// IAM makes an instance profile at once, and EC2 refuses it for some seconds more.
import { describe, expect } from 'vitest';
import { text, waitUntilReady, z } from '../../src/kinds/index.js';
import { AMI, test } from '../support/world.js';

/** Stands in for IAM's kind. EC2 knows nothing of what it makes until the test says so. */
function profileKind(sim) {
  const profiles = new Map();
  const observe = ({ id, name }) => ({ id, status: 'ready', args: { name }, attributes: { given_name: name } });
  return {
    type: 'aws_iam_instance_profile',
    summary: 'An instance profile.',
    schema: z.object({ name: text() }),
    attributes: { id: 'Its ID.', given_name: 'Its name, which no plan knows.' },
    ifUnanswered: 'find-then-resend',
    create: (calls, { args: { name }, key }) =>
      calls.change(async () => {
        const id = `profile-${name}`;
        sim.setInstanceProfile({ name, state: 'unknown' });
        profiles.set(id, { id, name, key });
        return [{ id }];
      }),
    find: async (_calls, { key }) => [...profiles.values()].filter((profile) => profile.key === key).map(observe),
    read: async (_calls, members) => members.flatMap(({ id }) => profiles.get(id) ?? []).map(observe),
    steps: [waitUntilReady()],
    async remove(calls, { id }) {
      await calls.change(async () => profiles.delete(id));
      return 'gone';
    },
  };
}

async function worldWithProfiles(newWorld, profile = {}) {
  const world = await newWorld({ worker: false, profile });
  const kinds = [profileKind(world.sim)];
  await world.startWorker({ kinds });
  const stackOf = (type, args, name = 'app') =>
    world.stack(
      {
        'aws_vpc.main': { cidr_block: '10.0.0.0/16' },
        'aws_subnet.a': { vpc_id: '${aws_vpc.main.id}', cidr_block: '10.0.1.0/24' },
        ...(name && { 'aws_iam_instance_profile.app': { name } }),
        [`${type}.node`]: { ami: AMI, instance_type: 't3.micro', subnet_id: '${aws_subnet.a.id}', ...args },
      },
      {},
      { kinds },
    );
  return { world, stackOf };
}

const refusals = (world, action) => world.callsTo(action).filter(({ error }) => error === 'InvalidParameterValue');

/** Applies, and lets EC2 learn of the profile, and then of its role, only after it has refused each. */
async function applyThroughLag(world, stack, action, name) {
  const result = (await world.holdfast.apply(stack)).result();
  for (const state of ['no-role', 'ready']) {
    const wanted = refusals(world, action).length + 2;
    await Promise.race([world.sim.until(() => refusals(world, action).length >= wanted), result]);
    world.sim.setInstanceProfile({ name, state });
  }
  expect((await result).outcome).toBe('succeeded');
  expect(refusals(world, action).length).toBeGreaterThanOrEqual(4);
  expect(world.sim.inventory().instances).toMatchObject([{ iamInstanceProfile: name }]);
}

const NAMED = { iam_instance_profile: '${aws_iam_instance_profile.app.name}' };

describe('a profile that another block has just made is waited for', () => {
  const GIVEN = '${aws_iam_instance_profile.app.given_name}';

  test.for([
    ['RunInstances', 'a reference', 'aws_instance', { iam_instance_profile: GIVEN }],
    [
      'RunInstances',
      'the name written out',
      'aws_instance',
      { iam_instance_profile: 'app,v1', depends_on: ['aws_iam_instance_profile.app'] },
    ],
    ['RequestSpotInstances', 'a reference', 'aws_spot_instance_request', { ...NAMED, wait_for_fulfillment: true }],
  ])('by %s, which is given %s', async ([action, , type, args], { newWorld }) => {
    const { world, stackOf } = await worldWithProfiles(newWorld);
    const stack = stackOf(type, args, 'app,v1');

    await applyThroughLag(world, stack, action, 'app,v1');
  });

  test.for([
    ['AssociateIamInstanceProfile', {}],
    ['ReplaceIamInstanceProfileAssociation', { iam_instance_profile: 'old' }],
  ])('by %s', async ([action, before], { newWorld }) => {
    const { world, stackOf } = await worldWithProfiles(newWorld);
    await world.converge(stackOf('aws_instance', before, null));
    const stack = stackOf('aws_instance', NAMED);

    await applyThroughLag(world, stack, action, 'app');

    expect(world.callsTo('RunInstances')).toHaveLength(1);
  });

  test('for no longer than reads can lag', async ({ newWorld }) => {
    const { world, stackOf } = await worldWithProfiles(newWorld, { consistencyMs: 1500 });

    const account = await world.apply(stackOf('aws_instance', NAMED));

    expect(account.outcome).toBe('failed');
    const sent = world.callsTo('RunInstances');
    expect(sent.at(-1).at - sent[0].at).toBeGreaterThanOrEqual(1000);
    expect(world.sim.leftovers()).toEqual([]);
  });
});

describe('a mistyped profile fails at once', () => {
  const MISTYPED = { iam_instance_profile: 'ap' };

  test.for([
    ['RunInstances', 'aws_instance'],
    ['RequestSpotInstances', 'aws_spot_instance_request'],
  ])('in %s, even in a fresh subnet', async ([action, type], { newWorld }) => {
    const { world, stackOf } = await worldWithProfiles(newWorld);
    world.sim.setInstanceProfile({ name: 'ap', state: 'unknown' });

    const account = await world.apply(stackOf(type, MISTYPED));

    expect(account.outcome).toBe('failed');
    expect(JSON.stringify(account)).toContain("no instance profile 'ap'");
    expect(world.callsTo(action)).toHaveLength(1);
    expect(world.sim.leftovers()).toEqual([]);
  });

  test('in an update, which leaves the instance the profile that it had', async ({ newWorld }) => {
    const { world, stackOf } = await worldWithProfiles(newWorld);
    world.sim.setInstanceProfile({ name: 'ap', state: 'unknown' });
    await world.converge(stackOf('aws_instance', { iam_instance_profile: 'old' }));

    const account = await world.apply(stackOf('aws_instance', MISTYPED));

    expect(account.outcome).toBe('failed');
    expect(refusals(world, 'ReplaceIamInstanceProfileAssociation')).toHaveLength(1);
    expect(world.sim.inventory().instances).toMatchObject([{ iamInstanceProfile: 'old' }]);
  });
});
