// Writes YAML exactly as Terraform does. The text often becomes user data, where another layout would be a change.
import { isNumber, numberText } from '../../values/numbers.js';
import { STRING } from '../../values/types.js';
import { checkLength, Mapping, Sequence, type Value } from '../../values/value.js';
import { anything, type Builtins, builtin } from '../builtin.js';
import type { Spend } from './characters.js';

const WIDTH = 80;
const MOST_BYTES_IN_A_PLAIN_KEY = 128;

const BREAK = /[\n\r\x85\u2028\u2029]/;
const UNPRINTABLE = /[^\n -~\xa0-\ud7ff\ue000-\ufefe\uff00-\ufffd]/u;

const ESCAPES = new Map(
  [...'\0\x07\b\t\n\v\f\r\x1b"\\\x85\xa0\u2028\u2029'].map((one, at) => [one, '0abtnvfre"\\N_LP'[at]]),
);

function escaped(character: string): string {
  const code = character.codePointAt(0) ?? 0;
  const [letter, digits] = code <= 0xff ? ['x', 2] : code <= 0xffff ? ['u', 4] : ['U', 8];
  return `\\${ESCAPES.get(character) ?? letter + code.toString(16).toUpperCase().padStart(digits, '0')}`;
}

function quoted(given: string): string {
  // After a leading BOM, Terraform escapes every character.
  if (given.startsWith('\ufeff')) return `"${Array.from(given, escaped).join('')}"`;
  return `"${given.replace(new RegExp(`${UNPRINTABLE.source}|["\\\\\n\u2028\u2029]`, 'gu'), escaped)}"`;
}

/** Once a line is past the width, it breaks at the first of the next spaces. A second one is kept by a backslash. */
function folded(written: string, start: number, indent: number): string {
  let [result, column] = ['', start];
  for (const piece of written.split(/(?<=[^ ])(?= )/)) {
    const isAtAnEnd = result === '"' || piece === ' "';
    const breaks = column > WIDTH && piece.startsWith(' ') && !isAtAnEnd;
    const kept = breaks ? (piece[1] === ' ' ? '\\' : '') + piece.slice(1) : piece;
    result += breaks ? `\n${' '.repeat(indent)}${kept}` : kept;
    column = (breaks ? indent : column) + kept.length;
  }
  return result;
}

function fitsBlock(given: string): boolean {
  return given.includes('\n') && !UNPRINTABLE.test(given) && !/ ($|[\n\u2028\u2029])/.test(given);
}

function block(given: string, indent: number): string {
  const hint = /^[ \n\u2028\u2029]/.test(given) ? '2' : '';
  const ending = !BREAK.test(given.slice(-1)) ? '-' : BREAK.test(given.at(-2) ?? '\n') ? '+' : '';
  const lines = given.replace(/[^\n\u2028\u2029]+/g, (line) => ' '.repeat(indent) + line);
  return `|${hint}${ending}\n${lines}${ending === '-' ? '\n' : ''}`;
}

/**
 * Writes a value and the end of its last line.
 *
 * @param column Where it starts on its line.
 * @param indent That of its further lines.
 */
function write(value: Value, column: number, indent: number, spend: Spend): string {
  const lines = (parts: string[]): string => {
    checkLength(parts.reduce((length, part) => length + part.length + indent, 0));
    return parts.join(' '.repeat(indent));
  };
  spend(20 + (isNumber(value) ? 10 * Math.abs(value.e || 0) : 0));
  if (value instanceof Sequence)
    return lines(value.items.map((item) => `- ${write(item, indent + 2, indent + 2, spend)}`)) || '[]\n';
  if (value instanceof Mapping)
    return lines(Array.from(value.entries, ([key, part]) => entry(key, part, indent, spend))) || '{}\n';
  if (typeof value !== 'string')
    return `${isNumber(value) ? numberText(value) : typeof value === 'boolean' ? value : null}\n`;
  spend(value.length * (2 + indent / 8));
  const inner = Math.max(indent, 2);
  return fitsBlock(value) ? block(value, inner) : `${folded(quoted(value), column, inner)}\n`;
}

function entry(key: string, value: Value, indent: number, spend: Spend): string {
  const [margin, inner] = [' '.repeat(indent), indent + 2];
  if (BREAK.test(key) || Buffer.byteLength(key) > MOST_BYTES_IN_A_PLAIN_KEY)
    return `? ${write(key, inner, inner, spend)}${margin}: ${write(value, inner, inner, spend)}`;
  const name = `${quoted(key)}:`;
  if (value instanceof Sequence && value.items.length > 0)
    return `${name}\n${margin}${write(value, indent, indent, spend)}`;
  if (value instanceof Mapping && value.entries.size > 0)
    return `${name}\n${margin}  ${write(value, inner, inner, spend)}`;
  return `${name} ${write(value, indent + name.length + 1, inner, spend)}`;
}

export const YAML_ENCODING_FUNCTIONS: Builtins = {
  yamlencode: builtin({ parameters: [{ ...anything, allowsNull: true }], returns: STRING }, ([value], _, { spend }) => {
    const isPlain = !(typeof value === 'string' || value instanceof Sequence || value instanceof Mapping);
    return write(value, 0, 0, spend) + (isPlain ? '...\n' : '');
  }),
};
