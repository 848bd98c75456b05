// Grapheme clusters, by the rules of Unicode 15.0 that Terraform has. Intl.Segmenter has later rules, which join Indic
// conjuncts, and in Node 20 it takes quadratic time.

const PREPEND = String.raw`[\u0600-\u0605\u06dd\u070f\u0890\u0891\u08e2\u0d4e\u{110bd}\u{110cd}\u{111c2}\u{111c3}\u{1193f}\u{11941}\u{11a3a}\u{11a84}-\u{11a89}\u{11d46}\u{11f02}]`;
const EXTEND = String.raw`[\p{Grapheme_Extend}\p{Emoji_Modifier}]`;
const CONTROL = String.raw`(?!${PREPEND}|${EXTEND}|\u200d)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]`;
const STANDS_ALONE = String.raw`[\u102b\u102c\u1038\u1062-\u1064\u1067-\u106d\u1083\u1087-\u108c\u108f\u109a-\u109c\u1a61\u1a63\u1a64\uaa7b\uaa7d\u{11720}\u{11721}]`;
const FOLLOWER = String.raw`(?:${EXTEND}|\u200d|(?!${STANDS_ALONE})[\p{Mc}\u0e33\u0eb3])`;
const EMOJI = String.raw`\p{Extended_Pictographic}(?:${EXTEND}*\u200d\p{Extended_Pictographic})*`;

// A Hangul syllable has leading consonants, vowels and trailing consonants. Every 28th composed one has no trailing.
const LEAD = String.raw`[\u1100-\u115f\ua960-\ua97c]`;
const VOWEL = String.raw`[\u1160-\u11a7\ud7b0-\ud7c6]`;
const TRAIL = String.raw`[\u11a8-\u11ff\ud7cb-\ud7fb]`;
const OPEN = `[${Array.from({ length: 399 }, (_, at) => String.fromCharCode(0xac00 + 28 * at)).join('')}]`;
const HANGUL = String.raw`${LEAD}*(?:${VOWEL}+|${OPEN}${VOWEL}*|[\uac00-\ud7a3])${TRAIL}*|${LEAD}+|${TRAIL}+`;

const CLUSTER = String.raw`\r\n|${CONTROL}|${PREPEND}*(?:${HANGUL}|\p{RI}{2}|${EMOJI}|(?!${CONTROL})[^])${FOLLOWER}*`;

/** Compiled at first use, as its Unicode classes take milliseconds. */
let cluster: RegExp | undefined;

/** What it costs to find one cluster by the full rules. */
const STEPS_A_CLUSTER = 4;

export type Spend = (steps: number) => void;

/** Nothing below the combining accents joins with its neighbour, but for CR. */
function isSimple(code: number): boolean {
  return code < 0x300 && code !== 13;
}

/** Where the character that starts at `at` ends. */
function endOf(text: string, at: number, spend?: Spend): number {
  if (at + 1 === text.length || (isSimple(text.charCodeAt(at)) && text.charCodeAt(at + 1) < 0x300)) return at + 1;
  spend?.(STEPS_A_CLUSTER);
  cluster ??= new RegExp(CLUSTER, 'uy');
  cluster.lastIndex = at;
  return cluster.test(text) ? cluster.lastIndex : at + 1;
}

/** A letter with its accents counts as one. */
export function charactersOf(text: string, spend?: Spend): string[] {
  const characters: string[] = [];
  for (let at = 0; at < text.length; ) {
    const end = endOf(text, at, spend);
    characters.push(text.slice(at, end));
    at = end;
  }
  return characters;
}

export function countCharacters(text: string, spend?: Spend): number {
  let count = 0;
  for (let at = 0; at < text.length; at = endOf(text, at, spend)) count++;
  return count;
}

/** It reads no further than it has to. */
export function firstCharacters(text: string, count: number, spend?: Spend): string {
  let at = 0;
  for (let seen = 0; seen < count && at < text.length; seen++) at = endOf(text, at, spend);
  return text.slice(0, at);
}
