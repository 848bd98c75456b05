// An entry of a state file can hold any secret, whatever the configuration marks.
import { expect } from 'vitest';
import { WorkflowType } from '../../src/model/protocol.js';
import { test } from '../support/world.js';

const ADDRESS = 'terraform_data.a';
const entry = { attributes: { id: 'a', input: { value: 'hush', type: 'string' } } };
const takeover = { operation: 'import', ids: { [ADDRESS]: 'a' }, states: { [ADDRESS]: entry } };

test('without a key, a client does not send one, and a worker does not take one', async ({ newWorld }) => {
  const { name, holdfast, temporal, stack: load } = await newWorld();
  const stack = load({ [ADDRESS]: {} });
  expect(stack.holdsSecrets).toBe(false);

  await expect(holdfast.survey(stack, takeover)).rejects.toThrow('this client has no key');
  await expect(holdfast.import(stack, takeover.ids, takeover)).rejects.toThrow('this client has no key');

  const surveying = (given) =>
    temporal.workflow.execute(WorkflowType.survey, {
      workflowId: `holdfast/${name}/survey/by-hand`,
      taskQueue: name,
      args: [name, stack.submission, given],
    });
  const failing = (text) => ({ cause: { message: expect.stringContaining(text) } });
  await expect(surveying(takeover)).rejects.toMatchObject(failing('this worker has no key'));
  await expect(surveying({ ...takeover, states: { [ADDRESS]: 'a' } })).rejects.toMatchObject(
    failing('states: expected'),
  );
});
