import { Document, isCollection, isMap, isScalar, Scalar, visit, type YAMLMap, type YAMLSeq } from 'yaml';
import type { JsonObject } from '../../model/json.js';

/** What a terminal would act on, and YAML would print as it is. */
const INVISIBLE = /[\u007f-\u009f\u2028\u2029\ufeff\p{Bidi_Control}]/gu;

const SHORT = 70;

/**
 * Writes a stack as a person would: short lists and maps on one line, and a blank line between blocks.
 *
 * @param comments By section and key, such as `variables.size`.
 */
export function writeStackFile(stack: JsonObject, comments: ReadonlyMap<string, string> = new Map()): string {
  const document = new Document(stack, { aliasDuplicateObjects: false, compat: 'yaml-1.1' });
  visit(document, {
    Scalar(_key, node) {
      const text = String(node.value);
      if (text.search(INVISIBLE) >= 0 || (text.includes('\n') && /^\s|^\s+$/.test(text)))
        node.type = Scalar.QUOTE_DOUBLE;
    },
  });

  for (const { key: title, value: section } of isMap(document.contents) ? document.contents.items : []) {
    if (!isScalar(title) || !isMap(section)) continue;
    const holdsBlocks = ['resources', 'data', 'ephemeral', 'modules', 'overrides'].includes(String(title.value));
    title.spaceBefore = title.value !== 'tags';
    for (const [at, { key, value }] of section.items.entries()) {
      if (!isScalar(key)) continue;
      const comment = comments
        .get(`${title.value}.${key.value}`)
        ?.replace(/[\s\p{Cc}]+/gu, ' ')
        .trim();
      if (comment) key.commentBefore = ` ${comment}`;
      key.spaceBefore = holdsBlocks && at > 0;
      for (const part of holdsBlocks && isMap(value) ? value.items.map((pair) => pair.value) : [value]) {
        if (isCollection(part)) foldShort(part);
      }
    }
  }
  return document
    .toString({ lineWidth: 0, doubleQuotedMinMultiLineLength: Infinity })
    .replace(INVISIBLE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

function foldShort(root: YAMLMap | YAMLSeq): void {
  visit(root, {
    Collection(_key, node) {
      const line = JSON.stringify(node);
      node.flow = line.length <= SHORT && !line.includes('\\');
    },
  });
}
