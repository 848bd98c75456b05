import { own } from '../../model/json.js';
import { LIMITS } from '../limits.js';
import { type Accessor, type BinaryOperator, type Expression, ExpressionError } from './syntax.js';

/** From the loosest to the tightest. Within a level, an operator comes before any that it starts with. */
const PRECEDENCE: BinaryOperator[][] = [
  ['||'],
  ['&&'],
  ['==', '!='],
  ['<=', '>=', '<', '>'],
  ['+', '-'],
  ['*', '/', '%'],
];
const KEYWORDS = { true: true, false: false, null: null };
const ESCAPES = { n: '\n', r: '\r', t: '\t', '"': '"', '\\': '\\' };
const NAME = /[A-Za-z_][\w-]*/y;
const NUMBER = /\d+(\.\d+)?([eE][+-]?\d+)?/y;

/** Parses a string of a stack file: plain text, with Terraform expressions inside `${…}`. */
export function parseTemplate(text: string): Expression {
  return text.includes('${') ? new Parser(text).template(false) : { is: 'literal', value: text };
}

class Parser {
  private at = 0;
  private depth = 0;

  constructor(private readonly text: string) {}

  /** Reads to the end of the text or, in a quoted string, to the closing quote. Only there do backslashes escape. */
  template(quoted: boolean): Expression {
    const parts: Expression[] = [];
    let plain = '';
    const endPlain = (): void => {
      if (plain !== '') parts.push({ is: 'literal', value: plain });
      plain = '';
    };
    while (quoted ? !this.takeHere('"') : this.at < this.text.length) {
      if (this.at >= this.text.length) throw this.expected('a closing quote');
      if (this.takeHere('$${')) plain += '${';
      else if (this.takeHere('${')) {
        endPlain();
        parts.push(this.expression());
        this.expect('}');
      } else if (quoted && this.takeHere('\\')) plain += this.escaped();
      else plain += this.text[this.at++];
    }
    endPlain();
    // A string that is one expression and nothing else keeps that expression's type.
    return parts.length > 1 ? { is: 'template', parts } : (parts[0] ?? { is: 'literal', value: '' });
  }

  private escaped(): string {
    const code = this.match(/u[0-9a-fA-F]{4}/y);
    if (code) return String.fromCharCode(Number.parseInt(code.slice(1), 16));
    const character = own(ESCAPES, this.text[this.at] ?? '');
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
    const target = this.primary();
    const path: Accessor[] = [];
    for (let step = this.accessor(); step; step = this.accessor()) path.push(step);
    return path.length > 0 ? { is: 'access', target, path } : target;
  }

  private accessor(): Accessor | undefined {
    if (this.take('.')) {
      if (this.take('*')) return { is: 'splat' };
      const index = this.match(/\d+/y);
      if (index) return { is: 'index', key: { is: 'literal', value: Number(index) } };
      return { is: 'attribute', name: this.name() };
    }
    if (!this.take('[')) return undefined;
    const step: Accessor = this.take('*') ? { is: 'splat' } : { is: 'index', key: this.expression() };
    this.expect(']');
    return step;
  }

  private primary(): Expression {
    if (this.take('"')) return this.template(true);
    if (this.take('[')) return { is: 'list', items: this.separated(']', () => this.expression()) };
    if (this.take('{')) return { is: 'object', entries: this.separated('}', () => this.entry()) };
    if (this.take('(')) {
      const inner = this.expression();
      this.expect(')');
      return inner;
    }
    const number = this.match(NUMBER);
    if (number) return { is: 'literal', value: Number(number) };
    const name = this.match(NAME);
    if (!name) throw this.expected('a value');
    const keyword = own(KEYWORDS, name);
    if (keyword !== undefined) return { is: 'literal', value: keyword };
    if (this.take('(')) return { is: 'call', name, args: this.separated(')', () => this.expression()) };
    return this.reference(name);
  }

  private reference(root: string): Expression {
    const names = [root];
    while (names.length < (root === 'data' ? 3 : 2)) {
      if (!this.take('.')) {
        throw new ExpressionError(`"${names.join('.')}" is not a reference; to keep \${…} as text, write $\${…}`);
      }
      names.push(this.name());
    }
    return { is: 'reference', name: names.join('.') };
  }

  private entry(): [Expression, Expression] {
    this.skipSpace();
    const name = this.match(NAME);
    const key: Expression = name ? { is: 'literal', value: name } : this.nested(() => this.primary());
    if (!this.take('=')) this.expect(':');
    return [key, this.expression()];
  }

  private separated<T>(close: string, item: () => T): T[] {
    const items: T[] = [];
    while (!this.take(close)) {
      items.push(item());
      if (!this.take(',')) {
        this.expect(close);
        break;
      }
    }
    return items;
  }

  private nested(parse: () => Expression): Expression {
    this.descend();
    const expression = parse();
    this.depth--;
    return expression;
  }

  private descend(): void {
    if (++this.depth > LIMITS.nesting) {
      throw new ExpressionError(`the expression is over the limit of ${LIMITS.nesting} levels of nesting`);
    }
  }

  private name(): string {
    const name = this.match(NAME);
    if (!name) throw this.expected('a name');
    return name;
  }

  private match(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.at;
    const found = pattern.exec(this.text)?.[0];
    this.at += found?.length ?? 0;
    return found;
  }

  private skipSpace(): void {
    this.match(/\s+/y);
  }

  private take(token: string): boolean {
    this.skipSpace();
    return this.takeHere(token);
  }

  private takeHere(token: string): boolean {
    const found = this.text.startsWith(token, this.at);
    if (found) this.at += token.length;
    return found;
  }

  private expect(token: string): void {
    if (!this.take(token)) throw this.expected(`"${token}"`);
  }

  private expected(what: string): ExpressionError {
    const rest = this.text.slice(this.at, this.at + 12);
    return new ExpressionError(`expected ${what} in \${…}, found ${rest === '' ? 'the end' : JSON.stringify(rest)}`);
  }
}
