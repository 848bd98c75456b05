import { own } from '../../model/json.js';
import { ExpressionError } from '../faults.js';
import { type Accessor, type Expression, literal, PRECEDENCE } from './ast.js';
import { Cursor, NAME } from './cursor.js';
import { assemble, type Insert, type Loop, type Piece } from './pieces.js';

const KEYWORDS = { true: true, false: false, null: null };
const ESCAPES = { n: '\n', r: '\r', t: '\t', '"': '"', '\\': '\\' };
const NUMBER = /\d+(\.\d+)?([eE][+-]?\d+)?/y;
const DOT = /\.(?!\.\.)/y;
const BARE_KEY = new RegExp(`${NAME.source}(?=\\s*(=(?!=)|:))`, 'uy');

/** Parses a string of a stack file: plain text, with Terraform expressions inside `${…}`. There, `%{` is text. */
export function parseTemplate(text: string): Expression {
  return text.includes('${') ? new Parser(text, []).text('stack') : literal(text);
}

/** Parses an expression as it stands after `=` in a Terraform file. */
export function parseExpression(text: string): Expression {
  return parseTemplate(`\${${text}\n}`);
}

/** Parses text in Terraform's template language, which also has `%{ if }` and `%{ for }`. */
export function parseTerraformTemplate(text: string, boundNames: string[] = []): Expression {
  return new Parser(text, boundNames).text('template');
}

type TextForm = 'stack' | 'template' | 'quoted';

class Parser extends Cursor {
  constructor(
    source: string,
    private bound: string[],
  ) {
    super(source);
  }

  /** Reads to the end or, in a quoted string, to the closing quote. Only there do backslashes escape. */
  text(form: TextForm, heredoc?: { end: RegExp; unindents: boolean }): Expression {
    const pieces: Piece[] = [];
    const outerNames: string[][] = [];
    const { depth } = this;
    let plain = '';
    const endPlain = (): void => {
      if (plain !== '') pieces.push({ is: 'text', text: plain });
      plain = '';
    };
    const isOver = (): boolean => {
      if (heredoc) return this.source[this.at - 1] === '\n' && this.match(heredoc.end) !== undefined;
      return form === 'quoted' ? this.takeHere('"') : this.isAtEnd;
    };
    while (!isOver()) {
      if (this.isAtEnd) throw this.expected(heredoc ? "the heredoc's last line" : 'a closing quote');
      const opening = this.match(form === 'stack' ? /\$?\$\{/y : /\$?\$\{|%?%\{/y);
      if (opening?.length === 3) plain += opening.slice(1);
      else if (opening) {
        endPlain();
        const trimsBefore = this.takeHere('~');
        const piece = this.bracketed((): Piece => {
          const insert = opening === '${' ? this.interpolation() : this.directive(outerNames);
          const trimsAfter = this.take('~');
          this.expect('}');
          return { ...insert, trimsBefore, trimsAfter };
        });
        pieces.push(piece);
      } else if (form === 'quoted' && this.takeHere('\\')) plain += this.escaped();
      else {
        const character = this.source[this.at++];
        plain += character;
        if (character === '\n' && form !== 'quoted') endPlain();
      }
    }
    endPlain();
    this.depth = depth;
    return assemble(pieces, heredoc?.unindents ?? false);
  }

  private interpolation(): Insert {
    return { is: 'value', expression: this.expression() };
  }

  private directive(outerNames: string[][]): Insert {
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
      throw new ExpressionError(`%{ ${word} } is no directive; to keep it as text, write %%{`);
    return { is: word };
  }

  private escaped(): string {
    const code = this.match(/u[0-9a-fA-F]{4}|U00(0[0-9a-fA-F]|10)[0-9a-fA-F]{4}/y);
    if (code) return String.fromCodePoint(Number.parseInt(code.slice(1), 16));
    const character = own(ESCAPES, this.source[this.at] ?? '');
    if (character === undefined) throw this.expected('n, r, t, u, a quote or a backslash after the backslash');
    this.at++;
    return character;
  }

  private expression(): Expression {
    return this.nested(() => {
      const condition = this.binary(0);
      if (!this.take('?')) return condition;
      const ifTrue = this.expression();
      this.expect(':');
      return { is: 'conditional', condition, ifTrue, ifFalse: this.expression() };
    });
  }

  private binary(level: number): Expression {
    const operators = PRECEDENCE[level];
    if (!operators) return this.unary();
    const depth = this.depth;
    let left = this.binary(level + 1);
    for (;;) {
      const operator = operators.find((candidate) => this.take(candidate));
      if (!operator) break;
      // `a + b + c` nests to the left, so a long chain is as deep as brackets would make it.
      this.descend();
      left = { is: 'binary', operator, left, right: this.binary(level + 1) };
    }
    this.depth = depth;
    return left;
  }

  private unary(): Expression {
    const operator = this.take('-') ? '-' : this.take('!') ? '!' : undefined;
    return operator ? { is: 'unary', operator, operand: this.nested(() => this.unary()) } : this.access();
  }

  private access(): Expression {
    const { depth } = this;
    let target = this.primary();
    let path: Accessor[] = [];
    let isInOldSplat = false;
    for (;;) {
      if (this.takeMatch(DOT)) {
        const step = this.dotted();
        isInOldSplat ||= step.is === 'splat';
        path.push(step);
      } else if (this.take('[')) {
        // The old `.*` reaches only as far as the dots: `a.*.id[0]` is the first of the IDs.
        if (isInOldSplat) {
          this.descend();
          [target, path, isInOldSplat] = [{ is: 'access', target, path }, [], false];
        }
        path.push(
          this.closedBy(']', () => (this.take('*') ? { is: 'splat' } : { is: 'index', key: this.expression() })),
        );
      } else break;
      if (path.at(-1)?.is === 'splat') this.descend();
    }
    this.depth = depth;
    return path.length > 0 ? { is: 'access', target, path } : target;
  }

  private dotted(): Accessor {
    if (this.take('*')) return { is: 'splat' };
    const index = this.match(/\d+/y);
    return index ? { is: 'index', key: literal(Number(index)) } : { is: 'attribute', name: this.name() };
  }

  private primary(): Expression {
    if (this.take('"')) return this.text('quoted');
    if (this.take('(')) return this.closedBy(')', () => this.expression());
    if (this.take('['))
      return this.closedBy(']', () => this.forExpression(false) ?? { is: 'list', items: this.items() });
    if (this.take('{')) return this.closedBy('}', () => this.forExpression(true) ?? this.object());
    const heredoc = this.match(/<<-?[\w-]+\n/y);
    if (heredoc) {
      const end = new RegExp(`[ \\t]*${heredoc.replace(/^<<-?/, '').trim()}[ \\t]*(?=\\n)`, 'y');
      return this.text('template', { end, unindents: heredoc.startsWith('<<-') });
    }
    const number = this.match(NUMBER);
    if (number) return { is: 'number', digits: number };
    const name = this.match(NAME);
    if (!name) throw this.expected('a value');
    const keyword = own(KEYWORDS, name);
    if (keyword !== undefined) return literal(keyword);
    const fullName = name + (this.match(/(::[\w-]+)+/y) ?? '');
    if (this.take('(')) {
      return this.closedBy(')', () => ({ is: 'call', name: fullName, args: this.items(), spreads: this.take('...') }));
    }
    return this.bound.includes(name) ? { is: 'bound', name } : this.reference(name);
  }

  private reference(root: string): Expression {
    const names = [root];
    while (names.length < (root === 'data' || root === 'ephemeral' ? 3 : 2)) {
      if (root === 'self' || this.takeMatch(/\.(?=\s*[\p{ID_Start}_])/uy) === undefined)
        return { is: 'bound', name: names.join('.') };
      names.push(this.name());
    }
    return { is: 'reference', name: names.join('.') };
  }

  private forExpression(makesMap: boolean): Expression | undefined {
    if (!this.takeWord('for')) return undefined;
    const outerNames = this.bound;
    const loop = this.loop();
    this.expect(':');
    const key = makesMap ? this.expression() : undefined;
    if (makesMap) this.expect('=>');
    const value = this.expression();
    const groups = makesMap && this.take('...');
    const condition = this.takeWord('if') ? this.expression() : undefined;
    this.bound = outerNames;
    return { is: 'for', ...loop, key, value, groups, condition };
  }

  /** Reads `k, v in collection`, and binds the names for what follows. */
  private loop(): Loop {
    const first = this.name();
    const second = this.take(',') ? this.name() : undefined;
    if (!this.takeWord('in')) throw this.expected('"in"');
    const collection = this.expression();
    this.bound = [...this.bound, first, second ?? first];
    return second ? { keyName: first, valueName: second, collection } : { valueName: first, collection };
  }

  private object(): Expression {
    const entries: [Expression, Expression][] = [];
    while (!this.isClosing()) {
      this.bracketed(() => {
        const name = this.match(BARE_KEY);
        const key = name ? literal(name) : this.expression();
        if (!this.take('=')) this.expect(':');
        entries.push([key, this.expression()]);
        if (!this.take(',') && !this.take('\n') && !this.isClosing()) throw this.expected('"}"');
      }, true);
    }
    return { is: 'object', entries };
  }

  private items(): Expression[] {
    const items: Expression[] = [];
    while (!this.isClosing()) {
      items.push(this.expression());
      if (!this.take(',')) break;
    }
    return items;
  }

  private isClosing(): boolean {
    this.skipSpace(true);
    return this.match(/(?=[\])}])/y) !== undefined;
  }

  private closedBy<T>(close: string, parse: () => T): T {
    return this.bracketed(() => {
      const result = parse();
      this.expect(close);
      return result;
    });
  }
}
