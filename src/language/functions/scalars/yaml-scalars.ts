// What Terraform takes a YAML scalar for: YAML 1.2's numbers, with the booleans and times of YAML 1.1.
import { fail } from '../../faults.js';
import { Num, parseNumber } from '../../values/numbers.js';
import { describe, NULL, type Value } from '../../values/value.js';
import { fromBase64 } from './bytes.js';
import { momentFrom, momentText } from './moments.js';

export const STANDARD_TAG = 'tag:yaml.org,2002:';

const WORDS = new Map<string, Value>([
  ...spellings(['y', 'yes', 'true', 'on'], true),
  ...spellings(['n', 'no', 'false', 'off'], false),
  ...spellings(['', '~', 'null'], NULL),
  ...spellings(['.inf', '+.inf'], new Num(Infinity)),
  ...spellings(['-.inf'], new Num(-Infinity)),
]);

function spellings(words: string[], value: Value): [string, Value][] {
  return words
    .flatMap((word) => [word, word.replace(/[a-z]/, (first) => first.toUpperCase()), word.toUpperCase()])
    .map((word) => [word, value]);
}

const NUMBER = /^([-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?|0o[0-7]+|0x[\da-fA-F]+)$/;
const TIME = /^(\d{4})-(\d\d?)-(\d\d?)(?:(?:[Tt]| +)(\d\d?):(\d\d?):(\d\d?)(?:[.,](\d+))?(Z|[+-]\d\d:\d\d)?)?$/;

function timeIn(source: string): string | undefined {
  const fields = TIME.exec(source)?.slice(1);
  // A time has a zone if it follows a T, and only then.
  const moment = fields && /t/i.test(source) === (fields[7] !== undefined) ? momentFrom(fields) : undefined;
  return moment && momentText(moment);
}

function numberIn(source: string): Num | undefined {
  const written = source.replaceAll('_', '');
  if (!/^[+-]?0(x[\da-f]+|o[0-7]+|b[01]+)$/i.test(written)) return parseNumber(written);
  const size = BigInt(written.replace(/^[+-]/, ''));
  return size >> 64n ? undefined : new Num(String(written.startsWith('-') ? -size : size));
}

export function scalarOf(source: string, fullTag: string | undefined, isQuoted: boolean): Value {
  const tag = fullTag?.replace(STANDARD_TAG, '!!');
  if (tag && !/^!!(str|binary|bool|int|float|null|timestamp)$/.test(tag)) fail(`the tag ${tag} is not supported`);
  const refuse = (): never => fail(`${describe(source)} cannot be read as ${tag ?? 'a number'}`);
  if (tag === '!!binary') fromBase64(source);
  if (tag === '!!str' || tag === '!!binary') return source;
  // Where a scalar starts like a word or a number, its looks count for more than its tag.
  if (/^($|[-+.\dyYnNtTfFoO~])/.test(source)) {
    if (isQuoted) return source;
    if (!tag && /^\.(nan|NaN|NAN)$/.test(source)) refuse();
    const found = WORDS.get(source) ?? (tag ? undefined : timeIn(source));
    if (found !== undefined) return found;
    if (NUMBER.test(source)) return numberIn(source) ?? refuse();
  }
  if (tag === '!!int' || tag === '!!float') return numberIn(source) ?? refuse();
  if (tag === '!!timestamp') return timeIn(source) ?? refuse();
  return tag === '!!bool' ? refuse() : tag === '!!null' ? NULL : source;
}
