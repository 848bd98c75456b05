import { StopInstancesCommand } from '@aws-sdk/client-ec2';
import { describe, expect } from 'vitest';
import { nodes } from '../support/stacks.js';
import { idsOf, test } from '../support/world.js';

const ADDRESS = 'aws_instance.node';

const CHANGES = {
  resize: {
    argument: 'instance_type',
    values: ['m5.large', 'c5.large'],
    field: 'instanceType',
    calls: ['DescribeInstances', 'StopInstances', 'ModifyInstanceAttribute'],
  },
  replacement: {
    argument: 'user_data',
    values: ['one', 'two'],
    field: 'userData',
    calls: ['RunInstances', 'DescribeInstances', 'TerminateInstances'],
  },
};

/** States change at once, so that each wait is one read and the n-th call is the same step in every round. */
const SIMULATOR = { timing: { bootMs: 0, stopMs: 0, terminateMs: 0, launchPlanMs: 0 } };

/** Changes the instance back and forth, and has `disturb` strike at the first call, then at the second, and so on. */
async function atEveryCall(world, { argument, values, field, calls }, power, disturb) {
  const stackOf = (value) => world.stack(nodes({ instance_type: 'm5.large', [argument]: value }));
  await world.converge(stackOf(values[0]));
  if (power === 'stopped')
    await world.ec2.send(new StopInstancesCommand({ InstanceIds: idsOf(world.sim.inventory().instances) }));
  const struck = new Set();

  for (let nth = 1; ; nth++) {
    const [old] = world.sim.inventory().instances;
    const wanted = values.find((value) => value !== old[field]);
    const held = world.sim.inject({ action: '*', nth, kind: 'hang' });
    const operation = await world.holdfast.apply(stackOf(wanted));
    const result = operation.result();
    const call = await Promise.race([held.fired, result.then(() => undefined)]);
    if (!call) break;
    struck.add(call.action);

    const account = await disturb({ operation, result, call, held });

    const where = `call ${nth}, ${call.action}: ${JSON.stringify(account)}`;
    expect(['succeeded', 'cancelled'], where).toContain(account.outcome);
    const { instances } = world.sim.inventory();
    expect(instances, where).toMatchObject([{ state: power }]);
    const isCommitted = account.outcome === 'succeeded' || account.warnings.length > 0;
    expect(instances[0], where).toMatchObject(isCommitted ? { [field]: wanted } : { id: old.id, [field]: old[field] });
    await world.converge(stackOf(instances[0][field]));
    expect(idsOf((await world.status()).inventory), where).toEqual(idsOf(instances));
  }
  expect([...struck]).toEqual(expect.arrayContaining(calls));
  world.sim.clearFaults();
  await world.expectCleanDestroy();
}

describe.each([
  ['resize', 'running'],
  ['resize', 'stopped'],
  ['replacement', 'running'],
  ['replacement', 'stopped'],
])('a %s of a %s instance ends in that power state, as the old or the new', (change, power) => {
  test('when it is cancelled at any step', async ({ newWorld }) => {
    const world = await newWorld({ simulator: SIMULATOR });
    await atEveryCall(world, CHANGES[change], power, async ({ operation, result, call, held }) => {
      if (call.action.startsWith('Describe')) await operation.cancel().then(() => result);
      else await world.cancel(operation, ADDRESS);
      held.release();
      return result;
    });
  });

  // Each kill takes seconds, and a stopped instance's resize is a running one's without the start.
  if (change === 'resize' && power === 'stopped') return;

  test('when its worker is killed at any step', async ({ newWorld }) => {
    const world = await newWorld({ simulator: SIMULATOR, worker: false, profile: { heartbeatMs: 2500 } });
    let worker = await world.spawnWorker();
    await atEveryCall(world, CHANGES[change], power, async ({ result }) => {
      worker.kill('SIGKILL');
      worker = await world.spawnWorker();
      expect((await result).outcome).toBe('succeeded');
      return result;
    });
  });
});
