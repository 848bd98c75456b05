const ANY_RUN = Symbol('*');
const AT_MOST_ONE = Symbol('?');

type Token = string | typeof ANY_RUN | typeof AT_MOST_ONE;

/**
 * Tests text against any of the patterns. A backslash escapes `*`, `?` and itself. AWS documents `?` both as "exactly
 * one" character and as "zero or one"; this takes the wider reading, which punishes a missing escape more often.
 */
export function matcherFor(patterns: readonly string[]): (text: string) => boolean {
  const literals = new Set<string>();
  const globs: Token[][] = [];
  for (const tokens of patterns.map(tokenize)) {
    if (tokens.every((token) => typeof token === 'string')) literals.add(tokens.join(''));
    else globs.push(tokens);
  }
  return (text) => literals.has(text) || globs.some((glob) => matchesGlob(glob, [...text]));
}

function tokenize(pattern: string): Token[] {
  return [...pattern.matchAll(/\\([*?\\])|./gsu)].map(([character, escaped]) => {
    if (character === '*') return ANY_RUN;
    return character === '?' ? AT_MOST_ONE : (escaped ?? character);
  });
}

// Tracks every prefix of the text that the tokens so far can match. A regular expression would backtrack without bound.
function matchesGlob(glob: readonly Token[], characters: readonly string[]): boolean {
  let reachable = [true, ...characters.map(() => false)];
  for (const token of glob) {
    const before = reachable;
    const shortest = before.indexOf(true);
    if (shortest < 0) return false;
    reachable = before.map((reached, length) => {
      if (token === ANY_RUN) return length >= shortest;
      const extendsOne = before[length - 1] === true;
      return token === AT_MOST_ONE ? reached || extendsOne : extendsOne && characters[length - 1] === token;
    });
  }
  return reachable[characters.length] === true;
}
