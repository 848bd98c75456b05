import { homedir } from 'node:os';
import { dirname, resolve } from 'node:path';
import { catalogWith } from './kinds/ec2/schemas.js';
import type { KindSchema } from './kinds/schema.js';
import { compileStack } from './language/compile.js';
import type { ReadFile } from './language/expression/functions.js';
import { ExpressionError } from './language/expression/syntax.js';
import { type Issue, StackError } from './language/issues.js';
import { LIMITS } from './language/limits.js';
import { type ParsedFile, parseYaml } from './language/yaml.js';
import { definedEntries, isObject, type Json, own } from './model/json.js';
import type { Submission } from './model/protocol.js';
import { readUtf8 } from './read-file.js';

export interface LoadOptions extends Omit<Submission, 'document' | 'files'> {
  /** YAML or JSON files of variables, or files already parsed. Later ones win, and `variables` wins over them all. */
  variableFiles?: (string | ParsedFile)[];
  /** A team's own kinds, which its workers have to be given too. */
  kinds?: readonly KindSchema[];
}

/** A stack that has passed every offline check. */
export interface LoadedStack {
  name: string;
  region: string;
  addresses: string[];
  submission: Submission;
}

/**
 * Reads and checks a stack file, along with every file that it names.
 *
 * @throws StackError, with a file and a line for each issue
 */
export function loadStackFile(file: string, { variableFiles = [], ...options }: LoadOptions = {}): LoadedStack {
  const parsed = readYamlFile(file);
  if (parsed.value === null) throw new StackError([{ path: [], file, message: 'is empty' }]);
  const origins = new Map<string, ParsedFile>();
  const fromFiles = variableFiles.flatMap((given) => {
    const source = typeof given === 'string' ? readYamlFile(given) : given;
    const values = source.value ?? {};
    if (!isObject(values)) throw new StackError([source.locate({ path: [], message: 'expected a map of variables' })]);
    for (const name of Object.keys(values)) origins.set(name, source);
    return definedEntries(values);
  });
  const variables = Object.fromEntries([...fromFiles, ...definedEntries(options.variables ?? {})]);

  const locate = (issue: Issue): Issue => {
    if (issue.path[0] !== 'options') return parsed.locate(issue);
    const [, option, ...path] = issue.path;
    const origin = option === 'variables' ? origins.get(String(path[0])) : undefined;
    return origin && !own(options.variables ?? {}, String(path[0]))
      ? origin.locate({ ...issue, path })
      : { ...issue, path: issue.path.slice(1) };
  };
  try {
    return loadStack(parsed.value, { ...options, variables }, dirname(file));
  } catch (error) {
    throw error instanceof StackError ? new StackError(error.issues.map(locate)) : error;
  }
}

/**
 * Checks a stack given as data, and reads the paths that it passes to `file()` from `directory`.
 *
 * @throws StackError
 */
export function loadStack(
  document: Json,
  { kinds, ...options }: Omit<LoadOptions, 'variableFiles'> = {},
  directory = '.',
): LoadedStack {
  const files = new Map<string, string>();
  const { name, region, blocks } = compileStack(
    catalogWith(kinds),
    { ...options, document },
    fileReader(directory, files),
  );
  const addresses = blocks.map(({ address }) => address);
  return { name, region, addresses, submission: { ...options, document, files: Object.fromEntries(files) } };
}

/** Reads what `file()` names, and keeps it in `files`. */
export function fileReader(directory: string, files = new Map<string, string>()): ReadFile {
  return (path) => {
    const expanded = path.replace(/^~(?=[\\/])/, () => homedir());
    try {
      const text = files.get(path) ?? readText(resolve(directory, expanded));
      files.set(path, text);
      return text;
    } catch (error) {
      throw new ExpressionError(`file("${path}"): ${reasonOf(error)}`);
    }
  };
}

/**
 * Checks a stack that someone else sent. It reads no disk: `file()` sees only the submission's own `files`.
 *
 * @throws StackError
 */
export function loadSubmission(submission: Submission, { kinds }: Pick<LoadOptions, 'kinds'> = {}): LoadedStack {
  const { name, region, blocks } = compileStack(catalogWith(kinds), submission);
  return { name, region, addresses: blocks.map(({ address }) => address), submission };
}

/** @throws StackError */
export function readYamlFile(file: string): ParsedFile {
  return parseYaml(readTextFile(file), file);
}

/** @throws StackError */
export function readTextFile(file: string, mostBytes: number = LIMITS.bytes): string {
  try {
    return readText(file, mostBytes);
  } catch (error) {
    throw new StackError([{ path: [], file, message: reasonOf(error) }]);
  }
}

/** A BOM and CRLF are dropped, so that a stack and its user data are the same from any checkout. */
function readText(path: string, mostBytes: number = LIMITS.bytes): string {
  return readUtf8(path, mostBytes).replace(/\r\n?/g, '\n');
}

const REASONS: Record<string, string> = {
  ENOENT: 'no such file',
  EISDIR: 'is a folder, not a file',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'is not UTF-8 text: save it as UTF-8',
};

function reasonOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return ('code' in error && REASONS[String(error.code)]) || error.message;
}
