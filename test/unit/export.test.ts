// What the provider makes of an export is tested in test/peers/moving.test.ts. These records are hard to come by there.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { STACK } from '../../src/language/evaluator/dialects.js';
import { evaluate } from '../../src/language/evaluator/evaluate.js';
import { ExpressionError } from '../../src/language/faults.js';
import { literal } from '../../src/language/syntax/ast.js';
import { parseExpression } from '../../src/language/syntax/parse.js';
import { printExpression, toStackValue } from '../../src/language/syntax/print.js';
import { compileTemplate } from '../../src/language/template.js';
import { fromPlain, toPlain } from '../../src/language/values/plain.js';
import { mapValues } from '../../src/model/json.js';
import { exportRecord } from '../../src/terraform/export/index.js';
import { varying } from '../../src/terraform/export/varying.js';
import { scopeOver, valueOrFault } from '../support/evaluating.js';
import { block, MODULES_AND_SECRETS, member, recordOf } from '../support/exports.js';
import { expressionsOver, texts, values } from '../support/loose-expressions.js';

const exported = (blocks, rest) => exportRecord(recordOf(blocks, rest));
const reread = (expression) => parseExpression(printExpression(expression));
const scopeOf = (plain, settings) => scopeOver(mapValues(plain, fromPlain), settings);

test('a printed expression has the value of the original, in HCL and in a stack file', () => {
  const expressions = expressionsOver({ upper: [1, 1], concat: [1, 3], merge: [1, 3], format: [1, 3] });
  const law = fc.property(expressions, values, values, values, (text, a, b, c) => {
    const expression = parseExpression(text);
    const scope = () => scopeOf({ 'var.a': a, 'var.b': b, 'var.c': c });
    const value = valueOrFault(() => toPlain(evaluate(expression, scope())));
    fc.pre(!(value instanceof ExpressionError));
    expect(toPlain(evaluate(reread(expression), scope()))).toEqual(value);
    expect(toPlain(compileTemplate(toStackValue(expression), []).evaluate(scope))).toEqual(value);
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
      const found = names.map((key) =>
        toPlain(evaluate(expression, scopeOf({ 'count.index': key, 'each.key': key }, { dialect: STACK }))),
      );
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

test("a module's blocks come out under names of their own, which references, depends_on and imports follow", () => {
  const { text, imports, notices } = exportRecord(MODULES_AND_SECRETS);
  const inModule = 'module.net["a b"].aws_vpc.this';
  expect(imports).toContainEqual({ address: 'aws_vpc.net_a_b_this', id: 'vpc-1' });
  expect(imports).toContainEqual({ address: 'aws_vpc.net_a_b_this_', id: 'vpc-2' });
  expect(notices).toContain(`${inModule}: an export has no modules, so it becomes aws_vpc.net_a_b_this_.`);
  expect(text).toMatch(/vpc_id += aws_vpc.net_a_b_this_.id/);
  expect(text).toMatch(/depends_on += \[aws_security_group.net_0_inner_web\]/);
  expect(text).toMatch(/to += aws_vpc.net_a_b_this_\n/);
  expect(text).toMatch(/output "vpc" {\n +value = "vpc-2"/);
  expect(text).not.toContain('module');
});

test('a sensitive argument comes out as a variable with no value, and a sensitive output is left out', () => {
  const result = exportRecord(MODULES_AND_SECRETS);
  const { text, imports, notices } = result;
  expect(JSON.stringify(result)).not.toMatch(/hush|198\.51\.100/);
  expect(text).toMatch(/Name += "plain"/);
  expect(text).toMatch(/Owner += var.aws_instance_node_tags_Owner\[count.index\]/);
  expect(text).toMatch(/variable "aws_instance_node_tags_Owner" {\n +description = .*\n +sensitive += true\n}/);
  expect(text).toMatch(/cidr_blocks += var.aws_security_group_net_0_inner_web_ingress_0_cidr_blocks/);
  expect(text).toMatch(/id += nonsensitive\(var.aws_security_group_rule_ssh_import_ID\)/);
  expect(imports).toContainEqual({ address: 'aws_security_group_rule.ssh', id: 'sg-1_ingress_tcp_22_22_(sensitive)' });
  expect(text).not.toContain('output "owner"');
  expect(notices).toContain('The output owner is sensitive, and is left out.');
  expect(notices).toContain(
    'aws_instance.node: tags.Owner is sensitive, and is left out. Give it in the variable aws_instance_node_tags_Owner, as a map by index.',
  );
});

test('user_data_replace_on_change is left out, as Terraform would plan to set it', () => {
  const { text, notices } = exportRecord(MODULES_AND_SECRETS);
  expect(text).not.toContain('user_data_replace_on_change');
  expect(notices).toContainEqual(expect.stringContaining('user_data_replace_on_change is left out'));
});
