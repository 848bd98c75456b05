import type { Json } from '../model/json.js';
import { type LoadedStack, loadStackFile } from '../stack/load.js';
import { parseYaml } from '../stack/yaml.js';
import { UsageError } from './exit.js';
import type { StackOptions } from './options.js';

export function loadFromFlags(file: string, options: StackOptions): LoadedStack {
  return loadStackFile(file, {
    variables: Object.fromEntries((options.var ?? []).map(parseVariable)),
    variableFiles: options.varFile,
    deadline: options.deadline,
    onFailure: options.onFailure,
    startNew: options.new,
  });
}

/** A list or a map is written as in YAML. Anything else is text, which serves wherever a number or a boolean would. */
function parseVariable(flag: string): [string, Json] {
  const at = flag.indexOf('=');
  if (at < 1) throw new UsageError(`--var takes NAME=VALUE, not "${flag}"`);
  const [name, text] = [flag.slice(0, at), flag.slice(at + 1)];
  return [name, /^(\[.*\]|\{.*\})$/s.test(text) ? parseYaml(text, `--var ${name}`).value : text];
}
