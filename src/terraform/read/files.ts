import { readdirSync, statSync } from 'node:fs';
import { type Issue, StackError } from '../../language/issues.js';
import { SECRET_WORDS, SourceText } from '../../language/source-text.js';
import type { ParseError } from '../../language/syntax/cursor.js';
import { type Body, parseFile } from '../../language/syntax/file.js';
import type { SourceBlock } from './blocks.js';

export function refusal(file: string, message: string, line?: number): StackError {
  return new StackError([{ path: [], file, line, message }]);
}

export function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

/**
 * In Terraform's order, and without the hidden files that editors leave. A broken link is among them, so that it is
 * refused: passed over, its resources would be deleted.
 */
export function filesIn(folder: string, pattern: RegExp): string[] {
  return readdirSync(folder)
    .filter((name) => pattern.test(name) && !name.startsWith('.') && !isFolder(`${folder}/${name}`))
    .sort();
}

/**
 * Gives the whole file as one block.
 *
 * @throws StackError
 */
export function parseHcl(source: SourceText): SourceBlock {
  const { body, faults } = parseFile(source.text);
  if (faults.length > 0) throw new StackError(faults.map((fault) => syntaxIssue(fault, source)));
  const contentsOf = ({ attributes, blocks }: Body): Pick<SourceBlock, 'attributes' | 'blocks'> => ({
    attributes: attributes.map((attribute) => ({ ...attribute, source })),
    blocks: blocks.map(({ body: inner, ...header }) => ({ ...header, source, ...contentsOf(inner) })),
  });
  return { type: 'file', labels: [], source, at: 0, end: source.text.length, ...contentsOf(body) };
}

const HEADER = /^[ \t]*(resource|data|variable|provider|terraform|locals|module|output)\b[^=\n{]*\{/gm;

/** Nothing says which values of a broken file are secrets, so only the lines of resources and lookups are quoted. */
function syntaxIssue({ message, at: found }: ParseError, source: SourceText): Issue {
  const at = Math.min(found, source.text.length - 1);
  const { source: quote, ...position } = source.position(at);
  const before = source.text.slice(0, at);
  const header = [...before.matchAll(HEADER)].at(-1);
  const isQuotable =
    (header?.[1] === 'resource' || header?.[1] === 'data') &&
    !before
      .slice(header.index)
      .split('\n')
      .some((line) => line.length > 1000 || SECRET_WORDS.test(line) || /\b(connection|provisioner)\b/.test(line));
  return { path: [], message, ...position, ...(isQuotable && quote !== undefined && { source: quote }) };
}

/** The parser's own message quotes the text, which could be a credential. */
export function parseJson(text: string, file: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    const position = /at position (\d+)/.exec(String(error))?.[1];
    throw refusal(
      file,
      'is not valid JSON',
      position ? new SourceText(file, text).lineAt(Number(position)) : undefined,
    );
  }
}
