import { ExpressionError } from '../faults.js';

export const NAME = /[\p{ID_Start}_][\p{ID_Continue}-]*/uy;

/** Brackets and the operators of a chain each count as one. Whatever walks an expression recurses this deep. */
export const MOST_LEVELS = 256;

export class ParseError extends ExpressionError {
  constructor(
    message: string,
    readonly at: number,
  ) {
    super(message);
  }
}

/** A place in a text. */
export class Cursor {
  protected at = 0;
  protected depth = 0;
  /** In a body and between the braces of a map, and only directly there, the end of a line ends a value. */
  private linesMatter = false;

  /** @param isStrict Takes HCL and nothing else. Stack files have always been allowed a little more. */
  constructor(
    protected readonly source: string,
    protected readonly isStrict: boolean,
  ) {}

  protected get isAtEnd(): boolean {
    return this.at >= this.source.length;
  }

  protected match(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.at;
    if (!pattern.test(this.source)) return undefined;
    const start = this.at;
    this.at = pattern.lastIndex;
    return this.source.slice(start, this.at);
  }

  /** Passes over space and comments, and gives the character after them. */
  protected peek(acrossLines = !this.linesMatter): string {
    const { source } = this;
    for (;;) {
      const next = source.charAt(this.at);
      if (next === ' ' || next === '\t' || (next === '\n' && acrossLines)) this.at++;
      else if (next === '#' || source.startsWith('//', this.at)) this.match(this.isStrict ? /[^\n]*/y : /.*/y);
      else if (source.startsWith('/*', this.at)) {
        const end = source.indexOf('*/', this.at + 2);
        if (end < 0) throw this.fault('this comment has no end');
        this.at = end + 2;
      } else if ((next > ' ' && next <= '~') || !this.match(this.isStrict ? /\r(?=\n)/y : /[^\S\n]/y)) return next;
    }
  }

  protected takeHere(token: string): boolean {
    const found = this.source.startsWith(token, this.at);
    if (found) this.at += token.length;
    return found;
  }

  protected take(token: string): boolean {
    return this.peek() === token[0] && this.takeHere(token);
  }

  protected takeMatch(pattern: RegExp): string | undefined {
    this.peek();
    return this.match(pattern);
  }

  protected takeWord(word: string): boolean {
    if (this.peek() !== word[0]) return false;
    const { at } = this;
    if (this.match(NAME) === word) return true;
    this.at = at;
    return false;
  }

  protected name(): string {
    const name = this.takeMatch(NAME);
    if (!name) throw this.expected('a name');
    return name;
  }

  protected expect(token: string): void {
    if (!this.take(token)) throw this.expected(`"${token}"`);
  }

  protected fault(message: string, at = this.at): ParseError {
    return new ParseError(message, at);
  }

  protected expected(what: string): ParseError {
    const rest = this.source.slice(this.at, this.at + 12);
    if (!this.isStrict)
      return this.fault(`expected ${what} in \${…}, found ${rest === '' ? 'the end' : JSON.stringify(rest)}`);
    return this.fault(`expected ${what}, found ${describeStart(rest)}`);
  }

  /** Parses what stands between a pair of brackets. */
  protected bracketed<T>(parse: () => T, linesMatter = false): T {
    const outer = this.linesMatter;
    this.linesMatter = linesMatter;
    const result = parse();
    this.linesMatter = outer;
    return result;
  }

  protected descend(): void {
    if (++this.depth > MOST_LEVELS) throw this.tooDeep();
  }

  protected tooDeep(at = this.at): ParseError {
    return this.fault(`the expression is over the limit of ${MOST_LEVELS} levels of nesting`, at);
  }
}

/** It quotes no more than a sign, as the text could be a credential. */
function describeStart(text: string): string {
  if (text === '') return 'the end';
  if (/^\r?\n/.test(text)) return 'the end of the line';
  if (text.startsWith('\u00a0')) return 'a no-break space';
  if (text.startsWith('"')) return 'a quote';
  if (/^[\p{L}\p{N}_]/u.test(text)) return 'a word or a number';
  return /^[\p{P}\p{S}]/u.test(text) ? `"${[...text][0]}"` : 'a character that is not allowed here';
}
