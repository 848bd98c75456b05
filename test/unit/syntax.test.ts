import fc from 'fast-check';
import { expect, test } from 'vitest';
import { constantOf } from '../../src/language/evaluator/constant.js';
import { ExpressionError } from '../../src/language/faults.js';
import { parseFile } from '../../src/language/syntax/file.js';
import { parseExpression, parseTemplate } from '../../src/language/syntax/parse.js';
import { printExpression, toStackValue } from '../../src/language/syntax/print.js';
import { toPlain } from '../../src/language/values/plain.js';

const valueIn = (text: string) => toPlain(constantOf(parseExpression(text)));
const shapeOf = (tree: unknown): unknown =>
  JSON.parse(JSON.stringify(tree, (key, value) => (key === 'at' ? undefined : value)));

test('a file has attributes, blocks with labels, one-line blocks, comments and heredocs', () => {
  const text = '# a\nb "x" y { // c\n  n = 1 /* d\n */\n  i { k = [\n2] }\n  e {}\n  h = <<-E\n    t\n  E\n}';
  const { body, faults } = parseFile(text);
  expect(faults).toEqual([]);
  expect(body.blocks).toMatchObject([
    {
      type: 'b',
      labels: ['x', 'y'],
      at: 4,
      body: {
        attributes: [
          { name: 'n', at: text.indexOf('n ='), value: { at: text.indexOf('1') } },
          { name: 'h', value: { value: 't\n' } },
        ],
        blocks: [{ type: 'i', body: { attributes: [{ name: 'k' }] } }, { type: 'e' }],
      },
    },
  ]);
});

test('each block reports its own fault, and none quotes the text', () => {
  const { faults } = parseFile('a {\n x = = 1\n}\nb {\n x = "a" hunter2\n}\nc {\n x = 1\n x = 2\n}\nd {\n');
  expect(faults.map(({ message }) => message)).toEqual([
    'expected a value, found "="',
    'expected the end of the line, found a word or a number',
    'x is set twice',
    'this block has no closing brace',
  ]);
});

test.for(['a { b = 1, c = 2 }', 'a { b {} }', 'a {\nb = 1 }', 'a = 1 +\n2', 'a "${"b"}" {}', '"a" = 1', 'a {} b {}'])(
  'the file %j is refused',
  (text) => expect(parseFile(text).faults).not.toEqual([]),
);

// The values are Terraform 1.15's.
test.for<[string, unknown]>([
  ['"$$${1}"', '$${1}'],
  ['"$%{ if true }x%{ endif }"', '$x'],
  ['"\\u0024${1}"', '$1'],
  ['"${""}${1}"', '1'],
  ['" ${~1~} "', '1'],
  ['"${1\n}"', 1],
  ['1.e3', 1000],
  ['{ null = 1, true /* c */ = 2 }', { null: 1, true: 2 }],
  ['<<E\r\nx\r\n E \r\n', 'x\r\n'],
  ['[[{ b = 1 }, { b = 2 }], [{ b = 3 }]][*].*.b[0]', [1, 3]],
  ['1 - 2 - 3 * 2 < 0 == true', true],
])('%j is %j', ([text, value]) => expect(valueIn(text)).toEqual(value));

test.for(['[[1]].0.0', '[].*.a.*.b', '"a\nb"', '"\\ud800"', '1\u00a0+ 1', '"${1 ~ }"', '<<1\na\n1\n'])(
  '%j is no HCL, and a stack file still takes it',
  (text) => {
    expect(() => parseExpression(text)).toThrow(ExpressionError);
    expect(() => parseTemplate(`\${${text}}`)).not.toThrow();
  },
);

test('long chains are read, printed and evaluated', () => {
  for (const text of [`${'false || '.repeat(250)}true`, `${'false ? false : '.repeat(250)}true`]) {
    expect(valueIn(printExpression(parseExpression(text)))).toBe(true);
  }
  expect(valueIn(`${'('.repeat(250)}1${')'.repeat(250)}`)).toBe(1);
});

test('a template of one part stays a template', () => {
  const template = parseExpression('"${null}${""}"');
  expect(printExpression(template)).toBe('"${null}${""}"');
  expect(toStackValue(template)).toBe('${null}${""}');
});

const SIGNS = ['$', '%', '{', '}', '$${', '%%{', '\\n', '\\"', '\\\\', '\\u0024', ' ', 'a', 'é', '~'];
const { source } = fc.letrec<{ source: string; text: string }>((tie) => {
  const inner = tie('source');
  const form = (pattern: string) =>
    fc.tuple(inner, inner, inner).map((parts) => pattern.replace(/[ABC]/g, (name) => parts['ABC'.indexOf(name)] ?? ''));
  const forms = ['(A) ? B : C', '[A, B]', '[(A)]', '{ k = A, (B) = C }', 'f(A, B...)', '-A', '!A', '(A)[B]', 'A * B'];
  forms.push(
    'A - (B)',
    'A || B',
    '(A)[*].b[C]',
    '[A].*.b[0]',
    '[for x in A : x.y if B]',
    '{for k, v in A : B => C ...}',
  );
  return {
    text: fc
      .array(fc.oneof(fc.constantFrom(...SIGNS), form('${A}'), form('%{ if A }${B}%{ endif }')), { maxLength: 4 })
      .map((parts) => `"${parts.join('')}"`),
    source: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom('1', '0.10', 'null', 'var.a', 'for.b', 'self.id', 'data.a.b.c', '""'),
      tie('text'),
      ...forms.map(form),
    ),
  };
});

function parsed(text: string) {
  try {
    return parseExpression(text);
  } catch (error) {
    if (error instanceof ExpressionError) return undefined;
    throw error;
  }
}

test('what is printed is read as the same expression, in either kind of file', () => {
  fc.assert(
    fc.property(source, (text) => {
      const expression = parsed(text);
      fc.pre(expression !== undefined);
      const printed = printExpression(expression);
      expect(printExpression(parseExpression(printed))).toBe(printed);
      const value = toStackValue(expression);
      if (typeof value === 'string') expect(printExpression(parseTemplate(value))).toBe(printed);
      // Only brackets around a path are lost, which change nothing.
      if (!/\)\[|\.\*/.test(text)) expect(shapeOf(parseExpression(printed))).toEqual(shapeOf(expression));
    }),
    { numRuns: 2000 },
  );
});

const TOKENS = [...'[](){}"\n=,.*?:-!#\\ a1', '${', '%{', 'if ', 'for ', ' in ', '<<E\n', 'E\n', '/*', '...', '||'];

test('any run of tokens is read or refused', () => {
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...TOKENS), { maxLength: 30 }), (tokens) => {
      const text = `a = ${tokens.join('')}`;
      const { body, faults } = parseFile(text);
      expect(body.attributes.length + faults.length).toBeGreaterThan(0);
      for (const { at } of faults) expect(at).toBeLessThanOrEqual(text.length + 1);
    }),
    { numRuns: 5000 },
  );
});

test.for([
  ['a = ', '('],
  ['a = ', '-'],
  ['a = ', '1+'],
  ['a = ', '1?1:'],
  ['a = ', '"${'],
  ['a = ', '/*'],
  ['a = b', '[*]'],
  ['a = b', '.*.c[0]'],
  ['a = b', '[*].*.c[0]'],
  ['a = [', '1,'],
  ['a = {', 'a=1,'],
  ['a = "', '$'],
  ['a = "', '${1}'],
  ['a = "', '%{if a}'],
  ['a = <<E\n', ' \n'],
  ['', 'a {\n'],
  ['', 'a '],
  ['', 'a=1\n'],
  ['', 'a { /*\n'],
])('a megabyte of %j and %j is refused quickly', ([start = '', unit = '']) => {
  const before = process.cpuUsage();
  expect(parseFile(`${start}${unit.repeat(2 ** 20 / unit.length)}1`).faults).not.toEqual([]);
  expect(process.cpuUsage(before).user).toBeLessThan(3_000_000);
});
