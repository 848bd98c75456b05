// Quoted strings, heredocs and whole templates.
import { own } from '../../model/json.js';
import type { Expression } from './ast.js';
import { Cursor, NAME } from './cursor.js';
import { assemble, type Insert, type Loop, type Piece } from './pieces.js';

const ESCAPES = { n: '\n', r: '\r', t: '\t', '"': '"', '\\': '\\' };
const HEREDOC = new RegExp(`<<-?${NAME.source}\\r?\\n`, 'uy');

/** In a string of a stack file, `%{` is text. Only in a quoted string do backslashes escape. */
export type TextForm = 'stack' | 'template' | 'quoted';

export abstract class TemplateParser extends Cursor {
  /** The names that have a value here, from a `for` or from `templatefile`. */
  protected bound: readonly string[] = [];

  protected abstract expression(): Expression;

  /** Reads to the end or, in a quoted string, to the closing quote. */
  protected text(form: TextForm, heredoc?: { marker: string; unindents: boolean }): Expression {
    const pieces: Piece[] = [];
    const outerNames: (readonly string[])[] = [];
    const { depth, at: start } = this;
    let plain = '';
    const endPlain = (): void => {
      if (plain !== '') pieces.push({ is: 'text', text: plain });
      plain = '';
    };
    const isOver = (): boolean => {
      if (heredoc) return this.source[this.at - 1] === '\n' && this.takeLastLine(heredoc.marker);
      return form === 'quoted' ? this.takeHere('"') : this.isAtEnd;
    };
    while (!isOver()) {
      if (this.isAtEnd && heredoc && this.isStrict) throw this.fault('this heredoc has no last line', start - 1);
      if (this.isAtEnd || (form === 'quoted' && this.isStrict && /[\r\n]/.test(this.source.charAt(this.at))))
        throw this.expected(heredoc ? "the heredoc's last line" : 'a closing quote');
      const opening = this.match(form === 'stack' ? /\$?\$\{/y : /\$?\$\{|%?%\{/y);
      if (opening?.length === 3) plain += opening.slice(1);
      else if (opening) {
        endPlain();
        pieces.push(this.bracketed(() => this.insert(opening, outerNames)));
      } else if (form === 'quoted' && this.takeHere('\\')) plain += this.escaped();
      else {
        const run = this.match(/[^$%"\\\r\n]+|./sy);
        plain += run;
        if (run === '\n' && form !== 'quoted') endPlain();
      }
    }
    endPlain();
    this.depth = depth;
    return assemble(pieces, heredoc?.unindents ?? false);
  }

  protected heredoc(): Expression | undefined {
    const opening = this.match(HEREDOC) ?? (this.isStrict ? undefined : this.match(/<<-?[\w-]+\n/y));
    if (opening === undefined) return undefined;
    return this.text('template', { marker: opening.replace(/^<<-?/, '').trim(), unindents: opening[2] === '-' });
  }

  /** Reads `k, v in collection`, and binds the names for what follows. */
  protected loop(): Loop {
    const first = this.name();
    const second = this.take(',') ? this.name() : undefined;
    if (!this.takeWord('in')) throw this.expected('"in"');
    const collection = this.expression();
    this.bound = [...this.bound, first, second ?? first];
    return second ? { keyName: first, valueName: second, collection } : { valueName: first, collection };
  }

  private takeLastLine(marker: string): boolean {
    const end = this.source.indexOf('\n', this.at);
    const isLast = end >= 0 && this.source.slice(this.at, end).trim() === marker;
    if (isLast) this.at = end;
    return isLast;
  }

  private insert(opening: string, outerNames: (readonly string[])[]): Piece {
    const { at } = this;
    const trimsBefore = this.takeHere('~');
    const insert: Insert =
      opening === '${' ? { is: 'value', expression: this.expression() } : this.directive(outerNames);
    const trimsAfter = this.take('~');
    if (!(this.isStrict && trimsAfter ? this.takeHere('}') : this.take('}'))) throw this.expected('"}"');
    return { insert, is: 'insert', at, trimsBefore, trimsAfter };
  }

  private directive(outerNames: (readonly string[])[]): Insert {
    const word = this.name();
    if (word === 'if' || word === 'for') {
      this.descend();
      outerNames.push(this.bound);
      return word === 'if' ? { is: 'if', expression: this.expression() } : { is: 'for', ...this.loop() };
    }
    if (word === 'endif' || word === 'endfor') {
      if (outerNames.length > 0) this.depth--;
      this.bound = outerNames.pop() ?? this.bound;
    } else if (word !== 'else')
      throw this.fault(`%{ ${this.isStrict ? '…' : word} } is no directive; to keep it as text, write %%{`);
    return { is: word };
  }

  private escaped(): string {
    const digits = this.match(/u[0-9a-fA-F]{4}|U00(0[0-9a-fA-F]|10)[0-9a-fA-F]{4}/y);
    if (digits) {
      const code = Number.parseInt(digits.slice(1), 16);
      if (this.isStrict && code >= 0xd800 && code <= 0xdfff)
        throw this.fault('half of a surrogate pair is no character: write \\U and eight digits');
      return String.fromCodePoint(code);
    }
    const character = own(ESCAPES, this.source.charAt(this.at));
    if (character === undefined) throw this.expected('n, r, t, u, a quote or a backslash after the backslash');
    this.at++;
    return character;
  }
}
