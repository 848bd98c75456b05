// RE2 is the dialect that Terraform has. It also matches in linear time, so no pattern can hang a worker.
import { type Matcher, RE2JS, RE2JSException } from 're2js';
import { own } from '../../../model/json.js';
import { checkLength } from '../bounds.js';
import { asText, type Value } from '../value.js';
import { type Builtins, fail } from './builtin.js';
import { joined } from './text.js';

function compile(pattern: string): RE2JS {
  try {
    return RE2JS.compile(pattern);
  } catch (error) {
    if (error instanceof RE2JSException) fail(error.message);
    throw error;
  }
}

/** As in Go, an empty match right after another match does not count. */
function* matchesOf(pattern: RE2JS, text: string): Generator<Matcher> {
  const matcher = pattern.matcher(text);
  for (let lastEnd = -1; matcher.find(); lastEnd = matcher.end()) {
    if (matcher.end() > matcher.start() || matcher.start() !== lastEnd) yield matcher;
  }
}

/** Each match is its text, a list of its groups, or a map of them if they have names. */
function findAll(source: string, text: string): Value[] {
  const pattern = compile(source);
  const [names, groups] = [Object.keys(pattern.namedGroups()), pattern.groupCount()];
  if (names.length > 0 && names.length < groups) fail('either all groups have names, or none has');
  return Array.from(matchesOf(pattern, text), (match): Value => {
    if (names.length > 0) return Object.fromEntries(names.map((name) => [name, match.group(name)]));
    return groups === 0 ? match.group(0) : Array.from({ length: groups }, (_, at) => match.group(at + 1));
  });
}

function replaceMatches(text: string, pattern: RE2JS, replacement: string): string {
  let [result, at] = ['', 0];
  for (const match of matchesOf(pattern, text)) {
    let length = result.length;
    const expanded = replacement.replace(/\$(?:\$|(\w+)|\{(\w+)\})/g, (_whole, bare?: string, braced?: string) => {
      const name = bare ?? braced;
      if (name === undefined) return '$';
      const group = /^\d+$/.test(name) ? Number(name) : own(pattern.namedGroups(), name);
      const found = group === undefined || group > pattern.groupCount() ? '' : (match.group(group) ?? '');
      length += found.length;
      checkLength(length);
      return found;
    });
    result += text.slice(at, match.start()) + expanded;
    checkLength(result.length);
    at = match.end();
  }
  return result + text.slice(at);
}

function replace(text: string, wanted: string, replacement: string): string {
  if (/^\/.*\/$/s.test(wanted)) return replaceMatches(text, compile(wanted.slice(1, -1)), replacement);
  return joined(wanted === '' ? ['', ...text, ''] : text.split(wanted), replacement);
}

export const PATTERN_FUNCTIONS: Builtins = {
  regex: {
    arity: [2],
    call: ([pattern, text]) => findAll(asText(pattern), asText(text))[0] ?? fail('the pattern does not match'),
  },
  regexall: { arity: [2], call: ([pattern, text]) => findAll(asText(pattern), asText(text)) },
  replace: { arity: [3], call: ([text, wanted, other]) => replace(asText(text), asText(wanted), asText(other)) },
};
