import { checkLength } from '../bounds.js';
import { asBoolean, asInteger, asNumber, asText, type Value } from '../value.js';
import { type Builtins, fail } from './builtin.js';
import { toJson } from './conversions.js';
import { charactersOf } from './text.js';

const VERB = /%([-+ #0]*)([1-9]\d*)?(?:\.(\d+))?(?:\[(\d+)\])?(.?)/gs;
const BASES: Record<string, number> = { d: 10, b: 2, o: 8, x: 16, X: 16 };

function format(pattern: string, values: Value[]): string {
  let [next, used, length] = [0, 0, 0];
  const result = pattern.replace(VERB, (whole, flags: string, width = '0', precision, position, verb: string) => {
    if (whole === '%%') return '%';
    const at = position === undefined ? next : Number(position) - 1;
    const value = values[at];
    if (value === undefined) fail(`there is no value for ${whole}`);
    next = at + 1;
    used = Math.max(used, next);
    checkLength(Number(width));
    const text = formatOne(value, verb, flags, Number(width), precision === undefined ? undefined : Number(precision));
    length += text.length;
    checkLength(length);
    return text;
  });
  return used < values.length ? fail(`the pattern uses ${used} value(s), not ${values.length}`) : result;
}

function formatOne(value: Value, verb: string, flags: string, width: number, precision?: number): string {
  const padded = (text: string, sign = ''): string => {
    const room = Math.max(0, width - sign.length - charactersOf(text).length);
    if (flags.includes('-')) return sign + text + ' '.repeat(room);
    return flags.includes('0') ? sign + '0'.repeat(room) + text : ' '.repeat(room) + sign + text;
  };
  const signOf = (number: number): string => (number < 0 ? '-' : (flags.match(/\+/) ?? flags.match(/ /) ?? [''])[0]);
  const cut = (): string => charactersOf(asText(value)).slice(0, precision).join('');
  if ((precision ?? 0) > 100 && verb !== 's' && verb !== 'q') fail('a number can have at most 100 digits');

  const base = BASES[verb];
  if (base) {
    const digits = Math.abs(asInteger(value))
      .toString(base)
      .padStart(precision ?? 0, '0');
    return padded(verb === 'X' ? digits.toUpperCase() : digits, signOf(asInteger(value)));
  }
  switch (verb) {
    case 's':
      return padded(cut());
    case 'q':
      return padded(toJson(cut()));
    case 't':
      return String(asBoolean(value));
    case 'v':
      return padded(typeof value === 'string' && !flags.includes('#') ? value : toJson(value));
    case 'f':
      return padded(fixed(Math.abs(asNumber(value)), precision ?? 6), signOf(asNumber(value)));
    default:
      return fail(`%${verb} is not one of %s, %q, %v, %t, %d, %b, %o, %x, %X and %f`);
  }
}

/** An exact half goes to the even digit, as in Terraform. `toFixed` would round it up. */
function fixed(number: number, digits: number): string {
  const exact = number.toFixed(100);
  const end = exact.indexOf('.') + 1 + digits;
  const kept = exact.slice(0, end).replace(/\.$/, '');
  return /^50*$/.test(exact.slice(end)) && /[02468]$/.test(kept) ? kept : number.toFixed(digits);
}

function formatList(pattern: string, values: Value[]): Value[] {
  const [length = 1, other] = new Set(values.filter((value) => Array.isArray(value)).map((list) => list.length));
  if (other !== undefined) fail(`the lists have different lengths, ${length} and ${other}`);
  let total = 0;
  return Array.from({ length }, (_, at) => {
    const row = values.map((value) => (Array.isArray(value) ? (value[at] ?? null) : value));
    const text = format(pattern, row);
    total += text.length;
    checkLength(total);
    return text;
  });
}

export const FORMAT_FUNCTIONS: Builtins = {
  format: { arity: [1, Infinity], call: ([pattern, ...values]) => format(asText(pattern), values) },
  formatlist: { arity: [1, Infinity], call: ([pattern, ...values]) => formatList(asText(pattern), values) },
};
