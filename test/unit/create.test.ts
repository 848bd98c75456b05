import { expect, test } from 'vitest';
import { create } from '../../src/activities/create.js';
import { Calls } from '../../src/kinds/calls.js';
import { ProblemError } from '../../src/kinds/errors.js';

const refusal = new ProblemError('in-use', 'Taken', 'the name is taken');

test.for([
  ['rejects', () => Promise.reject(refusal)],
  [
    'throws before it has a promise',
    () => {
      throw refusal;
    },
  ],
])('the refusal of a create that %s is explained', async ([, refuse]) => {
  const kind = { create: refuse, rivals: async () => ['thing-1'] };
  const input = { owner: { name: 'lab', stackId: 'one' }, intent: { attempt: 'one-1', keys: [null], args: {} } };

  await expect(create(kind, new Calls({}), 'some_thing.it', input)).rejects.toMatchObject({
    problem: { kind: 'conflict', code: 'Taken', message: 'the name is taken (held by thing-1)' },
  });
});
