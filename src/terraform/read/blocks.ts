// Blocks and arguments that know their file, as an override can put one file's argument in another's block.
import type { SourceText } from '../../language/source-text.js';
import { childrenOf, type Expression, textOf } from '../../language/syntax/ast.js';
import { printExpression } from '../../language/syntax/print.js';

export interface Place {
  source: SourceText;
  at: number;
  end: number;
}

export interface Argument extends Place {
  name: string;
  value: Expression;
}

/** In a configuration, each local is a block of its own, with a `value`. */
export interface SourceBlock extends Place {
  type: string;
  labels: string[];
  attributes: Argument[];
  blocks: SourceBlock[];
}

/** As references spell it, where they can: `aws_vpc.main`, `data.aws_ami.linux`, `var.size`, `output.ids`. */
export function addressOf({ type, labels }: SourceBlock): string {
  return (type === 'resource' ? labels : [type === 'variable' ? 'var' : type, ...labels]).join('.');
}

export function argumentOf(block: SourceBlock, name: string): Argument | undefined {
  return block.attributes.find((argument) => argument.name === name);
}

export function blocksOf(block: SourceBlock, type: string): SourceBlock[] {
  return block.blocks.filter((inner) => inner.type === type);
}

/** The type of the blocks that a nested block stands for, whether or not it is `dynamic`. */
export function typeMadeBy({ type, labels: [label] }: SourceBlock): string {
  return type === 'dynamic' ? (label ?? type) : type;
}

/** The text of something that names a thing and is not evaluated, with or without quotes. */
export function bareText(expression: Expression): string {
  return textOf(expression) ?? printExpression(expression);
}

/** At any depth. */
export function argumentsIn({ attributes, blocks }: SourceBlock): Argument[] {
  return [...attributes, ...blocks.flatMap(argumentsIn)];
}

/** The expression and all its parts, each before its own. */
export function partsOf(expression: Expression, parts: Expression[] = []): Expression[] {
  parts.push(expression);
  for (const child of childrenOf(expression)) partsOf(child, parts);
  return parts;
}

export function conceal({ source, at, end }: Place): void {
  source.conceal(at, end);
}
