// The functions on text and numbers whose results in release 0.1.0 differ from Terraform's, if only in rare cases.
import { ExpressionError, fail } from '../../faults.js';
import {
  anything,
  type Builtin,
  type Builtins,
  builtin,
  type Parameter,
  sequence,
  text,
} from '../../functions/builtin.js';
import { shallow } from '../../functions/collections/parameters.js';
import { UNKNOWN_PATH } from '../../functions/scalars/files.js';
import { renderTemplate, templateValues } from '../../functions/scalars/templates.js';
import { onText, textOrUnknown } from '../../functions/scalars/text.js';
import { fromPlain } from '../../values/plain.js';
import { ANY, NUMBER, STRING } from '../../values/types.js';
import { describe, Mapping, tupleOf, Unknown, type Value } from '../../values/value.js';
import { asFloat, fromFloat, integer, withoutNoise } from './loose.js';

const LONGEST_RANGE = 1024;

const float: Parameter<number> = { type: NUMBER, read: asFloat };

/** A letter with its accents counts as one. */
export function charactersOf(given: string): string[] {
  if (/^[ -~]*$/.test(given)) return given.split('');
  return given.match(/\r\n|\p{RI}{2}|[\s\S](?:[\p{M}\p{Emoji_Modifier}]|\u200d\p{Extended_Pictographic}?)*/gu) ?? [];
}

/** Case changes one character for one, so ß stays as it is. */
function recased(given: string, change: (character: string) => string): string {
  return [...given].map((one) => (change(one).length === one.length ? change(one) : one)).join('');
}

const upper = (given: string): string => recased(given, (character) => character.toUpperCase());

function decoding<T>(form: string, decode: () => T): T {
  try {
    return decode();
  } catch (error) {
    if (error instanceof ExpressionError) throw error;
    return fail(`the text is not ${form}`);
  }
}

function fromBase64(given: string): string {
  return new TextDecoder('utf-8', { fatal: true }).decode(Uint8Array.from(atob(given), (byte) => byte.charCodeAt(0)));
}

function fromJson(given: string): Value {
  const finite = (_: string, part: unknown): unknown => (typeof part === 'number' ? fromFloat(part).toNumber() : part);
  return fromPlain(JSON.parse(given, finite));
}

function range(first: number, [second, stated, extra]: number[]): Value {
  if (extra !== undefined) fail('it takes one, two or three numbers');
  const [start, end] = second === undefined ? [0, first] : [first, second];
  const step = stated ?? (end < start ? -1 : 1);
  if (step === 0 || (end - start) * step < 0) fail(`a step of ${step} does not lead from ${start} to ${end}`);
  const length = Math.ceil(withoutNoise((end - start) / step));
  if (!(length <= LONGEST_RANGE)) fail(`it would give more than ${LONGEST_RANGE} numbers`);
  return tupleOf(Array.from({ length }, (_, at) => fromFloat(withoutNoise(start + at * step))));
}

function parseInteger(written: string, base: number): Value {
  const digits = [...written.replace(/^[+-]/, '')];
  const isValid = base >= 2 && digits.length > 0 && digits.every((digit) => Number.parseInt(digit, base) >= 0);
  return isValid
    ? fromFloat(Number.parseInt(written, base))
    : fail(`${describe(written)} is not a whole number in base ${base}`);
}

function length(value: Value): Value {
  if (typeof value === 'string') return fromFloat(charactersOf(value).length);
  return fromFloat(value instanceof Mapping ? value.entries.size : sequence().read(value).items.length);
}

/** It can be given values under names that no template could refer to, and can give null. */
const templatefile: Builtin = builtin(
  { parameters: [textOrUnknown, templateValues], returns: ANY, readsDisk: true },
  ([path, values], _, surroundings) => {
    if (typeof path !== 'string') {
      surroundings.disk('', UNKNOWN_PATH);
      return new Unknown();
    }
    const source = surroundings.disk(path);
    try {
      return values instanceof Mapping
        ? surroundings.render(source, values.entries)
        : renderTemplate(source, values, surroundings);
    } catch (error) {
      if (error instanceof ExpressionError) error.message = `templatefile("${path}"): ${error.message}`;
      throw error;
    }
  },
);

export const STACK_SCALAR_FUNCTIONS: Builtins = {
  base64decode: onText((given) => decoding('UTF-8 in Base64', () => fromBase64(given))),
  jsondecode: builtin({ parameters: [text], returns: ANY }, ([given]) => decoding('JSON', () => fromJson(given))),
  length: builtin({ parameters: [shallow(anything)], returns: NUMBER }, ([value]) => length(value)),
  lower: onText((given) => recased(given, (character) => character.toLowerCase())),
  parseint: builtin({ parameters: [text, integer], returns: NUMBER }, ([written, base]) => parseInteger(written, base)),
  pow: builtin({ parameters: [float, float], returns: NUMBER }, ([base, power]) => fromFloat(base ** power)),
  range: builtin({ parameters: [float], rest: float, returns: ANY }, ([first], others) => range(first, others)),
  signum: builtin({ parameters: [float], returns: NUMBER }, ([given]) => fromFloat(Math.sign(given))),
  strrev: onText((given) => charactersOf(given).reverse().join('')),
  substr: builtin({ parameters: [text, integer, integer], returns: STRING }, ([given, offset, most]) =>
    charactersOf(given)
      .slice(offset)
      .slice(0, most < 0 ? undefined : most)
      .join(''),
  ),
  sum: builtin({ parameters: [sequence()], returns: NUMBER }, ([{ items }]) =>
    items.length === 0
      ? fail('the list is empty')
      : fromFloat(items.map(asFloat).reduce((a, b) => withoutNoise(a + b))),
  ),
  templatefile,
  title: onText((given) => given.replace(/(?<=^|\s|[^\w\P{ASCII}])\p{Ll}/gu, upper)),
  trimspace: onText((given) => given.trim()),
  upper: onText(upper),
};
