// Terraform's JSON syntax, read into the blocks that its native syntax gives.
import { ExpressionError } from '../../language/faults.js';
import { LIMITS } from '../../language/limits.js';
import type { SourceText } from '../../language/source-text.js';
import { type Expression, literal, mapChildren } from '../../language/syntax/ast.js';
import { parseTerraformTemplate } from '../../language/syntax/parse.js';
import { own } from '../../model/json.js';
import type { Argument, Place, SourceBlock } from './blocks.js';
import { parseJson, refusal } from './files.js';

type JsonNode = Place &
  ({ is: 'object'; members: Member[] } | { is: 'array'; items: JsonNode[] } | { is: 'scalar'; value: Expression });
type Member = { name: string; at: number; node: JsonNode };

/** How many labels each type of block takes. */
export const LABELS: Record<string, number> = {
  resource: 2,
  data: 2,
  ephemeral: 2,
  action: 2,
  variable: 1,
  output: 1,
  provider: 1,
  module: 1,
  check: 1,
  dynamic: 1,
  provisioner: 1,
};

/** JSON does not tell a block from a map. These are the language's own blocks, by the block that holds them. */
const NESTED: Record<string, string[]> = {
  check: ['assert', 'data'],
  dynamic: ['content'],
  lifecycle: ['precondition', 'postcondition'],
  locals: [],
  module: [],
  output: ['precondition'],
  required_providers: [],
  terraform: ['required_providers'],
  variable: ['validation'],
};
const NESTED_ANYWHERE = [
  'lifecycle',
  'timeouts',
  'connection',
  'provisioner',
  'dynamic',
  'default_tags',
  'ignore_tags',
];

/**
 * Gives the whole file as one block.
 *
 * @param kindsBlocks The names of the nested blocks that kinds have.
 * @throws StackError
 */
export function parseJsonConfiguration(source: SourceText, kindsBlocks: ReadonlySet<string>): SourceBlock {
  const blocksIn = (type: string, node: JsonNode, at: number, labels: string[] = []): SourceBlock[] => {
    if (node.is === 'array') return node.items.flatMap((item) => blocksIn(type, item, item.at, labels));
    if (node.is === 'scalar' && node.value.is === 'literal' && node.value.value === null) return [];
    if (node.is !== 'object') {
      const hint = labels.length === 0 ? '; give a file of variables with --var-file' : '';
      throw refusal(source.file, `"${type}" is not a block${hint}`, source.lineAt(at));
    }
    const members = node.members.filter(({ name }) => name !== '//');
    if (labels.length < (own(LABELS, type) ?? 0))
      return members.flatMap((member) => blocksIn(type, member.node, member.at, [...labels, member.name]));
    const block: SourceBlock = { type, labels, source, at, end: node.end, attributes: [], blocks: [] };
    for (const member of members) {
      const { name } = member;
      const isBlock =
        type === 'file' ||
        (own(NESTED, type)?.includes(name) ??
          ((NESTED_ANYWHERE.includes(name) || kindsBlocks.has(name)) && holdsObjects(member.node)));
      const isPlain = (type === 'variable' || type === 'output') && (name === 'default' || name === 'description');
      if (isBlock) for (const nested of blocksIn(name, member.node, member.at)) block.blocks.push(nested);
      else block.attributes.push(argumentFrom(member, isPlain));
    }
    return [block];
  };
  const root = readObject(source);
  const [file = { ...root, type: 'file', labels: [], attributes: [], blocks: [] }] = blocksIn('file', root, 0);
  return file;
}

/**
 * Reads a file of variables, in which no string is a template.
 *
 * @throws StackError
 */
export function parseJsonValues(source: SourceText): Argument[] {
  return readObject(source).members.map((member) => argumentFrom(member, true));
}

function holdsObjects(node: JsonNode): boolean {
  return node.is === 'array' ? node.items.length > 0 && node.items.every(holdsObjects) : node.is === 'object';
}

function argumentFrom({ name, at, node }: Member, isPlain: boolean): Argument {
  const { source, end } = node;
  const placed = (expression: Expression, start: number): Expression => ({
    ...mapChildren(expression, (child) => placed(child, start)),
    at: start,
  });
  const text = (value: string, start: number): Expression => {
    try {
      return placed(isPlain ? literal(value) : parseTerraformTemplate(value), start);
    } catch (error) {
      throw error instanceof ExpressionError ? refusal(source.file, error.message, source.lineAt(start)) : error;
    }
  };
  const expressionOf = (inner: JsonNode): Expression => {
    if (inner.is === 'array') return { is: 'list', items: inner.items.map(expressionOf), at: inner.at };
    if (inner.is === 'object')
      return { is: 'object', entries: inner.members.map((one) => [text(one.name, one.at), expressionOf(one.node)]) };
    const { value } = inner;
    return value.is === 'literal' && typeof value.value === 'string' ? text(value.value, inner.at) : value;
  };
  return { name, value: expressionOf(node), source, at, end };
}

/** JSON.parse checks the text. It gives no positions, rounds numbers, and keeps the last of two equal keys. */
function readObject(source: SourceText): JsonNode & { is: 'object' } {
  const { text, file } = source;
  parseJson(text, file);
  const tokens = text.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"|[[\]{}]|[^\s,:[\]{}]+/g);
  const next = (): { token: string; at: number } => {
    const { value } = tokens.next();
    return { token: value?.[0] ?? '', at: value?.index ?? text.length };
  };
  const read = ({ token, at }: { token: string; at: number }, depth: number): JsonNode => {
    if (depth > LIMITS.nesting)
      throw refusal(file, `over the limit of ${LIMITS.nesting} levels of nesting`, source.lineAt(at));
    if (token !== '[' && token !== '{')
      return { is: 'scalar', value: scalarOf(token), source, at, end: at + token.length };
    const [items, members, names]: [JsonNode[], Member[], Set<string>] = [[], [], new Set()];
    let inner = next();
    for (; inner.token !== ']' && inner.token !== '}'; inner = next()) {
      if (token === '[') items.push(read(inner, depth + 1));
      else {
        const name = String(JSON.parse(inner.token));
        if (names.has(name) && name !== '//') throw refusal(file, `duplicate key "${name}"`, source.lineAt(inner.at));
        names.add(name);
        members.push({ name, at: inner.at, node: read(next(), depth + 1) });
      }
    }
    const place = { source, at, end: inner.at + 1 };
    return token === '[' ? { is: 'array', items, ...place } : { is: 'object', members, ...place };
  };
  const root = read(next(), 0);
  if (root.is !== 'object') throw refusal(file, 'expected a JSON object');
  return root;
}

function scalarOf(token: string): Expression {
  if (token.startsWith('-')) return { is: 'unary', operator: '-', operand: scalarOf(token.slice(1)) };
  return /^\d/.test(token) ? { is: 'number', digits: token } : literal(JSON.parse(token));
}
