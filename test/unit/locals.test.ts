import { expect, test } from 'vitest';
import { loadStack } from '../../src/index.js';
import { folderWith } from '../support/folders.js';

const document = (node, rest) => ({
  name: 'lab',
  region: 'us-east-1',
  ...rest,
  resources: {
    'aws_vpc.each': { for_each: ['a'], cidr_block: '10.0.0.0/16' },
    'aws_instance.node': { ami: 'ami-1', instance_type: 't3.micro', ...node },
  },
});

const chain = (length, link) =>
  Object.fromEntries(Array.from({ length }, (_, n) => [`l${n}`, n === 0 ? 'ab' : link(`\${local.l${n - 1}}`)]));

test.for([
  ['count beside for_each', { count: 1, for_each: ['a'] }, {}, 'for_each: cannot be set together with count'],
  ['a blank for_each', { for_each: null }, {}, 'for_each: has no value'],
  ['a for_each over text', { for_each: 'a' }, {}, 'expected a map or a list, found "a"'],
  ['a for_each over a list of maps', { for_each: [{}] }, {}, 'each has to be text, not a map'],
  ['a key too long for a tag', { for_each: ['k'.repeat(201)] }, {}, 'over the limit of 200 bytes'],
  ['each without for_each', { key_name: '${each.key}' }, {}, 'only in the arguments of a block with for_each'],
  ['a key that a block lacks', { key_name: '${aws_vpc.each["b"].id}' }, {}, 'has no "b"'],
  ['a misspelt attribute of a member', { key_name: '${aws_vpc.each.a.idd}' }, {}, 'did you mean "id"'],
  ['a misspelt local', { key_name: '${local.kye}' }, { locals: { key: 'k' } }, 'did you mean "local.key"'],
  ['a fault in a local that nothing reads', {}, { locals: { a: '${[][0]}' } }, 'locals.a: index 0'],
  ['count.index in a local', {}, { locals: { a: '${count.index}' } }, 'locals.a: count.index has a value only'],
  ['a cycle of locals', {}, { locals: { a: '${local.b}', b: '${local.a}' } }, 'local.a → local.b → local.a'],
  [
    'a cycle through a local',
    { key_name: '${local.a}' },
    { locals: { a: '${aws_instance.node.id}' } },
    'a cycle: aws_instance.node → aws_instance.node',
  ],
  [
    'a setting that reaches a resource through two locals',
    { rollout: { batch_size: '${local.a}' } },
    { locals: { a: '${local.b}', b: '${length(aws_vpc.each)}' } },
    'rollout: cannot depend on a resource (aws_vpc.each)',
  ],
  ['locals that keep doubling', {}, { locals: chain(30, (last) => [last, last]) }, 'expands past the limit'],
  ['a long chain of locals', {}, { locals: chain(400, (last) => last) }, 'locals that each refer to the next'],
  ['a required variable with no value', {}, { variables: { a: '${required}' } }, 'variables.a: has no value'],
])('%s is refused', ([, node, rest, cause]) => {
  expect(() => loadStack(document(node, rest))).toThrow(cause);
});

test('a setting can read a local, and that a required variable', () => {
  const rest = {
    region: '${local.region}',
    locals: { region: 'eu-${var.side}-1' },
    variables: { side: '${required}' },
  };
  expect(loadStack(document({}, rest), { variables: { side: 'west' } }).region).toBe('eu-west-1');
});

test('both files of a choice that only the apply can make are submitted', () => {
  const user_data = '${aws_vpc.each["a"].id == "" ? file("a.sh") : file("b.sh")}';
  const { submission } = loadStack(document({ user_data }), {}, folderWith({ 'a.sh': 'A', 'b.sh': 'B' }));
  expect(submission.files).toEqual({ 'a.sh': 'A', 'b.sh': 'B' });
});
