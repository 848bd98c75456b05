import { expect } from 'vitest';
import { HoldfastError, loadStack, loadSubmission, RefusedError, StackError } from '../../src/index.js';
import { nodes, VPC } from '../support/stacks.js';
import { test } from '../support/world.js';

const rejectionOf = (promise) => promise.then(expect.unreachable, (error) => error);

test('a refusal says in fields what its message says', async ({ newWorld }) => {
  const world = await newWorld();
  const { holdfast } = world;
  const stack = world.stack(VPC);

  const unchecked = { ...stack, submission: { document: world.document(VPC, { region: 'Ohio' }) } };
  const invalid = await rejectionOf(holdfast.apply(unchecked));
  expect(invalid).toBeInstanceOf(RefusedError);
  expect(invalid).toBeInstanceOf(HoldfastError);
  expect(invalid).toMatchObject({ type: 'InvalidStack', issues: [{ path: ['region'] }] });

  const unmatched = world.stack({}, { data: { 'aws_vpc.none': { id: 'vpc-0000000000000dead' } } });
  expect(await rejectionOf(holdfast.plan(unmatched))).toMatchObject({ type: 'PlanFailed', code: 'NoMatch' });

  const held = world.sim.inject({ action: 'CreateVpc', kind: 'hang' });
  await holdfast.apply(stack, { requestId: 'first' });
  await held.fired;
  expect(await rejectionOf(holdfast.apply(stack))).toMatchObject({
    type: 'StackBusy',
    running: { requestId: 'first' },
  });
  expect(await rejectionOf(holdfast.operation(world.name, 'second'))).toMatchObject({ type: 'StackNotFound' });
  held.release();
  expect(await (await holdfast.operation(world.name, 'first')).result()).toMatchObject({ outcome: 'succeeded' });
});

test("a submission's file() sees only what was sent with it", async ({ newWorld }) => {
  const world = await newWorld({ worker: false });
  const path = world.file('private', 'note.txt');
  const document = world.document(nodes({ user_data: `\${file("${path}")}` }));

  expect(loadStack(document).submission.files).toEqual({ [path]: 'private' });
  expect(() => loadSubmission({ document })).toThrow(StackError);
  expect(loadSubmission({ document, files: { [path]: 'sent' } }).submission.files).toEqual({ [path]: 'sent' });
});
