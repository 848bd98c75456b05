// Terraform and Holdfast are given the same expressions. They have to agree on each one's value and type, on which of
// its parts are unknown or marked, and on which have a fault. EXPRESSIONS_SEED and EXPRESSIONS_COUNT set the random ones.
import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { fail } from '../../src/language/faults.js';
import { FUNCTIONS } from '../../src/language/functions/index.js';
import { fromPlain } from '../../src/language/values/plain.js';
import { Mark, Unknown, withMarks } from '../../src/language/values/value.js';
import { evaluateText, scopeOver, typeIn, valueOrFault } from '../support/evaluating.js';
import { typedExpressions, UNKNOWNS } from '../support/typed-expressions.js';
import { consoleWith, outcomeOfProbed, probed, REFUSED } from './console.js';

const SEED = Number(process.env.EXPRESSIONS_SEED ?? 1);
const COUNT = Number(process.env.EXPRESSIONS_COUNT ?? 1500);

const HERE = new URL('.', import.meta.url);
const TABLE = readdirSync(HERE)
  .filter((name) => /^expressions.*\.txt$/.test(name))
  .flatMap((name) => readFileSync(new URL(name, HERE), 'utf8').split(/\n(?! )/))
  .filter((text) => text !== '' && !text.startsWith('#'))
  .map((text) => ({ text: text.replaceAll('\n ', '\n').replace(/^refused: /, ''), isRefused: text.startsWith('refused: ') }));

const VARIABLES = {
  zones: ['a', 'b', 'c'],
  sizes: { small: 1, large: 8 },
  nodes: [
    { name: 'web', disks: [10, 20] },
    { name: 'db', disks: [30] },
  ],
  none: null,
};

const FILES: Record<string, string> = {
  'boot.tftpl': [
    '#!/bin/sh',
    'echo "${upper(name)}" $${HOME} \\n',
    '%{ for port in ports ~}',
    '  open ${port}',
    '',
    '%{ endfor ~}',
    '',
    '%{~ for key, value in env }${key}=${value} %{ endfor }',
    '',
  ].join('\n'),
};

const CONFIGURATION = {
  ...FILES,
  'main.tf': '',
  'variables.tf.json': JSON.stringify({
    variable: {
      ...Object.fromEntries(Object.entries(VARIABLES).map(([name, value]) => [name, { default: value }])),
      ...Object.fromEntries(Object.entries(UNKNOWNS).map(([name, type]) => [name, { type }])),
      ephemeral: { default: true, ephemeral: true },
    },
  }),
};

const VALUES = Object.fromEntries([
  ...Object.entries(VARIABLES).map(([name, value]) => [`var.${name}`, fromPlain(value)]),
  ...Object.entries(UNKNOWNS).map(([name, type]) => [`var.${name}`, new Unknown(typeIn(type))]),
  ['var.ephemeral', withMarks(true, Mark.ephemeral)],
]);

function holdfastsOutcome(text: string): string {
  const scope = scopeOver(VALUES, { disk: (path) => FILES[path] ?? fail('there is no such file') });
  const value = valueOrFault(() => evaluateText(probed(text), scope));
  return value instanceof Error ? REFUSED : outcomeOfProbed(value);
}

async function compare(expressions: string[]) {
  const expected = await (await consoleWith(CONFIGURATION)).outcomes(expressions);
  const all = expressions.map((text, at) => ({ text, terraform: expected[at], holdfast: holdfastsOutcome(text) }));
  const differences = all.filter(({ terraform, holdfast }) => terraform !== holdfast);
  if (process.env.DUMP) (await import('node:fs')).appendFileSync(process.env.DUMP, `#### ${differences.length} of ${all.length}; refused ${all.filter((c) => c.terraform === REFUSED).length}\n` + differences.sort((a, b) => a.text.length - b.text.length).slice(0, Number(process.env.TOP ?? 30)).map((d) => { let at = 0; while (d.terraform[at] === d.holdfast[at]) at++; at = Math.max(0, at - 70); return `${d.text.replaceAll('unknown_', '?').slice(0, 400)}\n  T ${d.terraform.slice(at, at + 200)}\n  H ${d.holdfast.slice(at, at + 200)}\n`.replaceAll('(known after apply)', '?'); }).join('')); // DUMP
  return { all, differences: differences.sort((a, b) => a.text.length - b.text.length).slice(0, 10) };
}

test('Holdfast has the functions that Terraform lists, and the table calls each', async () => {
  const { terraform } = await consoleWith({});
  const listed = Object.keys(JSON.parse(await terraform('metadata', 'functions', '-json')).function_signatures);
  const names = listed.filter((name) => !name.startsWith('core::'));
  const unlisted = ['holdfast::blocks', 'list', 'map'];
  expect([...Object.keys(FUNCTIONS), 'can', 'try'].sort()).toEqual([...names, ...unlisted].sort());
  const texts = TABLE.map(({ text }) => text).join();
  expect(names.filter((name) => !new RegExp(`\\b${name}\\(`).test(texts))).toEqual([]);
});

test('they agree on the table of awkward cases', async () => {
  const { all, differences } = await compare(TABLE.map(({ text }) => text));
  expect(differences).toEqual([]);
  expect(all.filter(({ terraform }, at) => (terraform === REFUSED) !== TABLE[at].isRefused)).toEqual([]);
});

test.for([
  ['known', { unknown: 0, marked: 0 }],
  ['unknown', { unknown: 12, marked: 0 }],
  ['marked', { unknown: 0, marked: 10 }],
  ['unknown and marked', { unknown: 8, marked: 8 }],
] as const)(`they agree on random expressions with %s parts, from seed ${SEED}`, async ([, oddities]) => {
  const { all, differences } = await compare(typedExpressions(SEED, COUNT, oddities));
  expect(differences).toEqual([]);
  expect(all.filter(({ terraform }) => terraform !== REFUSED).length).toBeGreaterThan(COUNT / 2);
});
