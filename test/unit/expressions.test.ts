import fc from 'fast-check';
import { expect, test } from 'vitest';
import { STACK } from '../../src/language/evaluator/dialects.js';
import { evaluate } from '../../src/language/evaluator/evaluate.js';
import { ExpressionError, fail } from '../../src/language/faults.js';
import { UNKNOWN_PATH } from '../../src/language/functions/scalars/files.js';
import { type Plain, UNKNOWN } from '../../src/language/plain.js';
import { parseTemplate } from '../../src/language/syntax/parse.js';
import { fromPlain, toPlain } from '../../src/language/values/plain.js';
import { evaluateText, scopeOver } from '../support/evaluating.js';

const VALUES = {
  'var.n': fromPlain(3),
  'var.quoted': '10',
  'var.off': 'false',
  'var.zones': fromPlain(['a', 'b']),
  'var.map': fromPlain({ 'a-b': 1 }),
  'aws_instance.x': fromPlain([
    { id: 'i-1', ip: UNKNOWN },
    { id: 'i-2', ip: UNKNOWN },
  ]),
};

const disk = (_path: string, about?: string): string =>
  about === UNKNOWN_PATH ? fail('its path cannot depend on a resource') : 'echo ${HOME}';

const inStack = (text: string): Plain =>
  toPlain(evaluate(parseTemplate(text), scopeOver(VALUES, { dialect: STACK, disk })));

test.for<[string, Plain]>([
  ['plain $text \\n', 'plain $text \\n'],
  ['$${var.n} ${var.n}', '${var.n} 3'],
  ['${var.n}', 3],
  ['${1 + 2 * var.n - 4 / 2 % 3}', 5],
  ['${(1 + 2) * -var.n}', -9],
  ['${10 - 4 - 3}', 3],
  ['${var.quoted + 1}', 11],
  ['${var.quoted == 10 && var.off == false}', true],
  ['${"1.0" == "1"}', false],
  ['${var.n >= 3 && !(var.n < 2) || false}', true],
  ['${var.off ? "a" : var.n > 2 ? "b" : "c"}', 'b'],
  ['${true ? 1 : var.zones[9]}', 1],
  ['${"n-${var.n}\\t\\u00e9}"}', 'n-3\té}'],
  ['${var.zones[var.n - 2]}', 'b'],
  ['${var.map["a-b"]}', 1],
  ['${{ a = 1, "b c": [null] }}', { a: 1, 'b c': [null] }],
  ['${aws_instance.x[*].id}', ['i-1', 'i-2']],
  ['${aws_instance.x.1.id}', 'i-2'],
  ['${element(var.zones, 5)}', 'b'],
  ['${tolist(aws_instance.x[*].id)[0]}', 'i-1'],
  ['${length("né")}${length(var.map)}${length(aws_instance.x[*].ip)}', '212'],
  ['${cidrsubnet("10.0.0.0/16", 8, 3)}', '10.0.3.0/24'],
  ['${cidrsubnet("172.16.0.0/12", 4, 2)}', '172.18.0.0/16'],
  ['${cidrsubnet("fd00:fd12:3456:7890::/56", 16, 162)}', 'fd00:fd12:3456:7800:a200::/72'],
  ['${file("boot.sh")}', 'echo ${HOME}'],
  ['${aws_instance.x[0].ip}/32', UNKNOWN],
])('%s', ([text, value]) => {
  expect(inStack(text)).toEqual(value);
});

test.for([
  ['${var.n', 'expected "}"'],
  ['${var.zones[2]}', 'past the end of a list of 2'],
  ['${aws_instance.x.id}', '[*].id'],
  ['${var.map.constructor}', 'has no "constructor"'],
  ['x${var.zones}', 'expected text, found a list'],
  ['${1 / 0}', 'is not a number'],
  ['${var.n ? 1 : 2}', 'expected true or false'],
  ['${cidrsubnet("10.0.0.0/16", 2, 4)}', 'cannot number a subnet 4'],
  ['${element([], 0)}', 'the list is empty'],
  ['${file(aws_instance.x[0].ip)}', 'cannot depend on a resource'],
])('%s is refused', ([text, cause]) => {
  expect(() => inStack(text)).toThrow(cause);
});

test('an expression that is nested too deeply is refused', () => {
  expect(() => inStack(`\${${'('.repeat(1000)}1${')'.repeat(1000)}}`)).toThrow('levels of nesting');
});

test('any text survives once its ${ are escaped', () => {
  const text = fc.string({ unit: fc.constantFrom('$', '{', '}', '\\', '"', 'a', '\n', '%') });
  fc.assert(
    fc.property(text, (plain) => expect(inStack(plain.replaceAll('${', () => '$${'))).toBe(plain) && undefined),
  );
});

test('any expression gives a value or a fault, and never a crash', () => {
  const token = fc.constantFrom(
    ...'var.n var.zones aws_instance.x .id [*] [ ] ( ) { } " ${ , ? : = == + - ! && 1 null length( element( .'.split(
      ' ',
    ),
  );
  fc.assert(
    fc.property(fc.array(token, { maxLength: 9 }), (tokens) => {
      try {
        inStack(`\${${tokens.join('')}}`);
      } catch (error) {
        expect(error).toBeInstanceOf(ExpressionError);
      }
    }),
    { numRuns: 5000 },
  );
});

test.for<[string, Plain]>([
  ['holdfast::blocks([{ a = 1 }], [], [{ a = "x", b = true }])', [{ a: 1 }, { a: 'x', b: true }]],
  ['holdfast::blocks([], [])', null],
  ['holdfast::blocks([{ a = aws_instance.x[0].ip }])', [{ a: UNKNOWN }]],
  ['holdfast::blocks([{ a = 1 }], aws_instance.x[0].ip)', UNKNOWN],
  ['[for block in holdfast::blocks([{ a = sensitive(1) }], [{ a = 2 }]) : issensitive(block.a)]', [true, false]],
])("in Terraform's dialect, %s", ([text, value]) => {
  expect(toPlain(evaluateText(text, scopeOver(VALUES)))).toEqual(value);
});

test.for([
  ['list(1)', 'write tolist('],
  ['map("a", 1)', 'write tomap('],
  ['convert([1], list)', 'expected a type'],
  ['convert(1, "string")', 'expected a type'],
  ['convert({}, object({ a = optional(number, var.n) }))', 'cannot refer to var.n'],
  ['convert({ a = [1, "x"] }, map(list(number)))', '["a"][1]: expected a number, found "x"'],
])("in Terraform's dialect, %s is refused", ([text, cause]) => {
  expect(() => evaluateText(text, scopeOver(VALUES))).toThrow(cause);
});

test.for([
  'aws_instance.x[0].ip ? file("a") : file("b")',
  'aws_instance.x[0].ip || file("a") == file("b")',
  'try(aws_instance.x[0].ip, file("a"), file("b"))',
  '[for item in aws_instance.x[0].ip : file("b") if item == file("a")]',
  '{ for item in [1] : file("a") => file("b") if aws_instance.x[0].ip }',
])('%s reads the files that it may need once more is known', (text) => {
  for (const settings of [{}, { dialect: STACK }]) {
    const read = new Set<string>();
    const recording = (path: string): string => read.add(path) && path;
    evaluateText(text, scopeOver(VALUES, { ...settings, disk: recording }));
    expect([...read].sort()).toEqual(['a', 'b']);
  }
});
