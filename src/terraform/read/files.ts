import { readdirSync, statSync } from 'node:fs';
import { StackError } from '../../language/issues.js';
import { checkExtent } from '../../language/limits.js';
import { parseYaml } from '../../language/yaml.js';
import { readTextFile } from '../../load.js';
import { isObject, type JsonObject } from '../../model/json.js';

export interface TerraformFile {
  file: string;
  text: string;
  isJson: boolean;
  /** In the shape of Terraform's JSON syntax. Its strings are still templates. */
  content: JsonObject;
}

export function refusal(file: string, message: string, line?: number): StackError {
  return new StackError([{ path: [], file, line, message }]);
}

/**
 * In Terraform's order, and without the hidden files that editors leave. A broken link is among them, so that it is
 * refused: passed over, its resources would be deleted.
 */
export function filesIn(folder: string, pattern: RegExp): string[] {
  return readdirSync(folder)
    .filter((name) => pattern.test(name) && !name.startsWith('.'))
    .filter((name) => !statSync(`${folder}/${name}`, { throwIfNoEntry: false })?.isDirectory())
    .sort();
}

/** @throws StackError */
export async function readTerraformFile(file: string): Promise<TerraformFile> {
  const text = readTextFile(file);
  const isJson = file.endsWith('.json');
  const content: unknown = isJson ? parseJson(text, file) : await parseHcl(text, file);
  if (!isObject(content)) throw refusal(file, 'expected a JSON object');
  // This refuses a key that is written twice, of which JSON.parse keeps the last: the first could hold resources.
  if (isJson) parseYaml(text, file);
  try {
    checkExtent([content]);
  } catch (error) {
    throw error instanceof StackError ? refusal(file, error.message) : error;
  }
  return { file, text, isJson, content };
}

/** The parser's own message quotes the text, which could be a credential. */
export function parseJson(text: string, file: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    const position = /at position (\d+)/.exec(String(error))?.[1];
    throw refusal(file, 'is not valid JSON', position ? lineAt(text, Number(position)) : undefined);
  }
}

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split('\n').length;
}

async function parseHcl(text: string, file: string): Promise<unknown> {
  // Importing it compiles megabytes of WebAssembly.
  const { parse } = await import('@cdktn/hcl2json');
  // It writes constants into the text around them, where `${"$"}{x}` would come out as an interpolation.
  const guarded = text.replace(/(?<!\$)\$\{\s*("[$%{]+")\s*\}/g, (_whole, signs) => `\${tostring(${signs})}`);
  try {
    return await parse('FILE', `${guarded}\n`);
  } catch (error) {
    const message = error instanceof Error ? error.message : String(error);
    const [, line, cause] = /FILE:(\d+),[\d,-]+: (.*?)(?: FILE:\d+,[\d,-]+: |\]?$)/s.exec(message) ?? [];
    if (!line || !cause) throw refusal(file, message);
    const lines = text.split('\n');
    const at = Math.min(Number(line), lines.length);
    const hint = lines[at - 1]?.includes('\u00a0') ? ' This line has a no-break space.' : '';
    throw refusal(file, cause.replace(/FILE:(\d+),[\d,-]*\d/g, 'line $1').replace(/\s+/g, ' ') + hint, at);
  }
}
