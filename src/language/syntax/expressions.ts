// Operators, accessors and values.
import { own } from '../../model/json.js';
import { type Accessor, accessed, childrenOf, type Expression, literal, PRECEDENCE } from './ast.js';
import { MOST_LEVELS, NAME } from './cursor.js';
import { TemplateParser } from './templates.js';

const KEYWORDS = { true: true, false: false, null: null };
const NUMBER = /\d+(\.\d+|\.(?=[eE][+-]?\d))?([eE][+-]?\d+)?/y;
const DOT = /\.(?!\.\.)/y;
const OPERATORS = PRECEDENCE.flatMap((operators, level) => operators.map((operator) => ({ operator, level })));
const OPERATOR_STARTS = new Set(OPERATORS.map(({ operator }) => operator[0]));

export class ExpressionParser extends TemplateParser {
  /** A chain such as `a + b + c` is read in a loop, and yet it is as deep as brackets would make it. */
  protected shallow(expression: Expression): Expression {
    if (isDeeperThan(MOST_LEVELS, expression)) throw this.tooDeep(expression.at);
    return expression;
  }

  protected expression(): Expression {
    this.descend();
    let result = this.binary(0);
    if (this.take('?')) {
      const ifTrue = this.expression();
      this.expect(':');
      result = { is: 'conditional', condition: result, ifTrue, ifFalse: this.expression(), at: result.at };
    }
    this.depth--;
    return result;
  }

  private binary(least: number): Expression {
    let left = this.unary();
    for (let links = 0; OPERATOR_STARTS.has(this.peek()); links++) {
      if (links > MOST_LEVELS) throw this.tooDeep();
      const found = OPERATORS.find(({ operator, level }) => level >= least && this.takeHere(operator));
      if (!found) break;
      this.descend();
      left = { is: 'binary', operator: found.operator, left, right: this.binary(found.level + 1), at: left.at };
      this.depth--;
    }
    return left;
  }

  private unary(): Expression {
    const operator = this.peek();
    const { at } = this;
    if (operator !== '-' && operator !== '!') {
      const target = this.primary(operator);
      target.at ??= at;
      return this.access(target);
    }
    this.at++;
    this.descend();
    const operand = this.unary();
    this.depth--;
    return { is: 'unary', operator, operand, at };
  }

  private access(start: Expression): Expression {
    const { at } = start;
    let target = start;
    let path: Accessor[] = [];
    /** Where the old `.*` is in the path. It reaches only as far as the dots: `a.*.id[0]` is the first of the IDs. */
    let oldSplat: number | undefined;
    for (let next = this.peek(); next === '.' || next === '['; next = this.peek()) {
      if (next === '.') {
        if (!this.match(DOT)) break;
        const step = this.dotted();
        if (step.is === 'splat' && oldSplat !== undefined && this.isStrict)
          throw this.fault('one .* cannot follow another: write [*]');
        if (step.is === 'splat') oldSplat ??= path.length;
        path.push(step);
        continue;
      }
      if (oldSplat !== undefined) {
        const outer = this.isStrict ? path.slice(0, oldSplat).findIndex((step) => step.is === 'splat') : -1;
        if (outer >= 0) return this.eachOf(accessed(target, path.slice(0, outer + 1)), path.slice(outer + 1));
        [target, path, oldSplat] = [{ is: 'access', target, path, at }, [], undefined];
      }
      this.at++;
      path.push(this.closedBy(']', () => (this.take('*') ? { is: 'splat' } : { is: 'index', key: this.expression() })));
    }
    return path.length > 0 ? { is: 'access', target, path, at } : target;
  }

  /** In `a[*].b.*.c[0]` the index is outside the old splat and inside the new, which no single path can say. */
  private eachOf(collection: Expression, path: Accessor[]): Expression {
    const valueName = `splat_${this.at}`;
    this.descend();
    const value = this.access(accessed({ is: 'bound', name: valueName }, path));
    this.depth--;
    return { is: 'for', valueName, collection, value };
  }

  private dotted(): Accessor {
    if (this.take('*')) return { is: 'splat' };
    const digits = this.match(this.isStrict ? NUMBER : /\d+/y);
    if (digits?.includes('.')) throw this.fault('two indexes cannot both follow dots: write [0][1]');
    return digits ? { is: 'index', key: { is: 'number', digits } } : { is: 'attribute', name: this.name() };
  }

  private primary(next: string): Expression {
    if (next === '"' || next === '(' || next === '[' || next === '{') this.at++;
    if (next === '"') return this.text('quoted');
    if (next === '(') return this.closedBy(')', () => this.expression());
    if (next === '[') return this.closedBy(']', () => this.forExpression(false) ?? { is: 'list', items: this.items() });
    if (next === '{') return this.closedBy('}', () => this.forExpression(true) ?? this.object());
    const heredoc = next === '<' && this.heredoc();
    if (heredoc) return heredoc;
    const number = this.match(NUMBER);
    if (number) return { is: 'number', digits: number.replace(/\.(?!\d)/, '') };
    const name = this.match(NAME);
    if (!name) throw this.expected('a value');
    const keyword = own(KEYWORDS, name);
    if (keyword !== undefined) return literal(keyword);
    let fullName = name;
    while (this.take('::')) fullName += `::${(!this.isStrict && this.match(/[\w-]+/y)) || this.name()}`;
    if (this.take('(')) {
      return this.closedBy(')', () => ({ is: 'call', name: fullName, args: this.items(), spreads: this.take('...') }));
    }
    if (fullName !== name && this.isStrict) throw this.expected('"("');
    return this.bound.includes(name) ? { is: 'bound', name } : this.reference(name);
  }

  private reference(root: string): Expression {
    let name = root;
    for (let left = root === 'data' || root === 'ephemeral' ? 2 : 1; left > 0; left--) {
      this.peek();
      const { at } = this;
      const step = root !== 'self' && this.match(DOT) && this.takeMatch(NAME);
      if (!step) {
        this.at = at;
        return { is: 'bound', name };
      }
      name += `.${step}`;
    }
    return { is: 'reference', name };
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

  private object(): Expression {
    const entries: [Expression, Expression][] = [];
    while (!this.isClosing()) {
      this.bracketed(() => {
        const key = this.bareKey() ?? this.expression();
        if (!this.take('=') && !this.take(':')) throw this.expected(this.isStrict ? '"="' : '":"');
        entries.push([key, this.expression()]);
        if (!this.take(',') && !this.take('\n') && !this.isClosing()) throw this.expected('"}"');
      }, true);
    }
    return { is: 'object', entries };
  }

  private bareKey(): Expression | undefined {
    const { at } = this;
    const value = this.match(NAME);
    if (value && this.takeMatch(/(?==(?!=)|:(?!:))/y) !== undefined) return { is: 'literal', value, at };
    this.at = at;
    return undefined;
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
    const next = this.peek(true);
    return next === ']' || next === ')' || next === '}';
  }

  private closedBy<T>(close: string, parse: () => T): T {
    return this.bracketed(() => {
      const result = parse();
      this.expect(close);
      return result;
    });
  }
}

function isDeeperThan(levels: number, expression: Expression): boolean {
  // A splat takes in all the steps after it.
  const splats = expression.is === 'access' ? expression.path.filter((step) => step.is === 'splat').length : 0;
  const left = levels - 1 - splats;
  return left < 0 || childrenOf(expression).some((child) => isDeeperThan(left, child));
}
