// Rewrites what Terraform took before 0.12, and what its providers have since withdrawn, as it is written today.
import { chunk, partition } from 'es-toolkit';
import type { Catalog } from '../../kinds/catalog.js';
import { type Shapes, shapesOf } from '../../language/shapes.js';
import {
  accessed,
  callOf,
  type Expression,
  literal,
  mapChildren,
  namesIn,
  objectOf,
  reference,
} from '../../language/syntax/ast.js';
import { own } from '../../model/json.js';
import { type Argument, addressOf, argumentOf, bareText, type SourceBlock } from './blocks.js';
import { schemaOf } from './draft.js';

const LIST_FUNCTIONS = [
  'compact',
  'concat',
  'distinct',
  'flatten',
  'formatlist',
  'keys',
  'slice',
  'sort',
  'split',
  'tolist',
  'toset',
  'values',
];

/** By type of block, the maps that no kind's schema knows of. */
const MAPS: Record<string, string> = { variable: 'default', default_tags: 'tags', data: 'vars' };

export function respelled(written: SourceBlock[], catalog: Catalog): SourceBlock[] {
  const taken = new Set(written.map(addressOf));
  const renamed = new Map<string, string>();
  const blocks = written.map((block) => {
    const replacement = block.type === 'data' ? successorOf(withMaps(block), taken) : undefined;
    if (replacement) renamed.set(addressOf(block), addressOf(replacement));
    return replacement ?? block;
  });
  const named = new Map(blocks.map((block) => [addressOf(block), block]));
  const shapes = new Map<string | undefined, Shapes>();

  const respell = (block: SourceBlock, known: Shapes): SourceBlock => {
    const { attributes, blocks: nested } = withMaps(block, known);
    const respellArgument = (argument: Argument): Argument => {
      const { name } = argument;
      if (block.type === 'variable' && name === 'type') return argument;
      if (name === 'depends_on') return { ...argument, value: dependencies(argument.value, renamed) };
      const value = modernised(argument.value, renamed);
      // `["${var.list}"]` was the way to pass a list. Today a list in a list of strings is an error.
      const isNested =
        own(known, name)?.is === 'list' && value.is === 'list' && value.items.some((item) => givesList(item, named));
      return { ...argument, value: isNested ? callOf('flatten', value) : value };
    };
    const shapesIn = ({ type, labels }: SourceBlock): Shapes => {
      const shape = own(known, type === 'dynamic' ? labels.join() : type);
      return shape && 'fields' in shape ? shape.fields : type === 'content' ? known : {};
    };
    return {
      ...block,
      attributes: attributes.map(respellArgument),
      blocks: nested.map((one) => respell(one, shapesIn(one))),
    };
  };
  return blocks.map((block) => {
    const schema = schemaOf(block, catalog);
    const key = schema && `${block.type} ${schema.type}`;
    if (!shapes.has(key)) shapes.set(key, schema ? shapesOf(schema) : {});
    return respell(block, shapes.get(key) ?? {});
  });
}

/** `tags { … }` was a way to write a map. */
function withMaps(block: SourceBlock, shapes: Shapes = {}): SourceBlock {
  const [maps, blocks] = partition(
    block.blocks,
    ({ type, labels, blocks: inner }) =>
      (block.type === 'module' || own(shapes, type)?.is === 'map' || own(MAPS, block.type) === type) &&
      labels.length + inner.length === 0 &&
      type !== 'lifecycle' &&
      !argumentOf(block, type),
  );
  const attributes = [...new Set(maps.map(({ type }) => type))].flatMap((name) => {
    const parts = maps.filter(({ type }) => type === name);
    return parts.slice(0, 1).map(({ source, at, end }) => ({ source, at, end, name, value: mapFrom(parts) }));
  });
  return { ...block, attributes: [...block.attributes, ...attributes], blocks };
}

export function mapFrom(blocks: SourceBlock[]): Expression {
  return objectOf(blocks.flatMap(({ attributes }) => attributes.map(({ name, value }) => [name, value])));
}

/** What takes the place of a lookup that is no more. */
function successorOf(block: SourceBlock, taken: Set<string>): SourceBlock | undefined {
  const [type, name = ''] = block.labels;
  const free = (prefix: string, wanted: string): string => {
    if (taken.has(`${prefix}.${wanted}`)) return free(prefix, `${wanted}_`);
    taken.add(`${prefix}.${wanted}`);
    return wanted;
  };
  const vpc = type === 'aws_subnet_ids' && argumentOf(block, 'vpc_id');
  if (vpc) {
    const attributes: Argument[] = [
      { ...vpc, name: 'name', value: literal('vpc-id') },
      { ...vpc, name: 'values', value: { is: 'list', items: [vpc.value] } },
    ];
    return {
      ...block,
      labels: ['aws_subnets', free('data.aws_subnets', name)],
      attributes: block.attributes.filter((argument) => argument !== vpc),
      blocks: [{ ...block, type: 'filter', labels: [], attributes, blocks: [] }, ...block.blocks],
    };
  }
  const template = type === 'template_file' ? argumentOf(block, 'template') : undefined;
  if (template?.value.is !== 'call' || template.value.name !== 'file') return undefined;
  if (block.blocks.length > 0 || block.attributes.some((one) => one !== template && one.name !== 'vars'))
    return undefined;
  const value = callOf('templatefile', ...template.value.args, argumentOf(block, 'vars')?.value ?? literal({}));
  const labels = [free('local', `${name}_rendered`)];
  return { ...block, type: 'local', labels, attributes: [{ ...template, name: 'value', value }] };
}

function modernised(written: Expression, renamed: ReadonlyMap<string, string>): Expression {
  const expression = mapChildren(written, (child) => modernised(child, renamed));
  const { at } = expression;
  if (expression.is === 'reference') return { ...expression, name: renamed.get(expression.name) ?? expression.name };
  if (expression.is === 'access' && written.is === 'access' && written.target.is === 'reference') {
    const { target, path } = expression;
    const [first] = renamed.has(written.target.name) ? namesIn(path) : [];
    if (first === 'rendered') return accessed(target, path.slice(1));
    // These IDs were a set, and so in alphabetical order.
    if (first === 'ids') return accessed(callOf('toset', accessed(target, path.slice(0, 1))), path.slice(1));
  }
  if (expression.is !== 'call' || expression.spreads) return expression;
  const { name, args } = expression;
  if (name === 'list') return { is: 'list', items: args, at };
  if (name !== 'map' || args.length % 2 !== 0) return expression;
  return { is: 'object', entries: chunk(args, 2).flatMap(([key, value]) => (key && value ? [[key, value]] : [])), at };
}

/** A template has become a local, which nothing has to wait for. */
function dependencies(list: Expression, renamed: ReadonlyMap<string, string>): Expression {
  if (list.is !== 'list') return list;
  const items = list.items.flatMap((item) => {
    const successor = renamed.get(bareText(item));
    return successor === undefined ? [item] : successor.startsWith('local.') ? [] : [reference(successor)];
  });
  return { ...list, items };
}

function givesList(item: Expression, named: ReadonlyMap<string, SourceBlock>, steps = 10): boolean {
  if (item.is === 'call') return item.name === 'list' || LIST_FUNCTIONS.includes(item.name);
  if (item.is === 'access') return item.path.some((step) => step.is === 'splat');
  const block = item.is === 'reference' && steps > 0 ? named.get(item.name) : undefined;
  if (block?.type !== 'variable' && block?.type !== 'local') return item.is === 'list';
  const type = argumentOf(block, 'type');
  if (type) return /^(list|set)\b/.test(bareText(type.value));
  const value = argumentOf(block, block.type === 'local' ? 'value' : 'default')?.value;
  return value !== undefined && givesList(value, named, steps - 1);
}
