import { describe, expect } from 'vitest';
import { CREATES, cluster, MOMENTS } from '../support/stacks.js';
import { test } from '../support/world.js';

describe.each(CREATES)('Ctrl-C follows the compensation and leaves nothing, for $action', ({ action, address }) => {
  test.for(Object.keys(MOMENTS))('%s the call', async (moment, { newWorld }) => {
    const world = await newWorld();
    const fault = world.sim.inject(MOMENTS[moment](action));
    const apply = world.cli(['apply', world.file(world.document(cluster())), '--yes']);
    await fault.fired;

    apply.kill('SIGINT');
    if (moment.includes(' to')) {
      await world.cancelReaches(address);
      fault.release();
    }

    expect(await apply.done).toMatchObject({ code: 1, stdout: expect.stringContaining('was cancelled') });
    expect(world.sim.leftovers()).toEqual([]);
    await world.expectRecovery(world.stack(cluster()));
  });
});
