import { ExpressionError } from '../faults.js';
import { LIMITS } from '../limits.js';

export const NAME = /[\p{ID_Start}_][\p{ID_Continue}-]*/uy;
const SPACE = /\s+|(?:#|\/\/).*|\/\*[\s\S]*?\*\//y;
const SPACE_IN_LINE = /[^\S\n]+|(?:#|\/\/).*|\/\*[\s\S]*?\*\//y;

/** A place in the text of an expression. */
export class Cursor {
  at = 0;
  depth = 0;
  /** Between the braces of a map, and only directly there, the end of a line ends a value. */
  private linesMatter = false;

  constructor(protected readonly source: string) {}

  get isAtEnd(): boolean {
    return this.at >= this.source.length;
  }

  match(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.at;
    const found = pattern.exec(this.source)?.[0];
    this.at += found?.length ?? 0;
    return found;
  }

  skipSpace(acrossLines = !this.linesMatter): void {
    while (this.match(acrossLines ? SPACE : SPACE_IN_LINE));
  }

  takeHere(token: string): boolean {
    const found = this.source.startsWith(token, this.at);
    if (found) this.at += token.length;
    return found;
  }

  take(token: string): boolean {
    this.skipSpace();
    return this.takeHere(token);
  }

  takeMatch(pattern: RegExp): string | undefined {
    this.skipSpace();
    return this.match(pattern);
  }

  takeWord(word: string): boolean {
    const { at } = this;
    if (this.takeMatch(NAME) === word) return true;
    this.at = at;
    return false;
  }

  name(): string {
    const name = this.takeMatch(NAME);
    if (!name) throw this.expected('a name');
    return name;
  }

  expect(token: string): void {
    if (!this.take(token)) throw this.expected(`"${token}"`);
  }

  expected(what: string): ExpressionError {
    const rest = this.source.slice(this.at, this.at + 12);
    return new ExpressionError(`expected ${what} in \${…}, found ${rest === '' ? 'the end' : JSON.stringify(rest)}`);
  }

  /** Parses what stands between a pair of brackets. */
  bracketed<T>(parse: () => T, linesMatter = false): T {
    const outer = this.linesMatter;
    this.linesMatter = linesMatter;
    const result = parse();
    this.linesMatter = outer;
    return result;
  }

  nested<T>(parse: () => T): T {
    this.descend();
    const result = parse();
    this.depth--;
    return result;
  }

  descend(): void {
    if (++this.depth > LIMITS.nesting) {
      throw new ExpressionError(`the expression is over the limit of ${LIMITS.nesting} levels of nesting`);
    }
  }
}
