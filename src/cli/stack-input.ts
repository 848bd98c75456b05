// Terraform's code is imported only for Terraform's files, so that a stack file never waits for its parser.
import { statSync } from 'node:fs';
import { formatIssue, type Issue } from '../language/issues.js';
import { type ParsedFile, parseYaml } from '../language/yaml.js';
import { type LoadedStack, loadStackFile } from '../load.js';
import { type Json, mapValues } from '../model/json.js';
import type { ConvertOptions } from '../terraform/convert/index.js';
import { UsageError } from './exit.js';
import { loadKinds } from './kinds.js';
import type { StackOptions } from './options.js';
import { note } from './terminal.js';

/** Loads a stack file, or a Terraform file or folder. */
export async function loadFromFlags(path: string, options: StackOptions): Promise<LoadedStack> {
  const settings = { deadline: options.deadline, onFailure: options.onFailure, startNew: options.new };
  if (isTerraform(path)) {
    const { loadTerraform } = await import('../terraform/convert/index.js');
    const { notices, ...stack } = await loadTerraform(path, { ...terraformOptions(options), ...settings });
    noteIssues(notices);
    return stack;
  }
  if (options.name !== undefined || options.region !== undefined) {
    throw new UsageError('--name and --region are for a Terraform file or folder. A stack file states its own.');
  }
  return loadStackFile(path, {
    variables: mapValues(variablesIn(options), parseVariable),
    variableFiles: await Promise.all((options.varFile ?? []).map(variableFile)),
    kinds: await loadKinds(options.kinds),
    ...settings,
  });
}

export function terraformOptions(options: StackOptions): ConvertOptions {
  const { name = '', region, varFile } = options;
  return { name, region, variables: variablesIn(options), variableFiles: varFile, environment: process.env };
}

export function noteIssues(notices: Issue[]): void {
  note(...notices.map((issue) => `Note: ${formatIssue(issue)}`));
}

export function isTerraform(path: string): boolean {
  return /\.tf(\.json)?$/.test(path) || statSync(path, { throwIfNoEntry: false })?.isDirectory() === true;
}

async function variableFile(file: string): Promise<string | ParsedFile> {
  return file.endsWith('.tfvars') ? (await import('../terraform/read/variables.js')).readTfvars(file) : file;
}

function variablesIn({ var: flags = [] }: StackOptions): Record<string, string> {
  return Object.fromEntries(
    flags.map((flag) => {
      const at = flag.indexOf('=');
      if (at < 1) throw new UsageError(`--var takes NAME=VALUE, not "${flag}"`);
      return [flag.slice(0, at), flag.slice(at + 1)];
    }),
  );
}

/** A list or a map is written as in YAML. Anything else is text, which serves wherever a number or a boolean would. */
function parseVariable(text: string, name: string): Json {
  return /^(\[.*\]|\{.*\})$/s.test(text) ? parseYaml(text, `--var ${name}`).value : text;
}
