import fc from 'fast-check';
import { expect, test } from 'vitest';
import { evaluate } from '../../src/language/expression/evaluate.js';
import { FUNCTIONS } from '../../src/language/expression/functions.js';
import { ExpressionError } from '../../src/language/expression/syntax.js';
import { compileTemplate } from '../../src/language/expression/template.js';
import { UNKNOWN } from '../../src/language/expression/value.js';
import { scopeOf } from '../../src/language/scope.js';
import { expressions, outcomeOf, texts, values } from '../support/expressions.js';

const scopeWith = (a, b = null, c = null) => scopeOf({ 'var.a': a, 'var.b': b, 'var.c': c }, { a: '${a}' });
const valueOfText = (text, ...given) => compileTemplate(`\${${text}}`, []).evaluate(scopeWith(...given));

test('any function, given anything, gives plain data or a fault, and changes none of its arguments', () => {
  for (const [name, { arity }] of Object.entries(FUNCTIONS)) {
    const [least, most = least] = arity;
    const property = fc.property(fc.array(values, { minLength: least, maxLength: Math.min(most, 4) }), (given) => {
      const before = JSON.stringify(given);
      const args = given.map((value) => ({ is: 'literal', value }));
      const { value = null } = outcomeOf(() => evaluate({ is: 'call', name, args }, scopeWith(null)));
      expect(JSON.parse(JSON.stringify(value)), name).toEqual(value);
      expect(JSON.stringify(given), name).toBe(before);
    });
    fc.assert(property, { numRuns: 150 });
  }
});

/** Whether `partial` says nothing that `whole` contradicts. */
function agrees(partial, whole) {
  if (partial === UNKNOWN) return true;
  if (typeof partial !== 'object' || partial === null || typeof whole !== 'object' || whole === null) {
    // An unknown text among numbers turns them into texts, which serve wherever the numbers would.
    return String(partial) === String(whole);
  }
  const keys = Object.keys(partial);
  return keys.join() === Object.keys(whole).join() && keys.every((key) => agrees(partial[key], whole[key]));
}

function blurred(value, choices) {
  if (choices.next().value) return UNKNOWN;
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => blurred(item, choices));
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, blurred(item, choices)]));
}

const variables = ['a', 'b', 'c'].map((name) => ({ is: 'reference', name: `var.${name}` }));
const plainCalls = Object.entries(FUNCTIONS)
  .filter(([, { takes }]) => takes !== undefined)
  .flatMap(([name, { arity }]) =>
    [1, 2, 3]
      .filter((length) => length >= arity[0] && length <= (arity[1] ?? arity[0]))
      .map((length) => ({ is: 'call', name, args: variables.slice(0, length) })),
  );

test.for([
  ['any expression', expressions],
  ['the functions that take unknown values', fc.constantFrom(...plainCalls)],
])('what a plan takes as known is what the apply finds, in %s', ([, candidates]) => {
  const choices = fc.array(fc.constantFrom(false, false, true), { minLength: 12, maxLength: 12 });
  let compared = 0;
  const property = fc.property(candidates, fc.tuple(values, values, values), choices, (expression, given, hide) => {
    const whole = outcomeOf(() => evaluate(expression, scopeWith(...given)));
    const hidden = hide.values();
    const partial = outcomeOf(() => evaluate(expression, scopeWith(...given.map((value) => blurred(value, hidden)))));
    if (whole.fault || partial.fault) return true;
    compared++;
    return agrees(partial.value, whole.value);
  });
  fc.assert(property, { numRuns: 10_000 });
  expect(compared).toBeGreaterThan(1000);
});

const lists = fc.array(texts);
const maps = fc.dictionary(texts, values, { noNullPrototype: true });

test.for([
  ['join(var.b, split(var.b, var.a))', 'var.a', [texts, texts]],
  ['base64decode(base64encode(var.a))', 'var.a', [texts]],
  ['jsondecode(jsonencode(var.a))', 'var.a', [values]],
  ['zipmap(keys(var.a), values(var.a))', 'var.a', [maps]],
  ['{ for key, value in var.a : key => value }', 'merge(var.a)', [maps]],
  ['[for item in var.a : item.id]', 'var.a[*].id', [fc.array(fc.record({ id: values }))]],
  ['flatten(chunklist(var.a, var.b))', 'var.a', [lists, fc.nat(5)]],
  ['tolist(toset(reverse(var.a)))', 'sort(distinct(var.a))', [lists]],
  ['setunion(setsubtract(var.a, var.b), setintersection(var.a, var.b))', 'toset(var.a)', [lists, lists]],
  ['parseint(format("%x", var.a), 16)', 'var.a', [fc.integer()]],
  ['cidrsubnets("10.0.0.0/8", 8, 8, 8)[var.a]', 'cidrsubnet("10.0.0.0/8", 8, var.a)', [fc.nat(2)]],
  ['tostring(var.a) * 2 + tostring(var.b)', 'var.a * 2 + var.b', [fc.integer(), fc.integer()]],
])('%s is always %s', ([left, right, given]) => {
  fc.assert(
    fc.property(fc.tuple(...given), (args) => {
      expect(valueOfText(left, ...args)).toEqual(valueOfText(right, ...args));
    }),
  );
});

test.for([
  ['[for a in range(999) : [for b in range(999) : [for c in range(999) : 0 if false]]]', 'too many steps'],
  ['try([for a in range(999) : [for b in range(999) : [for c in range(999) : 0 if false]]], 1)', 'too many steps'],
  ['setproduct(range(999), range(999), range(999))', 'expands past the limit'],
  ['format("%999999999s", "a")', 'expands past the limit'],
  ['replace(var.a, "a", var.a)', 'expands past the limit'],
  ['replace(var.a, "/a/", var.a)', 'expands past the limit'],
  ['join(var.a, split("", var.a))', 'expands past the limit'],
  ['[for a in range(999) : var.a]', 'expands past the limit'],
  ['jsondecode(replace(var.a, "a", "["))', 'levels of nesting'],
  ['regex("(a+)+b", var.a)', 'does not match'],
])('%s is stopped', ([text, cause]) => {
  expect(() => valueOfText(text, 'a'.repeat(50_000))).toThrow(cause);
});

test('a template file can neither see the stack nor include itself', () => {
  const render = (text) => () =>
    evaluate(
      { is: 'call', name: 'templatefile', args: ['t', {}].map((value) => ({ is: 'literal', value })) },
      scopeOf({ 'var.a': 1 }, { t: text }),
    );
  expect(render('${var.a}')).toThrow(new ExpressionError('templatefile("t"): var.a has no value here'));
  expect(render('${templatefile("t", {})}')).toThrow('cannot call templatefile');
});
