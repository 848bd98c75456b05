// Terraform and Holdfast are given the same expressions. They have to agree on each one's value and type, on which of
// its parts are unknown or marked, and on which have a fault. EXPRESSIONS_SEED and EXPRESSIONS_COUNT set the random ones.
import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { diskAt } from '../../src/disk.js';
import { FUNCTIONS } from '../../src/language/functions/index.js';
import { convert } from '../../src/language/values/convert.js';
import { fromPlain } from '../../src/language/values/plain.js';
import { Mark, Unknown, withMarks } from '../../src/language/values/value.js';
import { evaluateText, scopeOver, typeIn, valueOrFault } from '../support/evaluating.js';
import { typedDefaults, typedExpressions, UNKNOWNS } from '../support/typed-expressions.js';
import { consoleWith, outcomeOfProbed, probed, REFUSED } from './console.js';

const SEED = Number(process.env.EXPRESSIONS_SEED ?? 1);
const COUNT = Number(process.env.EXPRESSIONS_COUNT ?? 1500);

/** Where Holdfast differs on purpose. `spoils` finds the random expressions that it can show in. */
const DIFFERENCES: { name: string; example: string; spoils?: RegExp }[] = [
  { name: 'numbers have 154 decimal digits, not 512 bits', example: '1 / 3 * 3 == 1' },
  {
    name: 'what a sensitive key picks from an object is sensitive, as it is from a map',
    example: '{ a = 1, b = 2 }[sensitive("a")]',
    spoils: /\[(sensitive\(|\(var\.ephemeral)[^[\]]*\](?<=\)\[[^[\]]*\])/,
  },
  {
    name: 'an unknown result of yamlencode or strcontains is sure not to be null',
    example: 'yamlencode(var.unknown_string) == null',
    spoils: /(yamlencode|strcontains)\(.*var\.unknown/,
  },
  {
    name: 'jsondecode does not tell a type from the start of an unknown text',
    example: 'jsondecode(jsonencode("a${var.unknown_string}"))',
    spoils: /jsondecode\(.*var\.unknown/,
  },
  {
    name: 'matchkeys waits for the keys to search for',
    example: 'matchkeys(["a"], ["k"], [var.unknown_string])',
    spoils: /matchkeys\(.*var\.unknown/,
  },
  { name: 'a set does not hold both 0 and -0', example: 'toset([0, -0])' },
  { name: 'merge takes a null object by itself', example: 'merge(convert(null, object({ a = string })))' },
  {
    name: 'flatten waits for a sensitive value of unknown type',
    example: 'flatten([sensitive(var.unknown_any)])',
    spoils: /flatten\(.*sensitive\(.*var\.unknown/,
  },
  {
    name: 'a for directive over a sensitive list is sensitive before the list is known',
    example: '"%{ for x in sensitive(var.unknown_list_string_) }a%{ endfor }"',
    spoils: /%\{ for (?=.*var\.unknown).*(sensitive|ephemeral)/,
  },
  {
    name: 'abs keeps the mark of an unknown number',
    example: 'abs(sensitive(var.unknown_number))',
    spoils: /abs\((?=.*var\.unknown).*(sensitive|ephemeral)/,
  },
  {
    name: 'a fault that the apply is sure to meet can be found in the plan',
    example: '{ for x in [var.unknown_string, null] : x => 1 }',
  },
  { name: 'or be left for the apply to find', example: 'parseint([var.unknown_number], 16)' },
  {
    name: 'types that can still turn out the same are not yet unequal',
    example: '[var.unknown_any, 1] == [1, var.unknown_any]',
  },
  {
    name: 'a set with unknown items converts to the list that was asked for',
    example: 'convert(toset([var.unknown_number, 1]), list(string))',
  },
  {
    name: 'a branch becomes the type that both branches can become',
    example: 'false ? tomap({}) : { a = { b = 1 }, c = tomap({ b = 2 }) }',
    spoils: /[?:] \(to(map\(\{ +\}|list\(\[\])\)\)/,
  },
];

const HERE = new URL('.', import.meta.url);
const TABLE = readdirSync(HERE)
  .filter((name) => /^expressions.*\.txt$/.test(name))
  .flatMap((name) => readFileSync(new URL(name, HERE), 'utf8').split(/\n(?! )/))
  .filter((text) => text !== '' && !text.startsWith('#'))
  .map((text) => ({
    text: text.replaceAll('\n ', '\n').replace(/^refused: /, ''),
    isRefused: text.startsWith('refused: '),
  }));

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

function holdfastsOutcome(text: string, folder: string): string {
  const scope = scopeOver(VALUES, { disk: diskAt(folder, new Map()), now: Date.now, random: randomBytes });
  const value = valueOrFault(() => evaluateText(probed(text), scope));
  return value instanceof Error ? REFUSED : outcomeOfProbed(value);
}

type Case = { text: string; terraform: string; holdfast: string };

function isAllowed({ text, terraform, holdfast }: Case): boolean {
  // Terraform compares the attributes of two objects in a random order, and gives up at the first that is unknown.
  const isDownToChance = /[=!]=|contains\(|index\(/.test(text) && /[{,] [abc] = (sensitive\()?var\.unknown/.test(text);
  const isFaultDeferred =
    [terraform, holdfast].includes(REFUSED) &&
    [terraform, holdfast].some((one) => one.startsWith('[ (known after apply)'));
  return isDownToChance || isFaultDeferred || DIFFERENCES.some(({ spoils }) => spoils?.test(text));
}

async function compare(expressions: string[]) {
  const { terraform, outcomes } = await consoleWith(CONFIGURATION);
  const expected = await outcomes(expressions);
  const all = expressions.map((text, at) => ({
    text,
    terraform: expected[at],
    holdfast: holdfastsOutcome(text, terraform.folder),
  }));
  const differences = all.filter(({ terraform, holdfast }) => terraform !== holdfast);
  return { all, differences: differences.sort((a, b) => a.text.length - b.text.length) };
}

test('Holdfast has the functions that Terraform lists, and the table calls each', async () => {
  const { terraform } = await consoleWith({});
  const listed = Object.keys(JSON.parse(await terraform('metadata', 'functions', '-json')).function_signatures);
  const names = listed.filter((name) => !name.startsWith('core::'));
  const unlisted = ['holdfast::blocks', 'holdfast::contents', 'list', 'map'];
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
  expect(differences.filter((one) => !isAllowed(one))).toEqual([]);
  expect(differences.length).toBeLessThan(COUNT / 100);
  expect(all.filter(({ terraform }) => terraform !== REFUSED).length).toBeGreaterThan(COUNT / 2);
});

test('they differ where they are meant to', async () => {
  const { all } = await compare(DIFFERENCES.map(({ example }) => example));
  expect(DIFFERENCES.filter((_, at) => all[at].terraform === all[at].holdfast).map(({ name }) => name)).toEqual([]);
});

test("they agree on what a variable's type makes of a value, with the defaults of optional attributes", async () => {
  const cases = typedDefaults(SEED, Math.ceil(COUNT / 3));
  const { terraform, outcomes } = await consoleWith({});
  const refused = new Set<number>();
  const write = (name: string, line: (at: number) => string): void =>
    writeFileSync(
      join(terraform.folder, name),
      cases.map((_, at) => (refused.has(at) ? '\n' : `${line(at)}\n`)).join(''),
    );
  const writeBoth = (): void => {
    write('variables.tf', (at) => `variable "case_${at}" { type = ${cases[at].type} }`);
    write('terraform.tfvars', (at) => `case_${at} = ${cases[at].value}`);
  };
  // The first finds the faults in the types, and the second those in the values.
  for (const command of ['validate', 'plan']) {
    writeBoth();
    const report: string = await terraform(command, '-json').catch(({ message }) => message);
    for (const [, line] of report.matchAll(/"start":\s*\{\s*"line":\s*(\d+)/g)) refused.add(Number(line) - 1);
  }
  writeBoth();
  const expected = await outcomes(cases.map((_, at) => (refused.has(at) ? '[][0]' : `var.case_${at}`)));

  const all = cases.map(({ type, value }, at) => {
    const converted = valueOrFault(() => convert(evaluateText(value), typeIn(type)));
    const shown =
      converted instanceof Error ? converted : evaluateText(probed('var.one'), scopeOver({ 'var.one': converted }));
    return {
      type,
      value,
      terraform: expected[at],
      holdfast: shown instanceof Error ? REFUSED : outcomeOfProbed(shown),
    };
  });
  expect(all.filter(({ terraform, holdfast }) => terraform !== holdfast).slice(0, 10)).toEqual([]);
  expect(refused.size).toBeGreaterThan(0);
  expect(refused.size).toBeLessThan(cases.length / 2);
});
