// The settings in `terraform` blocks, the same from either syntax.
import { ExpressionError } from '../../language/faults.js';
import { bodiesIn, isMap, type Plain, type PlainMap, UNKNOWN } from '../../language/plain.js';
import { type Expression, textOf } from '../../language/syntax/ast.js';
import type { SourceBlock } from './blocks.js';
import { plainOf } from './draft.js';

/** Each nested block with one of these names, in the order written. A label is a key, as in JSON. */
export function terraformSettings(blocks: SourceBlock[], ...names: string[]): { name: string; body: PlainMap }[] {
  return blocks
    .filter(({ type }) => type === 'terraform')
    .flatMap(entriesOf)
    .filter(([name]) => names.includes(name))
    .flatMap(([name, value]) => bodiesIn(value).flatMap((body) => (isMap(body) ? [{ name, body }] : [])));
}

function entriesOf({ attributes, blocks }: SourceBlock): [string, Plain][] {
  return [
    ...attributes.map(({ name, value }): [string, Plain] => [name, constantsIn(value)]),
    ...blocks.map((block): [string, Plain] => [
      block.type,
      block.labels.reduceRight<Plain>((body, label) => ({ [label]: body }), Object.fromEntries(entriesOf(block))),
    ]),
  ];
}

/** A part that refers to anything is unknown. */
function constantsIn(expression: Expression): Plain {
  if (expression.is === 'list') return expression.items.map(constantsIn);
  if (expression.is === 'object')
    return Object.fromEntries(expression.entries.map(([key, value]) => [textOf(key) ?? '', constantsIn(value)]));
  try {
    return plainOf(expression);
  } catch (error) {
    if (error instanceof ExpressionError) return UNKNOWN;
    throw error;
  }
}
