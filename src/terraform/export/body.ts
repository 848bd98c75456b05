// Writes the arguments of all of a block's members as one body.

import { uniq } from 'es-toolkit';
import { accessed, type Expression, literal, objectOf, reference } from '../../language/syntax/ast.js';
import type { Layout } from '../../model/handover.js';
import { canonical, definedEntries, equal, isObject, type Json, type JsonObject, own } from '../../model/json.js';
import type { Key } from '../../model/keys.js';
import { isTagMap } from '../../model/paths.js';
import type { Body, HclBlock } from '../hcl.js';
import { table, varying } from './varying.js';

/** Which arguments are nested blocks, and the value that each has where it is left out. */
export type Shapes = Record<string, Shape>;
type Shape = { unset: unknown } | { unset: unknown; fields: Shapes };

export interface Members {
  keys: Key[];
  /** Gives a reference where the text is the ID of another resource. */
  resolve(argument: string, text: string): Expression;
}

export interface Secrets {
  /** The sensitive arguments. */
  paths: readonly string[];
  /** Gives a variable to stand for one. */
  declare(what: string, form?: string): Expression;
  /** Gives a reference where another resource has that very text. */
  refer?(text: string): Expression | undefined;
}

/** Without this, the provider would launch on demand. */
const ALWAYS_STATED = ['market_type'];

/** @param bodies One for each member. */
export function bodyOf(bodies: JsonObject[], shapes: Shapes, members: Members, secrets?: Secrets): Required<Body> {
  const body: Required<Body> = { attributes: [], blocks: [] };
  for (const [name, shape] of Object.entries(shapes)) {
    const values = bodies.map((one) => stated(name, one[name], shape));
    const isHidden = secrets?.paths.some((path) => path.split('.', 1)[0] === name);
    if (values.every((value) => value === null)) continue;
    if (!('fields' in shape)) {
      const expressions =
        secrets && isHidden
          ? hidden(name, values, members, secrets)
          : values.map((value) => expressionOf(name, value, members));
      body.attributes.push([name, varying(members.keys, expressions)]);
    } else if (values.every((value) => equal(value, []))) body.attributes.push([name, literal([])]);
    else if (secrets && isHidden)
      body.blocks.push(...hiddenBlocks(name, values.map(itemsIn), shape.fields, members, secrets));
    else body.blocks.push(...nestedBlocks(name, values.map(itemsIn), shape.fields, members));
  }
  return body;
}

export function shapesIn(bodies: JsonObject[], layout: Layout = {}): Shapes {
  const entries = uniq(bodies.flatMap(Object.keys)).map((name): [string, Shape] => {
    const inner = own(layout, name);
    const nested =
      inner &&
      shapesIn(
        bodies.flatMap((body) => itemsIn(body[name])),
        inner,
      );
    return [name, { unset: undefined, ...(nested && { fields: nested }) }];
  });
  return Object.fromEntries(entries);
}

/** For each member, the argument with a variable in the place of all of it, or of its sensitive entries. */
function hidden(name: string, values: Json[], members: Members, secrets: Secrets): Expression[] {
  if (secrets.paths.includes(name) || !values.every((value) => value === null || isObject(value)))
    return variablesFor(name, values, members.keys, secrets);
  const maps = values.map((value) => (isObject(value) ? value : {}));
  const entries = new Map(
    uniq(maps.flatMap(Object.keys))
      .filter((key) => secrets.paths.includes(`${name}.${key}`))
      .map((key) => [
        key,
        variablesFor(
          `${name}.${key}`,
          maps.map((map) => own(map, key) ?? null),
          members.keys,
          secrets,
        ),
      ]),
  );
  return maps.map((map, at) =>
    objectOf(definedEntries(map).map(([key, inner]) => [key, entries.get(key)?.[at] ?? literal(inner)])),
  );
}

/** One variable serves all members. Where their values differ, each finds its own in it by its key. */
function variablesFor(what: string, values: Json[], keys: Key[], { declare, refer }: Secrets): Expression[] {
  const references = values.flatMap((value) => (typeof value === 'string' && refer?.(value)) || []);
  if (references.length === values.length) return references;
  const isShared = uniq(values.filter((value) => value !== null).map(canonical)).length <= 1;
  const variable = declare(what, isShared ? undefined : `a map by ${typeof keys[0] === 'number' ? 'index' : 'key'}`);
  return values.map((value, at) => {
    if (value === null) return literal(null);
    return isShared ? variable : accessed(variable, [{ is: 'index', key: literal(keys[at] ?? null) }]);
  });
}

/** Terraform repeats no block over a sensitive value. So their number shows, and each field is a variable. */
function hiddenBlocks(
  type: string,
  lists: JsonObject[][],
  fields: Shapes,
  members: Members,
  secrets: Secrets,
): HclBlock[] {
  const most = Math.max(...lists.map(({ length }) => length));
  const isWhole = secrets.paths.includes(type);
  const paths = isWhole
    ? Object.keys(fields)
    : secrets.paths.flatMap((path) => (path.startsWith(`${type}.`) ? path.slice(type.length + 1) : []));
  return Array.from({ length: most }, (_, at): HclBlock => {
    const declare: Secrets['declare'] = (what, form) =>
      secrets.declare(`${type}${most > 1 ? `.${at}` : ''}.${what}`, form);
    const bodies = lists.map((items) => items[at] ?? {});
    const body = bodyOf(bodies, fields, members, { ...secrets, paths, declare });
    if (lists.every(({ length }) => length > at)) return { type, ...body };
    const once = table(
      members.keys,
      lists.map(({ length }) => literal(length > at ? [true] : [])),
    );
    return {
      type: 'dynamic',
      labels: [type],
      attributes: [['for_each', once]],
      blocks: [{ type: 'content', ...body }],
    };
  });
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
