// Functions that make one list from others.
import { chunk, uniqBy } from 'es-toolkit';
import { fail } from '../../faults.js';
import { compareText } from '../../plain.js';
import { convert, mismatch, ofOneType } from '../../values/convert.js';
import { isNumber, Num } from '../../values/numbers.js';
import { digestOf } from '../../values/sets.js';
import { ANY, listType, NUMBER, partsOf, STRING, type Type, tupleType } from '../../values/types.js';
import { unify } from '../../values/unify.js';
import {
  checkLength,
  isWhollyKnown,
  listOf,
  marksOf,
  NULL,
  Null,
  Sequence,
  tupleOf,
  typeOf,
  Unknown,
  unmarked,
  type Value,
  withMarks,
} from '../../values/value.js';
import { type Builtins, builtin, integer, number, sequence, text } from '../builtin.js';
import { anyList, elementOf, ordered, partly, shallow, typeAmong, typeOfFirst } from './parameters.js';

/** Terraform's own limit. */
const LONGEST_RANGE = 1024;

const texts = sequence(listType(STRING));

function itemsOfAll(lists: readonly Sequence[]): Value[] {
  checkLength(lists.reduce((length, { items }) => length + items.length, 0));
  return lists.flatMap(({ items }) => items);
}

function concatenatedType(lists: readonly Value[]): Type {
  if (lists.length === 0) fail('it needs at least one list');
  const types = lists.map(typeOf);
  const common = types.every(({ is }) => is === 'list') && unify(types);
  if (common) return common;
  const parts: Type[][] = [];
  for (const list of lists) {
    const [type, bare] = [typeAmong(['list', 'tuple'], list), unmarked(list)];
    if (type.is === 'list' && bare instanceof Unknown) return ANY;
    parts.push(bare instanceof Sequence ? bare.items.map(typeOf) : [...partsOf(type)]);
  }
  return tupleType(parts.flat());
}

function flatten(whole: Sequence): Value {
  const items: Value[] = [];
  let [marks, isKnown] = [0, true];
  const gather = (list: Sequence): void => {
    if (!list.hasKnownLength) isKnown = false;
    for (const item of list.hasKnownLength ? list.items : []) {
      const bare = unmarked(item);
      const isList = ['list', 'set', 'tuple'].includes(bare instanceof Sequence ? bare.is : typeOf(bare).is);
      if (isList && !(bare instanceof Null)) marks |= marksOf(item);
      if (bare instanceof Sequence) gather(bare);
      else if (bare instanceof Unknown && (isList || bare.type.is === 'any')) isKnown = false;
      else items.push(item);
    }
  };
  gather(whole);
  return withMarks(isKnown ? tupleOf(items) : new Unknown(), marks);
}

function checkSlice(length: number, start: number | undefined, end: number | undefined): void {
  if ([start, end].some((at) => at !== undefined && (at < 0 || at > length)))
    fail('the start and the end have to be within the list');
  if (start !== undefined && end !== undefined && start > end) fail('the start cannot be after the end');
}

function slicedType([list = NULL, ...indexes]: readonly Value[]): Type {
  const [type, bare] = [typeAmong(['list', 'tuple'], list), unmarked(list)];
  const [start, end] = indexes.map((at) => (isNumber(at) ? integer.read(at) : undefined));
  const length = bare instanceof Sequence ? bare.items.length : type.is === 'tuple' ? type.elements.length : Infinity;
  checkSlice(length, start, end);
  if (type.is !== 'tuple') return type;
  return start === undefined || end === undefined ? ANY : tupleType(type.elements.slice(start, end));
}

function range(limits: Num[]): Value {
  const [first, second, third] = limits;
  if (!first || limits.length > 3) fail('it takes one, two or three numbers');
  const [start, end] = second ? [first, second] : [new Num(0), first];
  const step = third ?? new Num(end.lt(start) ? -1 : 1);
  const direction = step.lt(0) ? -1 : 1;
  if (end.comparedTo(start) === -direction) fail('the step leads away from the end');
  const items: Num[] = [];
  for (let next = start; end.comparedTo(next) === direction; next = next.plus(step)) {
    if (items.push(next) > LONGEST_RANGE) fail(`it gives at most ${LONGEST_RANGE} numbers`);
    if (next.plus(step).isNaN()) fail('the step has to be finite');
  }
  return listOf(NUMBER, items);
}

function keyType([, keys = NULL, wanted = NULL]: readonly Value[]): Type {
  return unify([typeOf(keys), typeOf(wanted)]) ?? fail('the keys and those to search for have to be of one type');
}

function matchKeys(lists: readonly [Sequence, Sequence, Sequence]): Value {
  const [values, keys, wanted] = lists;
  const type = keyType(lists);
  if (values.items.length !== keys.items.length) fail('there have to be as many keys as values');
  if (wanted.items.length === 0) return listOf(values.element, []);
  // Terraform takes a key to search for that is not known yet for one that matches nothing, and then changes its mind.
  if (!lists.every(isWhollyKnown)) return new Unknown(values.type, true);
  const digests = (list: Sequence): string[] => anyList.read(convert(list, type)).items.map(digestOf);
  const [sought, own] = [new Set(digests(wanted)), digests(keys)];
  return listOf(
    values.element,
    values.items.filter((_, at) => sought.has(own[at] ?? '')),
  );
}

export const LIST_FUNCTIONS: Builtins = {
  chunklist: builtin(
    { parameters: [shallow(anyList), shallow(integer)], returns: (args) => listType(typeOfFirst(args)) },
    ([{ items, element, type }, size]) => {
      if (size < 0) mismatch('a size from 0 up', new Num(size));
      const chunks = items.length === 0 ? [] : chunk(items, Math.min(size || Infinity, items.length));
      return listOf(
        type,
        chunks.map((some) => listOf(element, some)),
      );
    },
  ),
  compact: builtin({ parameters: [texts], returns: texts.type }, ([{ items }]) =>
    listOf(
      STRING,
      items.filter((item) => item !== '' && !(item instanceof Null)),
    ),
  ),
  concat: builtin({ parameters: [], rest: shallow(ordered), returns: concatenatedType }, (_, lists) => {
    const type = lists.some(({ is }) => is === 'tuple') ? ANY : concatenatedType(lists);
    if (type.is !== 'list') return tupleOf(itemsOfAll(lists));
    const converted = lists.map((list) => anyList.read(convert(list, type)));
    const items = itemsOfAll(converted);
    return items.length === 0 ? listOf(type.element, []) : listOf(...ofOneType(items));
  }),
  distinct: builtin({ parameters: [anyList], returns: typeOfFirst }, ([{ items, element }]) =>
    listOf(element, uniqBy(items, digestOf)),
  ),
  flatten: builtin({ parameters: [shallow(sequence())], returns: ANY }, ([list], _, { spend }) => {
    spend(list.size);
    return flatten(list);
  }),
  matchkeys: builtin(
    {
      parameters: [partly(anyList), partly(anyList), partly(anyList)],
      returns(args) {
        keyType(args);
        return typeOfFirst(args);
      },
    },
    matchKeys,
  ),
  range: builtin({ parameters: [], rest: number, returns: listType(NUMBER) }, (_, limits) => range(limits)),
  reverse: builtin(
    {
      parameters: [shallow(sequence())],
      returns([list]) {
        const type = typeAmong(['list', 'set', 'tuple'], list);
        return type.is === 'tuple' ? tupleType(type.elements.toReversed()) : listType(elementOf(type));
      },
    },
    ([{ is, items, element }]) => new Sequence(is === 'tuple' ? is : 'list', items.toReversed(), element),
  ),
  slice: builtin({ parameters: [shallow(ordered), integer, integer], returns: slicedType }, ([list, start, end]) => {
    checkSlice(list.items.length, start, end);
    return new Sequence(list.is, list.items.slice(start, end), list.element);
  }),
  sort: builtin({ parameters: [partly(texts)], returns: texts.type }, ([{ items, isKnown }]) =>
    listOf(STRING, isKnown ? items.map(text.read).sort(compareText) : items.map(() => new Unknown(STRING))),
  ),
  /** Joins the blocks of one type that a resource spells out with those that `dynamic` makes. */
  'holdfast::blocks': builtin(
    { parameters: [], rest: shallow(sequence()), returns: ANY, mayGiveNull: true },
    (_, lists) => {
      if (!lists.every(({ hasKnownLength }) => hasKnownLength)) return new Unknown();
      const blocks = itemsOfAll(lists);
      return blocks.length === 0 ? NULL : tupleOf(blocks);
    },
  ),
};
