// From the arguments and nested blocks of a body to one expression for each name.
import { accessed, callOf, type Expression, literal, mapChildren, objectOf } from '../../language/syntax/ast.js';
import { argumentOf, bareText, blocksOf, partsOf, type SourceBlock, typeMadeBy } from './blocks.js';
import type { Reader } from './draft.js';

export type Entries = [name: string, value: Expression][];

export function entriesOf(body: SourceBlock, reader: Reader): Entries {
  const entries = new Map(body.attributes.map(({ name, value }) => [name, value]));
  const groups = new Map<string, SourceBlock[]>();
  for (const block of body.blocks) {
    const type = typeMadeBy(block);
    if (entries.has(type)) reader.fault(block, 'is set both as an argument and as a block', type);
    else if (!groups.get(type)?.push(block)) groups.set(type, [block]);
  }
  for (const [type, blocks] of groups) {
    const lists = listsOf(blocks, reader);
    const [only, other] = lists;
    entries.set(type, only?.is === 'list' && !other ? only : { is: 'call', name: 'holdfast::blocks', args: lists });
  }
  return [...entries];
}

/** For a type of block of which there can be only one. It is null where a `dynamic` makes none. */
export function singleOf(blocks: SourceBlock[], reader: Reader): Expression {
  const [first, second] = blocks.filter(({ type }) => type !== 'dynamic');
  if (second) reader.fault(second, 'there can be only one such block', second.type);
  if (first && blocks.length === 1) return objectOf(entriesOf(first, reader));
  return callOf('one', joined(listsOf(blocks, reader)));
}

export function joined(lists: Expression[]): Expression {
  const [only, other] = lists;
  return only && !other ? only : { is: 'call', name: 'concat', args: lists };
}

/** In the order written, a tuple for each run of static blocks and a `for` for each dynamic one. */
export function listsOf(blocks: SourceBlock[], reader: Reader): Expression[] {
  const lists: Expression[] = [];
  for (const block of blocks) {
    const isDynamic = block.type === 'dynamic';
    if (block.labels.length !== (isDynamic ? 1 : 0))
      reader.fault(block, `this block takes ${isDynamic ? 'one label' : 'no label'}`, block.type);
    const last = lists.at(-1);
    if (isDynamic) lists.push(loopOf(block, reader));
    else if (last?.is === 'list') last.items.push(objectOf(entriesOf(block, reader)));
    else lists.push({ is: 'list', items: [objectOf(entriesOf(block, reader))] });
  }
  return lists;
}

function loopOf(block: SourceBlock, reader: Reader): Expression {
  const type = typeMadeBy(block);
  reader.allow(block, ['for_each', 'iterator'], ['content'], type);
  const [content, extra] = blocksOf(block, 'content');
  if (!content || extra) reader.fault(extra ?? block, 'a dynamic block takes one content block', type);
  const body = objectOf(content ? entriesOf(content, reader) : []);
  const written = argumentOf(block, 'iterator');
  const iterator = written ? bareText(written.value) : type;
  if (!/^[\p{ID_Start}_][\p{ID_Continue}-]*$/u.test(iterator)) reader.fault(written ?? block, 'expected a name', type);

  const taken = new Set(partsOf(body).flatMap(namesOf));
  const fresh = (name: string): string => (taken.has(name) ? fresh(`${name}_`) : name);
  const [keyName, valueName] = [fresh(`${iterator}_key`), fresh(`${iterator}_value`)];
  const value = substituted(body, iterator, { is: 'bound', name: keyName }, { is: 'bound', name: valueName });
  const readsKey = partsOf(value).some((part) => part.is === 'bound' && part.name === keyName);
  const collection = reader.required(block, 'for_each') ?? literal([]);
  return { is: 'for', keyName: readsKey ? keyName : undefined, valueName, collection, value };
}

function namesOf(part: Expression): string[] {
  if (part.is === 'for') return [part.valueName, part.keyName ?? ''];
  return part.is === 'reference' || part.is === 'bound' ? part.name.split('.', 1) : [];
}

function substituted(expression: Expression, iterator: string, key: Expression, value: Expression): Expression {
  const visit = (part: Expression): Expression => {
    if (part.is === 'for' && namesOf(part).includes(iterator)) return { ...part, collection: visit(part.collection) };
    if (part.is !== 'reference' && part.is !== 'bound') return mapChildren(part, visit);
    const [root, ...steps] = part.name.split('.');
    if (root !== iterator) return part;
    const member = steps[0] === 'key' ? key : steps[0] === 'value' ? value : undefined;
    const whole = objectOf([
      ['key', key],
      ['value', value],
    ]);
    return accessed(
      member ?? whole,
      steps.slice(member ? 1 : 0).map((name) => ({ is: 'attribute', name })),
    );
  };
  return visit(expression);
}
