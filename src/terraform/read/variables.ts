// Takes each variable's value from the same places as Terraform, in the same order.
import { join } from 'node:path';
import { ExpressionError } from '../../language/faults.js';
import { type Issue, MOST_ISSUES, StackError } from '../../language/issues.js';
import { SourceText } from '../../language/source-text.js';
import { didYouMean } from '../../language/suggest.js';
import { parseExpression } from '../../language/syntax/parse.js';
import type { ParsedFile } from '../../language/yaml.js';
import { definedEntries, isObject, type Json } from '../../model/json.js';
import { readTextFile, readYamlFile } from '../../text-files.js';
import { argumentOf, bareText, type SourceBlock } from './blocks.js';
import { plainOf } from './draft.js';
import { filesIn, parseHcl, refusal } from './files.js';
import type { Findings } from './findings.js';
import type { Environment } from './installed.js';
import { parseJsonValues } from './json.js';
import { asMap } from './spellings.js';

export type VariableFile = Pick<ParsedFile, 'value' | 'locate'>;

export interface VariableSources {
  /** As Terraform's `-var` takes them: a list or a map is written in HCL. */
  variables?: Record<string, string>;
  /** `.tfvars`, JSON or YAML. `variables` wins over them. */
  variableFiles?: string[];
  /** Files and single variables in any order, as on a command line. They win over both, and later ones win. */
  assignments?: ({ file: string } | { name: string; text: string })[];
  /** Where `TF_VAR_name`, `TF_WORKSPACE` and `TF_DATA_DIR` are looked for. */
  environment?: Environment;
}

export interface Given {
  value: Json;
  /** Unset for one from the environment, or given by name. */
  file?: VariableFile;
  /** It was given by name, and not found in a file or the environment. */
  isExplicit: boolean;
}

/** @param wanted Whether a variable's value is of any use. Those of the others are not even parsed. */
export function readVariables(
  folder: string,
  declared: ReadonlyMap<string, SourceBlock>,
  wanted: (name: string) => boolean,
  { variables = {}, variableFiles = [], assignments = [], environment = {} }: VariableSources,
  findings: Findings,
): Map<string, Given> {
  const latest = new Map<string, Given | { text: string; origin: string }>();
  const lacking = (name: string): string => `no such variable${didYouMean(name, [...declared.keys()])}`;
  for (const name of declared.keys()) {
    const text = environment[`TF_VAR_${name}`];
    if (text !== undefined) latest.set(name, { text, origin: `TF_VAR_${name}` });
  }
  let strays = 0;
  const automatic = [
    ...filesIn(folder, /^terraform\.tfvars(\.json)?$/),
    ...filesIn(folder, /\.auto\.tfvars(\.json)?$/),
  ];
  for (const source of [
    ...[...automatic.map((name) => join(folder, name)), ...variableFiles].map((file) => ({ file })),
    ...Object.entries(variables).map(([name, text]) => ({ name, text })),
    ...assignments,
  ]) {
    if ('name' in source) {
      if (declared.has(source.name)) latest.set(source.name, { text: source.text, origin: '--var' });
      else findings.fault(undefined, ['variables', source.name], `the configuration has ${lacking(source.name)}`);
      continue;
    }
    const file = findings.attempt(() => readVariableFile(source.file));
    for (const [name, value] of isObject(file?.value) ? definedEntries(file.value) : []) {
      if (declared.has(name)) latest.set(name, { value, file, isExplicit: false });
      else if (strays++ < MOST_ISSUES)
        findings.note({ path: [name], file: source.file, message: `ignored, as there is ${lacking(name)}` });
    }
  }

  const given = new Map<string, Given>();
  for (const [name, block] of declared) {
    const found = wanted(name) ? latest.get(name) : undefined;
    try {
      if (found)
        given.set(
          name,
          'text' in found ? { value: valueFrom(found.text, block), isExplicit: found.origin === '--var' } : found,
        );
    } catch (error) {
      if (!(error instanceof ExpressionError) || !found || !('text' in found)) throw error;
      findings.fault(
        block,
        [`var.${name}`],
        `the value from ${found.origin} has to be plain HCL, such as ["a", "b"] or { a = 1 }`,
      );
    }
  }
  return given;
}

/** Text stays text unless the variable's type says that it is something else than a string, a number or a bool. */
function valueFrom(text: string, variable: SourceBlock): Json {
  const type = argumentOf(variable, 'type');
  return !type || ['string', 'number', 'bool'].includes(bareText(type.value)) ? text : plainOf(parseExpression(text));
}

/**
 * Reads `.tfvars`, JSON or YAML. No line of it is ever quoted.
 *
 * @throws StackError
 */
export function readVariableFile(file: string): VariableFile {
  if (/\.ya?ml$/i.test(file)) {
    const parsed = readYamlFile(file);
    if (!isObject(parsed.value ?? {})) throw refusal(file, 'expected a map of variables');
    return parsed;
  }
  const source = new SourceText(file, readTextFile(file));
  source.conceal();
  const { attributes, blocks } = file.endsWith('.json')
    ? { attributes: parseJsonValues(source), blocks: [] }
    : parseHcl(source);
  const faults: Issue[] = [];
  const refuse = (name: string, at: number): [] => {
    faults.push({
      path: [name],
      message: 'has to be a plain value, with no reference and no function',
      ...source.position(at),
    });
    return [];
  };
  // A map could once be written as a block.
  const maps = blocks.flatMap((block) =>
    block.labels.length + block.blocks.length > 0 ? refuse(block.type, block.at) : [asMap(block)],
  );
  const assigned = [...attributes, ...maps];
  const entries = assigned.flatMap(({ name, value, at }) => {
    try {
      return [[name, plainOf(value)]];
    } catch (error) {
      if (error instanceof ExpressionError) return faults.length > MOST_ISSUES ? [] : refuse(name, at);
      throw error;
    }
  });
  if (faults.length > 0) throw new StackError(faults);
  return {
    value: Object.fromEntries(entries),
    locate: (issue) => ({ ...issue, ...source.position(assigned.find(({ name }) => name === issue.path[0])?.at ?? 0) }),
  };
}
