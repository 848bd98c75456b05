import type { Matcher, RE2JS } from 're2js';
import { own } from '../../../model/json.js';
import { fail } from '../../faults.js';
import { ANY, listType, objectType, STRING, type Type, tupleType } from '../../values/types.js';
import { checkLength, listOf, Null, objectOf, tupleOf, type Value } from '../../values/value.js';
import { type Builtins, builtin, text } from '../builtin.js';
import type { Spend } from './characters.js';
import { compile, matchesOf } from './re2.js';
import { joined } from './text.js';

/** A match is its text, a tuple of its groups, or an object of them if they have names. */
function typeOfMatch(pattern: RE2JS): Type {
  const [names, groups] = [Object.keys(pattern.namedGroups()), pattern.groupCount()];
  if (groups === 0) return STRING;
  if (names.length === 0) return tupleType(Array.from({ length: groups }, () => STRING));
  if (names.length < groups) fail('either all groups have names, or none has');
  return objectType(names.map((name) => [name, STRING]));
}

function valueOfMatch(match: Matcher, type: Type): Value {
  const group = (which: string | number): Value => match.group(which) ?? new Null(STRING);
  if (type.is === 'object') return objectOf([...type.attributes.keys()].map((name) => [name, group(name)]));
  return type.is === 'tuple' ? tupleOf(type.elements.map((_, at) => group(at + 1))) : group(0);
}

function typeForPattern([source]: readonly Value[]): Type {
  return typeof source === 'string' ? typeOfMatch(compile(source)) : ANY;
}

const REFERENCE = /\$(?:\$|([\p{L}\p{Nd}_]+)|\{([\p{L}\p{Nd}_]+)\})/gu;

function replaceMatches(given: string, pattern: RE2JS, replacement: string, spend: Spend): string {
  let [result, at] = ['', 0];
  for (const match of matchesOf(pattern, given, spend)) {
    let length = result.length;
    spend(replacement.length);
    const expanded = replacement.replace(REFERENCE, (_whole, bare?: string, braced?: string) => {
      const name = bare ?? braced;
      if (name === undefined) return '$';
      const group = /^(0|[1-9]\d*)$/.test(name) ? Number(name) : own(pattern.namedGroups(), name);
      const found = group === undefined || group > pattern.groupCount() ? '' : (match.group(group) ?? '');
      length += found.length;
      checkLength(length);
      return found;
    });
    result += given.slice(at, match.start()) + expanded;
    checkLength(result.length);
    at = match.end();
  }
  return result + given.slice(at);
}

export const PATTERN_FUNCTIONS: Builtins = {
  regex: builtin({ parameters: [text, text], returns: typeForPattern }, ([source, given], _, { spend }) => {
    const pattern = compile(source);
    const type = typeOfMatch(pattern);
    const [match] = matchesOf(pattern, given, spend);
    return match ? valueOfMatch(match, type) : fail('the pattern does not match');
  }),
  regexall: builtin(
    { parameters: [text, text], returns: (args) => listType(typeForPattern(args)) },
    ([source, given], _, { spend }) => {
      const pattern = compile(source);
      const type = typeOfMatch(pattern);
      return listOf(
        type,
        Array.from(matchesOf(pattern, given, spend), (match) => valueOfMatch(match, type)),
      );
    },
  ),
  replace: builtin({ parameters: [text, text, text], returns: STRING }, ([given, wanted, other], _, { spend }) => {
    if (/^\/.*\/$/s.test(wanted)) return replaceMatches(given, compile(wanted.slice(1, -1)), other, spend);
    return joined(wanted === '' ? ['', ...given, ''] : given.split(wanted), other);
  }),
};
