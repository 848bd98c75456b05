import { fail } from '../../faults.js';
import { convert, mismatch } from '../../values/convert.js';
import { isNumber } from '../../values/numbers.js';
import { BOOL, listType, NUMBER, STRING } from '../../values/types.js';
import { checkLength, isWhollyKnown, listOf, Null, Sequence, Unknown, type Value } from '../../values/value.js';
import { anything, type Builtins, bool, builtin, number, type Parameter, text } from '../builtin.js';
import { countCharacters, firstCharacters, type Spend } from './characters.js';
import { BASES, formatFraction, formatWhole, type Layout } from './format-numbers.js';
import { toJson } from './json.js';

const VERB = /%%|%([-+ #0]*)([1-9]\d*)?(?:\.(\d*))?(?:\[([1-9]\d*)\])?(.?)/gsu;

const STEPS_A_VERB = 20;
const STEPS_A_FRACTION = 600;

function format(pattern: string, values: readonly Value[], spend: Spend): string {
  let [result, from, next, used] = ['', 0, 0, 0];
  spend(STEPS_A_VERB + pattern.length / 4);
  for (const { 0: whole, 1: flags = '', 2: width, 3: precision, 4: position, 5: verb = '', index } of pattern.matchAll(
    VERB,
  )) {
    spend(STEPS_A_VERB);
    result += pattern.slice(from, index);
    from = index + whole.length;
    if (whole === '%%') {
      result += '%';
      continue;
    }
    if (!/^[vtbodxXeEfgGsq]$/.test(verb))
      fail(`${whole.slice(0, 40)} is not one of %s, %q, %v, %t, %d, %b, %o, %x, %X, %e, %E, %f, %g and %G`);
    const at = position === undefined ? next : Number(position) - 1;
    const value = values[at] ?? fail(`there is no value for ${whole}`);
    if (value instanceof Null && verb !== 'v') fail(`${whole} cannot write a null`);
    next = at + 1;
    used = Math.max(used, next);
    const layout = {
      flags,
      width: Number(width ?? 0),
      precision: precision === undefined ? undefined : Number(precision),
    };
    checkLength(layout.width);
    const written = formatOne(value, verb, layout, spend);
    spend(written.length);
    result += written;
    checkLength(result.length);
  }
  if (used < values.length) fail(`the pattern uses ${used} value(s), not ${values.length}`);
  return result + pattern.slice(from);
}

function formatOne(value: Value, verb: string, layout: Layout, spend: Spend): string {
  const { flags, width, precision } = layout;
  const padded = (written: string): string => {
    if (width === 0) return written;
    const padding = (flags.includes('0') ? '0' : ' ').repeat(Math.max(0, width - countCharacters(written, spend)));
    return flags.includes('-') ? written + padding : padding + written;
  };
  if (verb === 't') return String(bool.read(convert(value, BOOL)));
  if (verb === 'v') {
    if (flags.includes('#')) return padded(toJson(value));
    if (isNumber(value)) return padded(formatFraction(value, 'g', { flags: '', width: 0, precision: undefined }));
    return padded(typeof value === 'string' ? value : toJson(value));
  }
  if (verb === 's' || verb === 'q') {
    const whole = text.read(convert(value, STRING));
    const cut = precision ? firstCharacters(whole, precision, spend) : whole;
    return padded(verb === 'q' ? toJson(cut) : cut);
  }
  if (typeof value === 'string') spend(value.length);
  const given = number.read(convert(value, NUMBER));
  checkLength(precision ?? 0);
  spend((verb in BASES ? 0 : STEPS_A_FRACTION) + 20 * Math.abs(given.e || 0));
  if (!(verb in BASES)) return formatFraction(given, verb, layout);
  return given.isInteger() ? formatWhole(given, verb, layout) : mismatch('a whole number', given);
}

/** What comes before the first verb is sure, but for a last letter, with which what follows could combine. */
function unknownText(pattern: string): Unknown {
  const start = pattern.slice(0, Math.max(0, pattern.indexOf('%')));
  return new Unknown(STRING, true, start.replace(/[^-_:;/\\,.(){}[\]|?!~ \t@#$%^&*+"']$/u, ''));
}

function hasUnknownLength(value: Value): boolean {
  if (value instanceof Unknown) return ['any', 'list', 'set', 'tuple'].includes(value.type.is);
  return value instanceof Sequence && value.is === 'set' && !value.isKnown && value.items.length > 1;
}

function formatList(pattern: string, values: readonly Value[], spend: Spend): Value {
  const lists = values.filter((value): value is Sequence => value instanceof Sequence && !hasUnknownLength(value));
  const [length = 1, other] = new Set(lists.map(({ items }) => items.length));
  if (other !== undefined) fail(`the lists have different lengths, ${length} and ${other}`);
  if (values.some(hasUnknownLength)) return new Unknown(listType(STRING), true);
  let total = 0;
  const lines = Array.from({ length }, (_, at) => {
    spend(values.length);
    const row = values.map((value) => (value instanceof Sequence ? (value.items[at] ?? value) : value));
    if (!row.every(isWhollyKnown)) return new Unknown(STRING, true);
    const line = format(pattern, row, spend);
    total += line.length;
    checkLength(total);
    return line;
  });
  return listOf(STRING, lines);
}

const argument: Parameter<Value> = { ...anything, allowsNull: true, unknown: 'all' };

export const FORMAT_FUNCTIONS: Builtins = {
  format: builtin({ parameters: [text], rest: argument, returns: STRING }, ([pattern], values, { spend }) =>
    values.every(isWhollyKnown) ? format(pattern, values, spend) : unknownText(pattern),
  ),
  formatlist: builtin(
    { parameters: [text], rest: argument, returns: listType(STRING) },
    ([pattern], values, { spend }) => formatList(pattern, values, spend),
  ),
};
