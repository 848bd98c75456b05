// Works out each variable's value from the same places as Terraform, in the same order.
import { join } from 'node:path';
import { type Expression, ExpressionError } from '../../language/expression/syntax.js';
import { booleanIn } from '../../language/expression/value.js';
import { type Issue, StackError } from '../../language/issues.js';
import { didYouMean } from '../../language/suggest.js';
import type { ParsedFile } from '../../language/yaml.js';
import { readYamlFile } from '../../load.js';
import { definedEntries, isObject, type Json, mapValues } from '../../model/json.js';
import { type Configuration, issueAt, type SourceBlock } from './configuration.js';
import { filesIn, readTerraformFile, refusal } from './files.js';
import { conform, nameOfType, parseType } from './types.js';
import { constantOf } from './values.js';

export interface VariableSources {
  /** As Terraform's `-var` takes them: a list or a map is written in HCL. */
  variables?: Record<string, string>;
  /** `.tfvars`, JSON or YAML. */
  variableFiles?: string[];
  /** Where `TF_VAR_name` is looked for. */
  environment?: Record<string, string | undefined>;
}

export interface Variable {
  block: SourceBlock;
  /** Undefined where it has none. */
  value?: Json;
  /** Why its value is of no use. That matters only if something reads it. */
  fault?: Issue;
  /** Undefined where it has a fault. */
  type?: Expression;
  isSensitive: boolean;
  /** The value was given by name, and not found in a file or the environment. */
  isExplicit: boolean;
}

interface Given {
  origin: string;
  form: 'hcl' | 'plain' | 'typed';
  value: Json;
}

/** @throws StackError */
export async function readVariables(
  { folder, blocks }: Configuration,
  { variables = {}, variableFiles = [], environment = {} }: VariableSources,
): Promise<{ variables: Map<string, Variable>; notices: Issue[] }> {
  const declared = blocks.filter(({ type }) => type === 'variable');
  const names = declared.flatMap(({ labels }) => labels);
  const given = new Map<string, Given[]>(names.map((name) => [name, []]));
  const notices: Issue[] = [];

  for (const name of names) {
    const value = environment[`TF_VAR_${name}`];
    if (value !== undefined) given.get(name)?.push({ origin: `TF_VAR_${name}`, form: 'typed', value });
  }
  const automatic = [
    ...filesIn(folder, /^terraform\.tfvars(\.json)?$/),
    ...filesIn(folder, /\.auto\.tfvars(\.json)?$/),
  ];
  for (const file of [...automatic.map((name) => join(folder, name)), ...variableFiles]) {
    for (const [name, value] of await readVariableFile(file)) {
      const message = `ignored, as there is no such variable${didYouMean(name, names)}`;
      if (!given.get(name)?.push(value)) notices.push({ path: [name], file, message });
    }
  }
  for (const [name, value] of Object.entries(variables)) {
    if (given.get(name)?.push({ origin: '--var', form: 'typed', value })) continue;
    throw StackError.at(['variables', name], `the configuration has no such variable${didYouMean(name, names)}`);
  }
  const resolved = declared.map((block) => variableOf(block, given.get(block.labels[0] ?? '')?.at(-1)));
  return { variables: new Map(resolved.map((variable) => [variable.block.address, variable])), notices };
}

/**
 * Reads a `.tfvars` file for a stack file, whose variables have no types.
 *
 * @throws StackError
 */
export async function readTfvars(file: string): Promise<ParsedFile> {
  const { content } = await readTerraformFile(file);
  const value = mapValues(content, (written = null, name) => {
    try {
      return constantOf(written);
    } catch (error) {
      throw error instanceof ExpressionError ? refusal(file, `${name}: ${error.message}`) : error;
    }
  });
  return { value, locate: (issue) => ({ ...issue, file }) };
}

async function readVariableFile(file: string): Promise<[string, Given][]> {
  const isYaml = /\.ya?ml$/i.test(file);
  const content = isYaml ? (readYamlFile(file).value ?? {}) : (await readTerraformFile(file)).content;
  if (!isObject(content)) throw refusal(file, 'expected a map of variables');
  const form = isYaml || file.endsWith('.json') ? 'plain' : 'hcl';
  return definedEntries(content).map(([name, value]) => [name, { origin: file, form, value }]);
}

function variableOf(block: SourceBlock, given: Given | undefined): Variable {
  const { body, source } = block;
  const isSensitive = booleanIn(body.sensitive) === true || booleanIn(body.ephemeral) === true;
  const variable = { block, isSensitive, isExplicit: given?.origin === '--var' };
  let origin = 'its type';
  try {
    const type = parseType(body.type);
    const typeName = nameOfType(type);
    const read = (from: Given): Json => {
      origin = `the value from ${from.origin}`;
      const isCollection = !['string', 'number', 'bool', 'any'].includes(typeName);
      const looksLikeOne =
        typeName === 'any' && /^\s*[[{]/.test(String(from.value)) && typeof body.default === 'object';
      if (from.form === 'typed' && (isCollection || looksLikeOne)) return constantOf(`\${${from.value}\n}`);
      const value = from.form === 'hcl' ? constantOf(from.value) : from.value;
      // A map could once be written as a block.
      return typeName === 'map' && Array.isArray(value) && value.length === 1 ? (value[0] ?? null) : value;
    };
    let value = given && read(given);
    if (body.default !== undefined && (value === undefined || (value === null && booleanIn(body.nullable) === false))) {
      value = read({ origin: 'its default', form: source.isJson ? 'plain' : 'hcl', value: body.default });
    }
    return { ...variable, type, value: value === undefined ? undefined : conform(value, type) };
  } catch (error) {
    if (!(error instanceof ExpressionError)) throw error;
    return { ...variable, fault: issueAt(block, [], `${origin}: ${isSensitive ? 'does not fit' : error.message}`) };
  }
}
