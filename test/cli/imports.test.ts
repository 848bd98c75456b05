import { expect, inject } from 'vitest';
import { isWorkerOrEc2, modulesLoadedBy } from '../support/modules.js';
import { VPC } from '../support/stacks.js';
import { test } from '../support/world.js';

test('validate, status and --help load no code of the worker, EC2, convert or export', async ({ newWorld }) => {
  const world = await newWorld();
  await world.converge(world.stack(VPC));
  const env = { TEMPORAL_ADDRESS: inject('temporalAddress'), HOLDFAST_TASK_QUEUE: world.name };
  const commands = [
    { args: ['--help'], uses: '/node_modules/commander/' },
    { args: ['validate', world.file(world.document(VPC))], uses: '/dist/language/compile.js' },
    { args: ['status', world.name], uses: '/node_modules/@temporalio/common/' },
  ];

  for (const { args, uses } of commands) {
    const modules = await modulesLoadedBy(args, env);
    expect(modules).toContainEqual(expect.stringContaining(uses));
    expect(modules.filter(isWorkerOrEc2), args[0]).toEqual([]);
    expect(
      modules.filter((url) => /\/dist\/terraform\/(convert|export)\//.test(url)),
      args[0],
    ).toEqual([]);
  }
});
