import { checkLength } from '../bounds.js';
import { asInteger, asList, asText, asWholeNumber, type Value } from '../value.js';
import type { Builtin, Builtins } from './builtin.js';

/** A letter with its accents counts as one. */
export function charactersOf(text: string): string[] {
  if (/^[ -~]*$/.test(text)) return text.split('');
  return text.match(/\r\n|\p{RI}{2}|[\s\S](?:[\p{M}\p{Emoji_Modifier}]|\u200d\p{Extended_Pictographic}?)*/gu) ?? [];
}

function onText(change: (text: string) => Value): Builtin {
  return { arity: [1], call: ([text]) => change(asText(text)) };
}

function onTwo(change: (first: string, second: string) => Value): Builtin {
  return { arity: [2], call: ([first, second]) => change(asText(first), asText(second)) };
}

/** Terraform changes case one character for one, so ß stays as it is. */
function recased(text: string, change: (character: string) => string): string {
  return [...text].map((one) => (change(one).length === one.length ? change(one) : one)).join('');
}

function upper(text: string): string {
  return recased(text, (character) => character.toUpperCase());
}

export function joined(texts: string[], separator: string): string {
  checkLength(texts.reduce((length, text) => length + text.length + separator.length, -separator.length));
  return texts.join(separator);
}

function trim(text: string, unwanted: string): string {
  const [characters, cut] = [[...text], new Set(unwanted)];
  const isKept = (character: string): boolean => !cut.has(character);
  return characters.slice(characters.findIndex(isKept), characters.findLastIndex(isKept) + 1).join('');
}

function chomp(text: string): string {
  let end = text.length;
  while (text[end - 1] === '\n' || text[end - 1] === '\r') end--;
  return text.slice(0, end);
}

function substr(text: string, offset: number, length: number): string {
  return charactersOf(text)
    .slice(offset)
    .slice(0, length < 0 ? undefined : length)
    .join('');
}

function indent(width: number, text: string): string {
  checkLength(width);
  return joined(text.split('\n'), `\n${' '.repeat(width)}`);
}

export const TEXT_FUNCTIONS: Builtins = {
  chomp: onText(chomp),
  endswith: onTwo((text, end) => text.endsWith(end)),
  indent: { arity: [2], call: ([width, text]) => indent(asWholeNumber(width), asText(text)) },
  join: {
    arity: [2, Infinity],
    call: ([separator, ...lists]) => joined(lists.flatMap(asList).map(asText), asText(separator)),
  },
  lower: onText((text) => recased(text, (character) => character.toLowerCase())),
  split: onTwo((separator, text) => (separator === '' ? [...text] : text.split(separator))),
  startswith: onTwo((text, start) => text.startsWith(start)),
  strcontains: onTwo((text, part) => text.includes(part)),
  strrev: onText((text) => charactersOf(text).reverse().join('')),
  substr: { arity: [3], call: ([text, offset, length]) => substr(asText(text), asInteger(offset), asInteger(length)) },
  title: onText((text) => text.replace(/(?<=^|\s|[^\w\P{ASCII}])\p{Ll}/gu, upper)),
  trim: onTwo(trim),
  trimprefix: onTwo((text, start) => (text.startsWith(start) ? text.slice(start.length) : text)),
  trimspace: onText((text) => text.trim()),
  trimsuffix: onTwo((text, end) => (text.endsWith(end) ? text.slice(0, text.length - end.length) : text)),
  upper: onText(upper),
};
