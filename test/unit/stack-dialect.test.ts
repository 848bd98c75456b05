// A stack that was applied with release 0.1.0 has to plan no change, so its expressions have to keep their values.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { STACK } from '../../src/language/evaluator/dialects.js';
import { evaluate } from '../../src/language/evaluator/evaluate.js';
import { fail } from '../../src/language/faults.js';
import { type Plain, UNKNOWN } from '../../src/language/plain.js';
import { parseTemplate } from '../../src/language/syntax/parse.js';
import { fromPlain, toPlain } from '../../src/language/values/plain.js';
import { agrees, blurred, scopeOver, valueOrFault } from '../support/evaluating.js';
import { type Arities, expressionsOver, plainCalls, values } from '../support/loose-expressions.js';
import { releasedBuild } from '../support/release.js';

const RUNS = Number(process.env.EXPRESSIONS_COUNT ?? 6000);

const folder = join(await releasedBuild(), 'dist/stack/expression');
const [{ FUNCTIONS }, parser, evaluator, bounds, syntax, released] = await Promise.all(
  ['functions', 'parse', 'evaluate', 'bounds', 'syntax', 'value'].map(
    (name) => import(pathToFileURL(join(folder, `${name}.js`)).href),
  ),
);

const ARITIES: Arities = Object.fromEntries(
  Object.keys(FUNCTIONS).map((name) => [name, [FUNCTIONS[name].arity[0], FUNCTIONS[name].arity.at(-1)]]),
);

const FILES = new Map([
  ['a', '${a}'],
  ['b', '%{ for item in a }${item + 1} %{ endfor }'],
]);

function swapped(value: unknown, from: symbol, to: symbol) {
  if (typeof value !== 'object' || value === null) return value === from ? to : value;
  if (Array.isArray(value)) return value.map((item) => swapped(item, from, to));
  return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, swapped(part, from, to)]));
}

function then(text: string, given: Plain[]): Plain | Error {
  const scope = {
    allowance: new bounds.Allowance(),
    resolve: (name: string) => swapped(given['abc'.indexOf(name.slice(-1))], UNKNOWN, released.UNKNOWN),
    readFile(path: string) {
      if (!FILES.has(path)) throw new syntax.ExpressionError('no such file');
      return FILES.get(path);
    },
  };
  try {
    return swapped(evaluator.evaluate(parser.parseTemplate(`\${${text}}`), scope), released.UNKNOWN, UNKNOWN);
  } catch (error) {
    if (error instanceof syntax.ExpressionError) return error;
    throw error;
  }
}

function now(text: string, [a, b, c]: Plain[]): Plain | Error {
  const scope = scopeOver(
    { 'var.a': fromPlain(a), 'var.b': fromPlain(b), 'var.c': fromPlain(c) },
    { dialect: STACK, disk: (path) => FILES.get(path) ?? fail('no such file') },
  );
  return valueOrFault(() => toPlain(evaluate(parseTemplate(`\${${text}}`), scope)));
}

const variables = fc.noBias(fc.tuple(values, values, values));
const calls = fc.noBias(fc.constantFrom(...plainCalls(ARITIES)));

const FAMILIES: [string, fc.Arbitrary<string>][] = [
  ['any expression', expressionsOver(ARITIES)],
  ['any function', calls],
];

// `can` and `try` make a value of a fault, so the two have to agree on faults as well.
test.for(FAMILIES)('%s has the value or the fault that it had', ([, expressions]) => {
  let accepted = 0;
  const property = fc.property(expressions, variables, (text, given) => {
    const [before, after] = [then(text, given), now(text, given)];
    if (before instanceof Error) return void expect(after).toBeInstanceOf(Error);
    accepted++;
    expect(after).toEqual(before);
  });
  fc.assert(property, { numRuns: RUNS });
  expect(accepted).toBeGreaterThan(RUNS / 10);
});

test.for(FAMILIES)('what was known of %s before an apply is still known', ([, expressions]) => {
  let compared = 0;
  const property = fc.property(expressions, variables, fc.infiniteStream(fc.nat(3)), (text, given, choices) => {
    const partly = given.map((value) => blurred(value, choices));
    const before = then(text, partly);
    if (before instanceof Error || then(text, given) instanceof Error) return;
    compared++;
    const after = now(text, partly);
    expect(after instanceof Error || !agrees(before, after) ? { before, after } : undefined).toBeUndefined();
  });
  fc.assert(property, { numRuns: RUNS });
  expect(compared).toBeGreaterThan(RUNS / 10);
});

test.for([
  '["10" == 10, " 1 " == 1, "yes" == true, "1.0" == "1", [1] == ["1"], toset(["a"]) == ["a"]]',
  '["${10 / 3}!", 0.1 + 0.2, 1 / 3 * 3, "${1e21}!", "${0.0000001}!", -0, 12345678901234567890, pow(1.1, 10), pow(2, 64)]',
  '[true ? 1 : "a", true ? [1] : {}, false && "x", true || [], "no" ? 1 : 2]',
  '[toset(["b", "a"])[0], element(toset([2, 1]), 0), concat(toset([1]), ["a"]), slice(toset([2, 1]), 0, 1), toset([1, true, [2]])]',
  '[for key, item in setproduct(toset(["b", "a"]), [2, 1]) : key]',
  '[contains([1], "1"), index(["true"], true), lookup(tomap({ a = "x" }), "b", 1), coalesce(1, true), concat(range(1), split(",", "a"))]',
  '["e\\u0301" == "é", length("e\\u0301"), substr("hello", -2, 0), trimspace("\\ufeffa"), signum(0.5), parseint(10, 16)]',
  '[format("%.2f %.0s %v %d", 2.675, "a", 1e21, " 7"), jsonencode([1e21, 1e-7]), base64decode("YQ"), alltrue([false, 5])]',
  '[cidrsubnets("fd00::/16", 48, 48), cidrhost("::ffff:0:0/96", 1), cidrsubnet("::ffff:0:0/96", 8, 1), cidrhost("::1.2.3.4/128", 0)]',
  '[can(cidrsubnet("10.0.0.0/16", 8, -1)), can(cidrhost("010.0.0.0/16", 1)), can(element([1], 1e17)), can(1 / 0), can(1 % 0)]',
  '[templatefile("a", { a = null, "1 x" = 1 }), templatefile("b", { a = ["1", " 2"] })]',
])('%s has the value that it had', (text) => {
  const before = then(text, []);
  expect(before).not.toBeInstanceOf(Error);
  expect(now(text, [])).toEqual(before);
});
