import { isAlias, isMap, isScalar, isSeq, Lexer, parseAllDocuments, type Scalar, type YAMLMap } from 'yaml';
import { fail, LimitError } from '../../faults.js';
import { LIMITS } from '../../limits.js';
import { convert } from '../../values/convert.js';
import { ANY, STRING } from '../../values/types.js';
import { describe, Mapping, NULL, objectOf, tupleOf, type Value } from '../../values/value.js';
import { isTooDeep, withoutStackTraces } from '../../yaml.js';
import { type Builtins, builtin, text } from '../builtin.js';
import type { Spend } from './characters.js';
import { STANDARD_TAG, scalarOf } from './yaml-scalars.js';

const STEPS_A_TOKEN = 60;
const STEPS_A_MERGED_KEY = 20;

function tooDeep(): LimitError {
  return new LimitError(`the text is over the limit of ${LIMITS.nesting} levels of nesting`);
}

function contentsOf(source: string, spend: Spend): unknown {
  spend(2000 + source.length);
  for (const _token of new Lexer().lex(source)) spend(STEPS_A_TOKEN);
  if (isTooDeep(source)) throw tooDeep();
  if (/(?![\t\n\r\x85])[\p{Cc}\ufffe\uffff]/u.test(source)) fail('the text has a control character');
  const [document, other] = withoutStackTraces(() =>
    parseAllDocuments(source, { schema: 'failsafe', resolveKnownTags: false, prettyErrors: false, uniqueKeys: false }),
  );
  if (!document) return fail('the text has no YAML document');
  // Terraform needs no space between a quote or a bracket and a comment.
  const fault = document.errors.find(({ message }) => !message.startsWith('Comments must be separated'));
  if (fault?.code === 'RESOURCE_EXHAUSTION') throw tooDeep();
  if (fault) fail(`line ${source.slice(0, fault.pos[0]).split('\n').length}: ${fault.message}`);
  return other ? fail('the text has more than one document') : document.contents;
}

/** An alias shares its anchor's value, so one that multiplies meets the limit on a value's size before it costs work. */
function decode(source: string, spend: Spend): Value {
  const anchors = new Map<string, Value | undefined>();

  const read = (node: unknown, depth: number): Value => {
    if (depth > LIMITS.nesting) throw tooDeep();
    if (isAlias(node)) return anchors.get(node.source) ?? fail(`*${node.source} names no anchor that ends before it`);
    if (!isScalar(node) && !isSeq(node) && !isMap(node)) return NULL;
    if (node.anchor) anchors.set(node.anchor, undefined);
    if (!isScalar(node) && node.tag && node.tag !== STANDARD_TAG + (isSeq(node) ? 'seq' : 'map'))
      fail(`the tag ${node.tag} is not supported`);
    const value = isScalar(node)
      ? readScalar(node)
      : isSeq(node)
        ? tupleOf(node.items.map((item) => read(item, depth + 1)))
        : readMap(node, depth + 1);
    if (node.anchor) anchors.set(node.anchor, value);
    return value;
  };

  // Unlike in YAML 1.1, what is merged replaces the keys before it.
  const readMap = ({ items }: YAMLMap, depth: number): Value =>
    objectOf(
      items.flatMap(({ key, value }): [string, Value][] => {
        if (!isScalar(key)) return fail('a key has to be text');
        if (key.tag ? key.tag === `${STANDARD_TAG}merge` : key.source === '<<')
          return merged(read(value, depth), spend);
        const name = convert(read(key, depth), STRING);
        return typeof name === 'string' ? [[name, read(value, depth)]] : fail('a key cannot be null');
      }),
    );

  return read(contentsOf(source, spend), 0);
}

function readScalar({ source = '', tag, type }: Scalar): Value {
  // An escape can spell a letter and its accent apart, which Terraform joins.
  if (type === 'QUOTE_DOUBLE') return scalarOf(source.normalize('NFC'), tag, true);
  const value = scalarOf(source, tag, type === 'QUOTE_SINGLE');
  // Terraform reads a block like a plain scalar and then makes text of it, so `|- 010` is "10".
  return tag || type === 'PLAIN' ? value : convert(value, STRING);
}

function merged(value: Value, spend: Spend): [string, Value][] {
  if (!(value instanceof Mapping)) return fail(`<< merges one map, not ${describe(value)}`);
  spend(STEPS_A_MERGED_KEY * value.entries.size);
  return [...value.entries];
}

export const YAML_DECODING_FUNCTIONS: Builtins = {
  yamldecode: builtin({ parameters: [text], returns: ANY, mayGiveNull: true }, ([source], _, { spend }) =>
    decode(source, spend),
  ),
};
