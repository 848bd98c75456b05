// Converts the arguments and nested blocks of a body, by the shapes that its kind gives them.

import { callOf, type Expression, literal, objectOf } from '../../language/expression/syntax.js';
import { isMap, sameValue, type Value } from '../../language/expression/value.js';
import type { Shape, Shapes } from '../../language/shapes.js';
import { definedEntries, isObject, type Json, type JsonObject, own } from '../../model/json.js';
import { bareText, bodiesIn, dynamicsIn } from '../read/configuration.js';
import { inside, type Place } from './findings.js';
import { KEEPING_ARGUMENTS } from './guards.js';
import { IDLE_VALUES, parsed, TERRAFORM_ONLY } from './spellings.js';
import type { Translator } from './translator.js';
import { convertUserData } from './user-data.js';

export type Entries = [name: string, value: Expression][];

const NULL = literal(null);
const LIST_FUNCTIONS = ['compact', 'concat', 'distinct', 'flatten', 'formatlist', 'slice', 'sort', 'split', 'toset'];

/** In the order of the kind's reference page, as the parser does not keep the author's. */
export function convertArguments(written: JsonObject, shapes: Shapes, place: Place, translator: Translator): Entries {
  const { dynamic: _, ...body } = written;
  const dynamics = dynamicsIn(written);
  for (const [name, value] of definedEntries(body)) {
    if (!own(shapes, name)) dropArgument(name, value, inside(place, name), translator);
  }
  for (const { name } of dynamics) {
    if (!own(shapes, name)?.is.startsWith('block'))
      translator.project.findings.fault(inside(place, name), 'this block is not supported');
  }

  return Object.entries(shapes).flatMap(([name, shape]): Entries => {
    const here = inside(place, name);
    const loops = dynamics.filter((found) => found.name === name).map(({ loop }) => loop);
    const value =
      'fields' in shape
        ? convertBlocks(body[name], loops, shape, here, translator)
        : convertValue(body[name], shape, here, translator);
    return value.is === 'literal' && value.value === null ? [] : [[name, value]];
  });
}

function isEmpty(value: Value): boolean {
  return value === null || value === '' || (Array.isArray(value) && value.length === 0);
}

function dropArgument(name: string, written: Json, place: Place, translator: Translator): void {
  const { findings } = translator.project;
  if (findings.isFull) return;
  const reason = own(TERRAFORM_ONLY, name);
  const consequence = own(KEEPING_ARGUMENTS, name);
  // A connection holds passwords and keys, and a nested block asks for something by being there.
  const expression =
    name === 'connection' || bodiesIn(written).length > 0 ? undefined : translator.value(written, place);
  const value = expression && translator.peek(expression);
  const idle = own(IDLE_VALUES, name);
  if (value !== undefined && (isEmpty(value) || (idle !== undefined && sameValue(value, idle)))) {
    if (expression && translator.reach([expression]).size > 0)
      findings.notice(place, 'dropped: its value today asks for nothing');
  } else if (reason) findings.notice(place, `dropped: ${reason}`);
  else if (consequence) findings.refuse(place, `is not supported, so ${consequence}. Take it out to do without it`);
  else if (name !== 'security_groups') findings.fault(place, 'this argument is not supported');
  else findings.fault(place, 'names of groups are not supported: give their IDs in vpc_security_group_ids');
}

function convertValue(written: Json | undefined, shape: Shape, place: Place, translator: Translator): Expression {
  const userData = place.path.at(-1) === 'user_data' && parsed(written);
  if (userData) return convertUserData(userData, place, translator);
  // `tags { … }` was once a way to write a map.
  const isBlock = shape.is === 'map' && Array.isArray(written) && written.every(isObject);
  const expression = translator.value(isBlock ? Object.assign({}, ...written) : (written ?? null), place);
  if (shape.is === 'map') return withoutNulls(expression, translator);
  const givesList = (item: Expression): boolean =>
    Array.isArray(translator.peek(item)) ||
    (item.is === 'call' && LIST_FUNCTIONS.includes(item.name)) ||
    (item.is === 'access' && item.path.some((step) => step.is === 'splat'));
  // And `["${var.list}"]` was the way to pass a list.
  if (shape.is === 'list' && expression.is === 'list' && expression.items.some(givesList)) {
    const [only, other] = expression.items;
    return emptyAsUnset(only && !other ? only : callOf('flatten', expression), shape, translator);
  }
  return emptyAsUnset(expression, shape, translator);
}

/** The provider leaves out a tag whose value is null, where a stack refuses it. */
function withoutNulls(tags: Expression, translator: Translator): Expression {
  const today = translator.peek(tags);
  if (!isMap(today) || !Object.values(today).includes(null)) return tags;
  const key: Expression = { is: 'bound', name: 'key' };
  const value: Expression = { is: 'bound', name: 'value' };
  const condition: Expression = { is: 'binary', operator: '!=', left: value, right: NULL };
  return { is: 'for', keyName: 'key', valueName: 'value', collection: tags, key, value, condition };
}

/** The provider takes `""` and `[]` as unset, where a stack refuses them. */
function emptyAsUnset(expression: Expression, shape: Shape, translator: Translator): Expression {
  if (shape.accepts(shape.is === 'list' ? [] : '')) return expression;
  if (expression.is === 'conditional') {
    const [ifTrue, ifFalse] = [expression.ifTrue, expression.ifFalse].map((branch) =>
      emptyAsUnset(branch, shape, translator),
    );
    return { ...expression, ifTrue: ifTrue ?? NULL, ifFalse: ifFalse ?? NULL };
  }
  const value = translator.peek(expression);
  if (value === null || !isEmpty(value)) return expression;
  if (translator.reach([expression]).size === 0) return NULL;
  return value === ''
    ? nullIfEqual(expression, '', expression)
    : nullIfEqual(callOf('length', expression), 0, expression);
}

function nullIfEqual(left: Expression, right: Json, otherwise: Expression): Expression {
  const condition: Expression = { is: 'binary', operator: '==', left, right: literal(right) };
  return { is: 'conditional', condition, ifTrue: NULL, ifFalse: otherwise };
}

function convertBlocks(
  written: Json | undefined,
  loops: JsonObject[],
  shape: Shape & { fields: Shapes },
  place: Place,
  translator: Translator,
): Expression {
  if (typeof written === 'string' || (!written && loops.length === 0)) return translator.value(written ?? null, place);
  const items = [written ?? []].flat().map((item) => {
    const [body] = bodiesIn(item);
    return body ? objectOf(convertArguments(body, shape.fields, place, translator)) : translator.value(item, place);
  });
  const listed: Expression = { is: 'list', items };
  const generated = loops.map((loop) => convertDynamic(loop, shape.fields, place, translator));
  const [first = listed, ...others] = items.length > 0 ? [listed, ...generated] : generated;
  const all = others.length > 0 ? callOf('concat', first, ...others) : first;
  if (shape.is === 'block')
    return generated.length === 0 && items.length <= 1 ? (items[0] ?? NULL) : callOf('one', all);

  // To Terraform no blocks means "leave the rules alone". To a stack an empty list means "delete them all".
  const hasAny = ({ collection }: { collection: Expression }): boolean => {
    const value = translator.peek(collection);
    return typeof value === 'object' && value !== null && Object.keys(value).length > 0;
  };
  if (generated.length === 0 || items.length > 0 || generated.some(hasAny)) return all;
  return nullIfEqual(callOf('length', all.is === 'for' ? all.collection : all), 0, all);
}

function convertDynamic(
  loop: JsonObject,
  fields: Shapes,
  place: Place,
  translator: Translator,
): Expression & { is: 'for' } {
  const name = bareText(loop.iterator ?? place.path.at(-1));
  const [content = {}] = bodiesIn(loop.content);
  const within = { ...place, iterators: [...(place.iterators ?? []), name] };
  const value = objectOf(convertArguments(content, fields, within, translator));
  const keyName = JSON.stringify(value).includes(`"${name}_key"`) ? `${name}_key` : undefined;
  return { is: 'for', keyName, valueName: name, collection: translator.value(loop.for_each ?? null, place), value };
}
