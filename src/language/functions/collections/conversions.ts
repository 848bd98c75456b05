// Functions that change a value's type or its marks.
import { fail } from '../../faults.js';
import { convert } from '../../values/convert.js';
import { ANY, BOOL, listType, mapType, NUMBER, STRING, setType, type Type } from '../../values/types.js';
import {
  allMarksOf,
  Mapping,
  Mark,
  marksOf,
  Null,
  partsIn,
  Sequence,
  typeOf,
  Unknown,
  unmarked,
  type Value,
  withMarks,
} from '../../values/value.js';
import { type Builtin, type Builtins, builtin } from '../builtin.js';
import { untouched } from './parameters.js';

/** Finding the one type that many objects can become takes several passes over them. */
const STEPS_A_CONVERTED_PART = 30;

function ofAnyValue(body: (value: Value) => Value): Builtin {
  return builtin({ parameters: [untouched], returns: ANY, mayGiveNull: true }, ([value]) => body(value));
}

function conversionTo(type: Type): Builtin {
  return builtin({ parameters: [untouched], returns: ANY }, ([value], _, { spend }) => {
    spend(STEPS_A_CONVERTED_PART * partsIn(value));
    const converted = convert(value, type);
    return unmarked(value) instanceof Unknown ? withMarks(new Unknown(type), marksOf(value)) : converted;
  });
}

function retired(advice: string): Builtin {
  return builtin({ parameters: [], rest: untouched, returns: ANY }, () =>
    fail(`Terraform 0.12 retired this function: write ${advice}`),
  );
}

function withoutEphemeral(value: Value): Value {
  const [bare, marks] = [unmarked(value), marksOf(value)];
  if ((allMarksOf(value) & Mark.ephemeral) === 0) return value;
  if (marks & Mark.ephemeral) {
    const type = typeOf(value);
    return withMarks(bare instanceof Unknown ? new Unknown(type) : new Null(type), marks & ~Mark.ephemeral);
  }
  if (bare instanceof Sequence)
    return withMarks(new Sequence(bare.is, bare.items.map(withoutEphemeral), bare.element), marks);
  if (!(bare instanceof Mapping)) return value;
  const entries = [...bare.entries].map(([key, part]): [string, Value] => [key, withoutEphemeral(part)]);
  return withMarks(new Mapping(bare.is, entries, bare.element), marks);
}

export const CONVERSION_FUNCTIONS: Builtins = {
  tobool: conversionTo(BOOL),
  tolist: conversionTo(listType(ANY)),
  tomap: conversionTo(mapType(ANY)),
  tonumber: conversionTo(NUMBER),
  toset: conversionTo(setType(ANY)),
  tostring: conversionTo(STRING),
  /** Its second argument is a type and no value, so the evaluator deals with every call that is written out. */
  convert: builtin({ parameters: [untouched, untouched], returns: ANY }, () => fail('its type has to be written out')),
  list: retired('tolist([a, b])'),
  map: retired('tomap({ a = b })'),
  sensitive: ofAnyValue((value) => withMarks(value, Mark.sensitive)),
  nonsensitive: ofAnyValue((value) => withMarks(unmarked(value), marksOf(value) & ~Mark.sensitive)),
  issensitive: ofAnyValue(
    (value) => (marksOf(value) & Mark.sensitive) !== 0 || (unmarked(value) instanceof Unknown && new Unknown(BOOL)),
  ),
  ephemeralasnull: ofAnyValue(withoutEphemeral),
};
