import { describe, expect, it } from 'vitest';
import { faultSchema, simulatorOptionsSchema } from '../../src/simulator/index.js';
import { filter, outcome, present, simulate } from './harness.js';

const action = 'CreateVpc';

describe('aiming a fault', () => {
  it('hits consecutive matching calls from the n-th, counting refused ones', async () => {
    const { sim, createVpc } = await simulate();
    const fault = sim.inject({ kind: 'refuse', action, code: 'Unavailable', nth: 2, times: 2 });
    const outcomes = [];
    for (const cidr of ['bad', undefined, undefined, undefined]) outcomes.push(await outcome(createVpc(cidr)));
    expect(outcomes).toEqual(['InvalidParameterValue', 'Unavailable', 'Unavailable', 'ok']);
    expect(fault.count).toBe(2);
    expect(await fault.fired).toMatchObject({ seq: 2, applied: false, error: 'Unavailable', fault: 'refuse' });
  });

  it('looks at parameters, and stops when removed', async () => {
    const { sim, createVpc } = await simulate();
    const where = { CidrBlock: '10.1.0.0/16' };
    const fault = sim.inject({ kind: 'refuse', action: '*', code: 'Blocked', times: 'always', where });
    expect(await outcome(createVpc())).toBe('ok');
    expect(await outcome(createVpc(where.CidrBlock))).toBe('Blocked');
    fault.remove();
    expect(await outcome(createVpc(where.CidrBlock))).toBe('ok');
  });

  it('draws the same chances from the same seed', async () => {
    const draw = async (seed: number) => {
      const faults = [{ kind: 'refuse', action: '*', code: 'Blocked', probability: 0.5 } as const];
      const { sim, ec2 } = await simulate({ seed, faults });
      for (let call = 0; call < 12; call++) await outcome(ec2.describeVpcs({}));
      return sim.calls.map(({ applied }) => applied);
    };
    expect(await draw(7)).toEqual(await draw(7));
    expect(await draw(7)).not.toEqual(await draw(8));
  });

  it.each([
    { kind: 'hang', action: 'CreateVPC' },
    { kind: 'hang', action, seconds: 1 },
    { kind: 'hang', action, nth: 1, probability: 0.5 },
    { kind: 'die-pending', action },
  ])('refuses %j', (fault) => {
    expect(faultSchema.safeParse(fault).success).toBe(false);
    expect(simulatorOptionsSchema.safeParse({ faults: [fault] }).success).toBe(false);
  });
});

describe('faults of the link', () => {
  it.each([
    ['drop-reply', 'no answer'],
    ['fail-after', 'InternalError'],
  ] as const)('%s applies the call, and the client gets %s', async (kind, heard) => {
    const { sim, createVpc } = await simulate({ faults: [{ kind, action }] });
    expect(await outcome(createVpc())).toBe(heard);
    expect(sim.inventory().vpcs).toHaveLength(1);
  });

  it.each([
    ['hang', 1, 'ok'],
    ['stall', 0, 'ok'],
    ['apply-late', 0, 'no answer'],
  ] as const)('%s has made %i before its release, and one after', async (kind, madeWhileHeld, heard) => {
    const { sim, createVpc } = await simulate();
    const fault = sim.inject({ kind, action });
    const call = outcome(createVpc());
    await fault.fired;
    expect(sim.inventory().vpcs).toHaveLength(madeWhileHeld);
    fault.release();
    expect(sim.inventory().vpcs).toHaveLength(1);
    expect(await call).toBe(heard);
  });

  it('lets go by itself after ms', async () => {
    const { sim, createVpc } = await simulate({ faults: [{ kind: 'apply-late', action, ms: 20 }] });
    const handled = sim.nextCall(action);
    expect(await outcome(createVpc())).toBe('no answer');
    expect(await handled).toMatchObject({ applied: true });
  });

  it('drops a hung call when the simulator closes', async () => {
    const { sim, createVpc } = await simulate();
    const fault = sim.inject({ kind: 'hang', action });
    const call = outcome(createVpc());
    await fault.fired;
    await sim.close();
    expect(await call).toBe('no answer');
  });
});

describe('lag', () => {
  it('hides a new resource from reads, dependents, tagging and deletes, even when its reply was lost', async () => {
    const { sim, ec2, createVpc, createSubnet } = await simulate({
      faults: [
        { kind: 'lag', action },
        { kind: 'drop-reply', action },
      ],
    });
    await outcome(createVpc());
    const VpcId = present(sim.inventory().vpcs[0]).id;
    expect((await ec2.describeVpcs(filter('vpc-id', VpcId))).Vpcs).toEqual([]);
    for (const call of [
      () => ec2.describeVpcs({ VpcIds: [VpcId] }),
      () => createSubnet(VpcId),
      () => ec2.createTags({ Resources: [VpcId], Tags: [{ Key: 'a' }] }),
      () => ec2.deleteVpc({ VpcId }),
    ]) {
      expect(await outcome(call())).toBe('InvalidVpcID.NotFound');
    }
    sim.clearFaults();
    expect(await outcome(ec2.deleteVpc({ VpcId }))).toBe('ok');
  });

  it('does not hide it from conflicts or dependency checks', async () => {
    const { ec2, createNetwork, createSubnet } = await simulate({ faults: [{ kind: 'lag', action: 'CreateSubnet' }] });
    const { VpcId } = await createNetwork();
    expect(await outcome(createSubnet(VpcId))).toBe('InvalidSubnet.Conflict');
    expect(await outcome(ec2.deleteVpc({ VpcId }))).toBe('DependencyViolation');
  });

  it('can blind some actions only', async () => {
    const { ec2, createVpc } = await simulate({ faults: [{ kind: 'lag', action, only: ['DeleteVpc'] }] });
    const VpcId = await createVpc();
    expect(await outcome(ec2.describeVpcs({ VpcIds: [VpcId] }))).toBe('ok');
    expect(await outcome(ec2.deleteVpc({ VpcId }))).toBe('InvalidVpcID.NotFound');
  });

  it('shows the old value of an overwritten tag', async () => {
    const { ec2, createVpc } = await simulate({ faults: [{ kind: 'lag', action: 'CreateTags', nth: 2 }] });
    const Resources = [await createVpc()];
    for (const Value of ['old', 'new']) await ec2.createTags({ Resources, Tags: [{ Key: 'k', Value }] });
    expect((await ec2.describeTags({})).Tags).toMatchObject([{ Value: 'old' }]);
  });

  it('flickers: the first read that would include it does, and later ones do not', async () => {
    const { sim, ec2, createVpc } = await simulate();
    const fault = sim.inject({ kind: 'flicker', action });
    const VpcId = await createVpc();
    const found = async () => (await ec2.describeVpcs(filter('vpc-id', VpcId))).Vpcs?.length;
    await ec2.describeVpcs(filter('is-default', 'true'));
    expect([await found(), await found()]).toEqual([1, 0]);
    fault.release();
    expect(await found()).toBe(1);
  });
});

describe('a read that omits a live resource', () => {
  it('leaves it out of listings, and shows it to a call that asks by ID', async () => {
    const { sim, ec2, createVpc } = await simulate();
    const [id, other] = [await createVpc(), await createVpc()];
    sim.inject({ kind: 'omit', action: 'DescribeVpcs', id, times: 2 });
    const listed = async () => (await ec2.describeVpcs(filter('vpc-id', id, other))).Vpcs;
    expect(await listed()).toMatchObject([{ VpcId: other }]);
    expect((await ec2.describeVpcs({ VpcIds: [id] })).Vpcs).toMatchObject([{ VpcId: id }]);
    expect(await listed()).toHaveLength(2);
  });
});

describe('faults of a launch', () => {
  it('kills some members while they are pending, with a reason', async () => {
    const code = 'Client.VolumeLimitExceeded';
    const { run, reaches, readInstance } = await simulate({ faults: [{ kind: 'die-pending', code }] });
    const [victim = '', survivor = ''] = await run({ MaxCount: 2 });
    await Promise.all([reaches(victim, 'terminated'), reaches(survivor, 'running')]);
    expect((await readInstance(victim)).StateReason?.Code).toBe(code);
  });

  it('keeps some members pending until released', async () => {
    const { sim, run, reaches, readInstance } = await simulate();
    const fault = sim.inject({ kind: 'stay-pending' });
    const [stuck = '', other = ''] = await run({ MaxCount: 2 });
    await reaches(other, 'running');
    expect((await readInstance(stuck)).State?.Name).toBe('pending');
    fault.release();
    await reaches(stuck, 'running');
  });
});
