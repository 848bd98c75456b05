// What the provider makes of an export is tested in test/peers/moving.test.ts. These records are hard to come by there.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { evaluate } from '../../src/language/expression/evaluate.js';
import { parseTerraformTemplate } from '../../src/language/expression/parse.js';
import { literal } from '../../src/language/expression/syntax.js';
import { compileTemplate } from '../../src/language/expression/template.js';
import { scopeOf } from '../../src/language/scope.js';
import { pack } from '../../src/model/pack.js';
import { emptyBlock, emptyRecord } from '../../src/model/record.js';
import { exportRecord } from '../../src/terraform/export/index.js';
import { varying } from '../../src/terraform/export/varying.js';
import { printExpression, toStackValue } from '../../src/terraform/print.js';
import { expressions, outcomeOf, texts, values } from '../support/expressions.js';

const member = (key, id, args, rest) => ({ key, id, madeAt: 0, args, attributes: {}, ...rest });
const block = (members, rest) => ({ ...emptyBlock(), members: pack(members), ...rest });
const exported = (blocks, rest) =>
  exportRecord({ ...emptyRecord('lab', 'life'), target: { account: '1', region: 'us-east-1' }, blocks, ...rest });
const reread = (expression) => parseTerraformTemplate(`\${${printExpression(expression)}\n}`);

test('a printed expression has the value of the original, in HCL and in a stack file', () => {
  const law = fc.property(expressions, values, values, values, (expression, a, b, c) => {
    const scope = scopeOf({ 'var.a': a, 'var.b': b, 'var.c': c }, {});
    const { value, fault } = outcomeOf(() => evaluate(expression, scope));
    fc.pre(!fault);
    expect(evaluate(reread(expression), scope)).toEqual(value);
    expect(compileTemplate(toStackValue(expression), []).evaluate(scope)).toEqual(value);
  });
  fc.assert(law, { numRuns: 500 });
});

test('the one expression of a block gives each member its own value', () => {
  const keys = fc.oneof(fc.constant([0, 1, 2]), fc.uniqueArray(texts, { minLength: 3, maxLength: 3 }));
  const law = fc.property(
    keys,
    texts,
    fc.tuple(values, values, values),
    fc.boolean(),
    (names, text, others, follows) => {
      const wanted = follows ? names.map((key) => `${text}${key}${text}`) : others;
      const expression = reread(varying(names, wanted.map(literal)));
      const found = names.map((key) => evaluate(expression, scopeOf({ 'count.index': key, 'each.key': key }, {})));
      expect(found).toEqual(wanted);
    },
  );
  fc.assert(law, { numRuns: 500 });
});

test('a count with a gap becomes a for_each, and references and outputs follow', () => {
  const nodes = [0, 2].map((key) => member(key, `i-${key}`, { ami: 'ami-1', instance_type: 't3.micro' }));
  const reads = { 'aws_instance.node': { attributes: ['id'], count: 3 } };
  const { text, imports, notices } = exported(
    { 'aws_instance.node': block(nodes), 'aws_eip.a': block([member(null, 'eipalloc-1', { instance: 'i-2' })]) },
    { outputs: { templates: { last: '${aws_instance.node[2].id}' }, values: {}, files: {}, reads } },
  );
  expect(imports.map(({ address }) => address)).toEqual([
    'aws_instance.node["0"]',
    'aws_instance.node["2"]',
    'aws_eip.a',
  ]);
  expect(text).toContain('instance = aws_instance.node["2"].id');
  expect(text).toContain('value = "i-2"');
  expect(notices).toEqual([expect.stringContaining('their addresses differ')]);
});

test('groups that name each other do not make a cycle', () => {
  const group = (id, peer) => block([member(null, id, { ingress: [{ protocol: '-1', security_groups: [peer] }] })]);
  const { text } = exported({
    'aws_security_group.a': group('sg-a', 'sg-b'),
    'aws_security_group.b': group('sg-b', 'sg-a'),
  });
  expect(text.match(/security_groups = .*/g)).toEqual([
    'security_groups = [aws_security_group.b.id]',
    'security_groups = ["sg-a"]',
  ]);
});

test("a key pair's name is a reference only where it names the key pair", () => {
  const { text } = exported({
    'aws_key_pair.a': block([member(null, 'key-1', { key_name: 'web' }, { attributes: { id: 'web' } })]),
    'aws_instance.a': block([member(null, 'i-1', { key_name: 'web', iam_instance_profile: 'web' })]),
  });
  expect(text).toMatch(/key_name += aws_key_pair.a.id\n +iam_instance_profile = "web"/);
});

test('what is waiting to be deleted is named, and not exported', () => {
  const vpc = (id, rest) => member(null, id, { cidr_block: '10.0.0.0/16' }, rest);
  const { imports, notices } = exported({ 'aws_vpc.a': block([vpc('vpc-1'), vpc('vpc-2', { stray: 'a twin' })]) });
  expect(imports).toEqual([{ address: 'aws_vpc.a', id: 'vpc-1' }]);
  expect(notices).toEqual(['aws_vpc.a: vpc-2 is waiting to be deleted, and is not exported.']);
});
