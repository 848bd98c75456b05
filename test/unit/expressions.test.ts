import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compileTemplate } from '../../src/language/expression/template.js';
import { UNKNOWN } from '../../src/language/expression/value.js';
import { StackError } from '../../src/language/issues.js';
import { scopeOf } from '../../src/language/scope.js';

const scope = scopeOf(
  {
    'var.n': 3,
    'var.quoted': '10',
    'var.off': 'false',
    'var.zones': ['a', 'b'],
    'var.map': { 'a-b': 1 },
    'aws_instance.x': [
      { id: 'i-1', ip: UNKNOWN },
      { id: 'i-2', ip: UNKNOWN },
    ],
  },
  { 'boot.sh': 'echo ${HOME}' },
);

const evaluate = (text) => compileTemplate(text, []).evaluate(scope);

test.for([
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
  expect(evaluate(text)).toEqual(value);
});

test.for([
  ['${HOME}', 'write $${…}'],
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
  [`\${${'('.repeat(40)}1${')'.repeat(40)}}`, 'levels of nesting'],
])('%s is refused', ([text, cause]) => {
  expect(() => evaluate(text)).toThrow(cause);
});

test('any text survives once its ${ are escaped', () => {
  const text = fc.string({ unit: fc.constantFrom('$', '{', '}', '\\', '"', 'a', '\n', '%') });
  fc.assert(
    fc.property(text, (plain) => expect(evaluate(plain.replaceAll('${', () => '$${'))).toBe(plain) && undefined),
  );
});

test('any expression gives a value or an issue, and never a crash', () => {
  const token = fc.constantFrom(
    ...'var.n var.zones aws_instance.x .id [*] [ ] ( ) { } " ${ , ? : = == + - ! && 1 null length( element( .'.split(
      ' ',
    ),
  );
  fc.assert(
    fc.property(fc.array(token, { maxLength: 9 }), (tokens) => {
      try {
        evaluate(`\${${tokens.join('')}}`);
      } catch (error) {
        expect(error).toBeInstanceOf(StackError);
      }
    }),
    { numRuns: 5000 },
  );
});
