// Writes blocks in the layout of `terraform fmt`.
import type { Expression } from '../language/syntax/ast.js';
import { assignments, indented, printExpression, printValue } from '../language/syntax/print.js';

export interface Body {
  attributes?: [name: string, value: Expression][];
  blocks?: HclBlock[];
}

export interface HclBlock extends Body {
  type: string;
  labels?: string[];
  /** Lines of Holdfast's own, and never a user's text. */
  comments?: string[];
}

export function writeBlocks(blocks: HclBlock[]): string {
  return blocks.map((block) => `${writeBlock(block)}\n`).join('\n');
}

function writeBlock({ type, labels = [], comments = [], attributes = [], blocks = [] }: HclBlock): string {
  const lines = assignments(attributes.map(([name, value]) => [name, printExpression(value)]));
  const body = [lines, ...blocks.map(writeBlock)].filter((part) => part !== '').join('\n\n');
  const header = [type, ...labels.map(printValue)].join(' ');
  return [...comments.map((line) => `# ${line}`), body ? `${header} {\n${indented(body)}\n}` : `${header} {}`].join(
    '\n',
  );
}
