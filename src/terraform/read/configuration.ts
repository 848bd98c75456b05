// Reads a Terraform file or folder into a flat list of blocks.
import { statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { type Issue, type Path, StackError } from '../../language/issues.js';
import { definedEntries, isObject, type Json, type JsonObject, own } from '../../model/json.js';
import { filesIn, lineAt, readTerraformFile, refusal, type TerraformFile } from './files.js';

export interface SourceBlock {
  /** Such as `resource` or `variable`. Each local is a block of its own, with a `value`. */
  type: string;
  labels: string[];
  /** As references spell it, where they can: `aws_vpc.main`, `data.aws_ami.linux`, `var.size`, `output.ids`. */
  address: string;
  body: JsonObject;
  source: TerraformFile;
  /** Where it starts in the text, as near as a search finds it: the parser gives no positions. */
  offset: number;
}

export interface Configuration {
  folder: string;
  /** In the order in which they are written. */
  blocks: SourceBlock[];
}

const LABELS: Record<string, number> = {
  resource: 2,
  data: 2,
  ephemeral: 2,
  variable: 1,
  output: 1,
  provider: 1,
  module: 1,
  check: 1,
};
const NAMED_ONCE = ['resource', 'data', 'variable', 'local', 'output', 'module'];

/** Each takes a search of the file for its line. */
const MOST_BLOCKS = 2500;

/** @throws StackError */
export async function readConfiguration(path: string): Promise<Configuration> {
  const isFolder = statSync(path, { throwIfNoEntry: false })?.isDirectory();
  const files = isFolder ? filesIn(path, /\.tf(\.json)?$/).map((name) => join(path, name)) : [path];
  if (files.length === 0) throw refusal(path, 'holds no .tf or .tf.json file');

  const isOverride = (file: string): boolean => isFolder === true && /(^|_)override\.tf(\.json)?$/.test(basename(file));
  const blocks = new Map<string, SourceBlock>();
  const issues: Issue[] = [];
  for (const file of [...files.filter((name) => !isOverride(name)), ...files.filter(isOverride)]) {
    for (const block of blocksIn(await readTerraformFile(file))) {
      const canRepeat = !NAMED_ONCE.includes(block.type) && block.type !== 'provider';
      const key = canRepeat ? String(blocks.size) : `${block.address} ${block.body.alias ?? ''}`;
      const earlier = blocks.get(key);
      if (!earlier) blocks.set(key, block);
      else if (isOverride(file)) earlier.body = overridden(earlier.body, block.body);
      else issues.push(issueAt(block, [], `is already defined in ${earlier.source.file}`));
    }
  }
  if (issues.length > 0) throw new StackError(issues);
  return { folder: isFolder ? path : dirname(path), blocks: [...blocks.values()] };
}

/**
 * An override replaces whole arguments and all nested blocks of a type, static or dynamic, but only those settings of
 * `lifecycle` that it names.
 */
function overridden(base: JsonObject, override: JsonObject): JsonObject {
  const added = dynamicsIn(override);
  const named = new Set([...Object.keys(override), ...added.map(({ name }) => name)]);
  const dynamics = [...dynamicsIn(base).filter(({ name }) => !named.has(name)), ...added];
  const kept = definedEntries(base).filter(([name]) => name !== 'dynamic' && !named.has(name));
  const lifecycles = [...bodiesIn(base.lifecycle), ...bodiesIn(override.lifecycle)];
  return {
    ...Object.fromEntries(kept),
    ...override,
    ...(dynamics.length > 0 && { dynamic: dynamics.map(({ name, loop }) => ({ [name]: loop })) }),
    ...(lifecycles.length > 1 && { lifecycle: Object.assign({}, ...lifecycles) }),
  };
}

/** A body's `dynamic` blocks, each with the type of block that it makes. */
export function dynamicsIn(body: JsonObject): { name: string; loop: JsonObject }[] {
  return labelledBodies(body.dynamic, 1).map(({ labels: [name = ''], body: loop }) => ({ name, loop }));
}

function blocksIn(source: TerraformFile): SourceBlock[] {
  const blocks = definedEntries(withoutComments(source.content)).flatMap(([type, content]) => {
    const found = labelledBodies(content, own(LABELS, type) ?? 0);
    if (found.length === 0 && !isObject(content) && !Array.isArray(content)) {
      throw refusal(source.file, `"${type}" is not a block; give a file of variables with --var-file`);
    }
    if (type !== 'locals') return found.map((block) => ({ type, ...block }));
    return found.flatMap(({ body }) =>
      definedEntries(body).map(([name, value]) => ({ type: 'local', labels: [name], body: { value } })),
    );
  });
  if (blocks.length > MOST_BLOCKS)
    throw refusal(source.file, `over the limit of ${MOST_BLOCKS} blocks and locals in a file`);
  return blocks
    .map(({ type, labels, body }) => sourceBlock(type, labels, body, source))
    .sort((a, b) => a.offset - b.offset);
}

function sourceBlock(type: string, labels: string[], body: JsonObject, source: TerraformFile): SourceBlock {
  const address = (type === 'resource' ? labels : [type === 'variable' ? 'var' : type, ...labels]).join('.');
  const { text, isJson } = source;
  const header = new RegExp(`^[ \\t]*${[type, ...labels].map(escaped).join('"?[ \\t]+"?')}"?[ \\t]*\\{`, 'm');
  const offset =
    type === 'local'
      ? offsetOf(['locals', ...labels], text)
      : isJson
        ? offsetOf([type, ...labels], text)
        : Math.max(0, text.search(header));
  return { type, labels, address, body, source, offset };
}

function escaped(name: string): string {
  return name.replace(/[^\w]/g, '\\$&');
}

/** Finds each name after the one before it, as the name of an argument or a nested block. */
function offsetOf(names: Path, text: string, start = 0): number {
  return names.reduce((from: number, name) => {
    const pattern = new RegExp(`(?<![\\w.-])${escaped(String(name))}"?[ \\t]*[=:{"]`, 'g');
    pattern.lastIndex = from;
    return typeof name === 'string' ? (pattern.exec(text)?.index ?? from) : from;
  }, start);
}

export function issueAt({ address, source, offset }: SourceBlock, path: Path, message: string): Issue {
  const line = lineAt(source.text, offsetOf(path, source.text, offset));
  return { path: [address, ...path], message, file: source.file, line };
}

/** At each level, Terraform's JSON syntax takes an object or a list of them. */
export function labelledBodies(content: Json | undefined, depth: number): { labels: string[]; body: JsonObject }[] {
  return bodiesIn(content).flatMap((body) =>
    depth === 0
      ? [{ labels: [], body }]
      : Object.entries(body).flatMap(([label, inner]) =>
          labelledBodies(inner, depth - 1).map((found) => ({ ...found, labels: [label, ...found.labels] })),
        ),
  );
}

export function bodiesIn(content: Json | undefined): JsonObject[] {
  return [content].flat().filter(isObject).map(withoutComments);
}

function withoutComments(body: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(body).filter(([name]) => name !== '//'));
}

/** The text of something that names a thing and is not evaluated, with or without the old quotes. */
export function bareText(value: Json | undefined): string {
  return String(value).replace(/^\$\{\s*(.*?)\s*\}$/s, '$1');
}
