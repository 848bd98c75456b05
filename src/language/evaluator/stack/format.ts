// `format` and `jsonencode`, which in a stack file write numbers as JavaScript does: 1e+21, and not in full.
import { fail } from '../../faults.js';
import { anything, type Builtins, builtin, type Parameter, text } from '../../functions/builtin.js';
import { toJson as toTerraformJson } from '../../functions/scalars/json.js';
import { isNumber } from '../../values/numbers.js';
import { ANY, STRING } from '../../values/types.js';
import { checkLength, Mapping, NULL, Sequence, tupleOf, type Value } from '../../values/value.js';
import { asBoolean, asFloat, asInteger, asText } from './loose.js';
import { charactersOf } from './scalars.js';

const VERB = /%([-+ #0]*)([1-9]\d*)?(?:\.(\d+))?(?:\[(\d+)\])?(.?)/gs;
const BASES: Record<string, number> = { d: 10, b: 2, o: 8, x: 16, X: 16 };

const argument: Parameter<Value> = { ...anything, allowsNull: true };

function toJson(value: Value): string {
  if (value instanceof Sequence) return `[${value.items.map(toJson).join()}]`;
  if (value instanceof Mapping) return `{${[...value.entries].map((entry) => entry.map(toJson).join(':')).join()}}`;
  return isNumber(value) ? asText(value) : toTerraformJson(value);
}

function format(pattern: string, values: Value[]): string {
  let [next, used, length] = [0, 0, 0];
  const write = (
    whole: string,
    flags: string,
    width = '0',
    precision?: string,
    position?: string,
    verb = '',
  ): string => {
    if (whole === '%%') return '%';
    const at = position === undefined ? next : Number(position) - 1;
    const value = values[at] ?? fail(`there is no value for ${whole}`);
    next = at + 1;
    used = Math.max(used, next);
    checkLength(Number(width));
    const written = formatOne(
      value,
      verb,
      flags,
      Number(width),
      precision === undefined ? undefined : Number(precision),
    );
    length += written.length;
    checkLength(length);
    return written;
  };
  const result = pattern.replace(VERB, write);
  return used < values.length ? fail(`the pattern uses ${used} value(s), not ${values.length}`) : result;
}

function formatOne(value: Value, verb: string, flags: string, width: number, precision?: number): string {
  const padded = (written: string, sign = ''): string => {
    const room = Math.max(0, width - sign.length - charactersOf(written).length);
    if (flags.includes('-')) return sign + written + ' '.repeat(room);
    return flags.includes('0') ? sign + '0'.repeat(room) + written : ' '.repeat(room) + sign + written;
  };
  const sign = (): string => (asFloat(value) < 0 ? '-' : (['+', ' '].find((flag) => flags.includes(flag)) ?? ''));
  const cut = (): string => charactersOf(asText(value)).slice(0, precision).join('');
  if ((precision ?? 0) > 100 && verb !== 's' && verb !== 'q') fail('a number can have at most 100 digits');

  const base = BASES[verb];
  if (base) {
    const digits = Math.abs(asInteger(value))
      .toString(base)
      .padStart(precision ?? 0, '0');
    return padded(verb === 'X' ? digits.toUpperCase() : digits, sign());
  }
  if (verb === 's' || verb === 'q') return padded(verb === 'q' ? toJson(cut()) : cut());
  if (verb === 't') return String(asBoolean(value));
  if (verb === 'v') return padded(typeof value === 'string' && !flags.includes('#') ? value : toJson(value));
  if (verb === 'f') return padded(fixed(Math.abs(asFloat(value)), precision ?? 6), sign());
  return fail(`%${verb} is not one of %s, %q, %v, %t, %d, %b, %o, %x, %X and %f`);
}

/** An exact half goes to the even digit. `toFixed` would round it up. */
function fixed(float: number, digits: number): string {
  const exact = float.toFixed(100);
  const end = exact.indexOf('.') + 1 + digits;
  const kept = exact.slice(0, end).replace(/\.$/, '');
  return /^50*$/.test(exact.slice(end)) && /[02468]$/.test(kept) ? kept : float.toFixed(digits);
}

function formatList(pattern: string, values: Value[], spend: (steps: number) => void): Value {
  const [length = 1, other] = new Set(
    values.flatMap((value) => (value instanceof Sequence ? [value.items.length] : [])),
  );
  if (other !== undefined) fail(`the lists have different lengths, ${length} and ${other}`);
  spend(length * (pattern.length + values.length));
  let total = 0;
  const lines = Array.from({ length }, (_, at) => {
    const row = values.map((value) => (value instanceof Sequence ? (value.items[at] ?? NULL) : value));
    const line = format(pattern, row);
    total += line.length;
    checkLength(total);
    return line;
  });
  return tupleOf(lines);
}

export const STACK_FORMAT_FUNCTIONS: Builtins = {
  format: builtin({ parameters: [text], rest: argument, returns: STRING }, ([pattern], values) =>
    format(pattern, values),
  ),
  formatlist: builtin({ parameters: [text], rest: argument, returns: ANY }, ([pattern], values, { spend }) =>
    formatList(pattern, values, spend),
  ),
  jsonencode: builtin({ parameters: [argument], returns: STRING }, ([value]) => toJson(value)),
};
