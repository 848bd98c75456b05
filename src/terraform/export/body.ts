// Writes the arguments of all of a block's members as one body.

import type { Shape, Shapes } from '../../language/shapes.js';
import { accessed, type Expression, literal, objectOf, reference } from '../../language/syntax/ast.js';
import { definedEntries, equal, isObject, type Json, type JsonObject } from '../../model/json.js';
import type { Key } from '../../model/keys.js';
import { isTagMap } from '../../model/paths.js';
import type { Body, HclBlock } from '../hcl.js';
import { table, varying } from './varying.js';

export interface Members {
  keys: Key[];
  /** Gives a reference where the text is the ID of another resource. */
  resolve(argument: string, text: string): Expression;
}

/** Without this, the provider would launch on demand. */
const ALWAYS_STATED = ['market_type'];

/** @param bodies One for each member. */
export function bodyOf(bodies: JsonObject[], shapes: Shapes, members: Members): Required<Body> {
  const body: Required<Body> = { attributes: [], blocks: [] };
  for (const [name, shape] of Object.entries(shapes)) {
    const values = bodies.map((one) => stated(name, one[name], shape));
    if (values.every((value) => value === null)) continue;
    if (!('fields' in shape)) {
      const expressions = values.map((value) => expressionOf(name, value, members));
      body.attributes.push([name, varying(members.keys, expressions)]);
    } else if (values.every((value) => equal(value, []))) body.attributes.push([name, literal([])]);
    else body.blocks.push(...nestedBlocks(name, values.map(itemsIn), shape.fields, members));
  }
  return body;
}

/** Null for a default, which is the provider's too. */
function stated(name: string, value: Json | undefined, shape: Shape): Json {
  return value === undefined || (equal(value, shape.unset) && !ALWAYS_STATED.includes(name)) ? null : value;
}

function itemsIn(value: Json | undefined): JsonObject[] {
  return [value].flat().filter(isObject);
}

function expressionOf(name: string, value: Json, members: Members): Expression {
  if (Array.isArray(value)) return { is: 'list', items: value.map((item) => expressionOf(name, item, members)) };
  if (isObject(value)) return objectOf(definedEntries(value).map(([key, inner]) => [key, literal(inner)]));
  return typeof value === 'string' && !isTagMap(name) ? members.resolve(name, value) : literal(value);
}

function nestedBlocks(type: string, lists: JsonObject[][], fields: Shapes, members: Members): HclBlock[] {
  const [first = []] = lists;
  if (lists.every(({ length }) => length === first.length)) {
    const bodiesAt = (at: number): JsonObject[] => lists.map((items) => items[at] ?? {});
    return first.map((_, at) => ({ type, ...bodyOf(bodiesAt(at), fields, members) }));
  }
  const collections = lists.map((items) => collectionOf(items, fields, members));
  return [dynamicBlock(type, table(members.keys, collections), fields)];
}

function collectionOf(items: JsonObject[], fields: Shapes, members: Members): Expression {
  const entryOf = (item: JsonObject, [name, shape]: [string, Shape]): [string, Expression] => [
    name,
    'fields' in shape
      ? collectionOf(itemsIn(item[name]), shape.fields, members)
      : expressionOf(name, stated(name, item[name], shape), members),
  ];
  return {
    is: 'list',
    items: items.map((item) => objectOf(Object.entries(fields).map((field) => entryOf(item, field)))),
  };
}

function dynamicBlock(type: string, collection: Expression, fields: Shapes): HclBlock {
  const field = (name: string): Expression => accessed(reference(`${type}.value`), [{ is: 'attribute', name }]);
  const entries = Object.entries(fields);
  const content: HclBlock = {
    type: 'content',
    attributes: entries.filter(([, shape]) => !('fields' in shape)).map(([name]) => [name, field(name)]),
    blocks: entries.flatMap(([name, shape]) =>
      'fields' in shape ? dynamicBlock(name, field(name), shape.fields) : [],
    ),
  };
  return { type: 'dynamic', labels: [type], attributes: [['for_each', collection]], blocks: [content] };
}
