// Rewrites what Terraform took before 0.12, and what its providers have since withdrawn, as it is written today.
import { chunk, partition } from 'es-toolkit';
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

/** By type of block, the map that could be written as a block. A kind's own are its provider view's to take. */
const MAPS: Record<string, string> = { variable: 'default', default_tags: 'tags' };

export function respelled(written: SourceBlock[]): SourceBlock[] {
  const taken = new Set(written.map(addressOf));
  const renamed = new Map<string, string>();
  const blocks = written.map((block) => {
    const successor =
      block.type === 'data' || (block.type === 'resource' && block.labels[0] === 'archive_file')
        ? successorOf(
            withMaps(block, (type) => type === 'vars'),
            taken,
          )
        : undefined;
    if (successor) renamed.set(addressOf(block), addressOf(successor));
    return successor ?? block;
  });
  const respell = (block: SourceBlock): SourceBlock => {
    // Any input of a module could be a map.
    const isMap = (type: string): boolean =>
      block.type === 'module' ? type !== 'lifecycle' : type === own(MAPS, block.type);
    const { attributes, blocks: nested } = withMaps(block, isMap);
    const respellValue = ({ name, value }: Argument): Expression => {
      if (name === 'type' && (block.type === 'variable' || block.type === 'output')) return value;
      return name === 'depends_on' ? dependencies(value, renamed) : modernised(value, renamed);
    };
    return {
      ...block,
      attributes: attributes.map((argument) => ({ ...argument, value: respellValue(argument) })),
      blocks: nested.map(respell),
    };
  };
  return blocks.map(respell);
}

function withMaps(block: SourceBlock, isMap: (type: string) => boolean): SourceBlock {
  const taken = new Set(block.attributes.map(({ name }) => name));
  const [maps, blocks] = partition(block.blocks, ({ type, labels, blocks: inner }) => {
    const isFirst = !taken.has(type);
    taken.add(type);
    return isFirst && isMap(type) && labels.length + inner.length === 0;
  });
  return { ...block, attributes: [...block.attributes, ...maps.map(asMap)], blocks };
}

export function asMap({ type, attributes, source, at, end }: SourceBlock): Argument {
  return { name: type, value: objectOf(attributes.map(({ name, value }) => [name, value])), source, at, end };
}

/** What takes the place of a lookup that is no more, or of an archive as a resource. */
function successorOf(block: SourceBlock, taken: Set<string>): SourceBlock | undefined {
  const [type, name = ''] = block.labels;
  const free = (prefix: string, wanted: string): string => {
    if (taken.has(`${prefix}.${wanted}`)) return free(prefix, `${wanted}_`);
    taken.add(`${prefix}.${wanted}`);
    return wanted;
  };
  if (block.type === 'resource')
    return { ...block, type: 'data', labels: ['archive_file', free('data.archive_file', name)] };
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
