// Whole files in HCL's native syntax. Every `at` and `end` is an offset in the file's text.
import { LIMITS } from '../limits.js';
import { type Expression, textOf } from './ast.js';
import { NAME, ParseError } from './cursor.js';
import { ExpressionParser } from './expressions.js';

export interface Attribute {
  name: string;
  value: Expression;
  at: number;
  end: number;
}

export interface Block {
  type: string;
  labels: string[];
  body: Body;
  at: number;
  end: number;
}

export interface Body {
  attributes: Attribute[];
  blocks: Block[];
  at: number;
}

const MOST_FAULTS = 20;

/** After a fault, reading goes on at what looks like a block's header at the margin. */
const NEXT_BLOCK = /^[a-z_]+ [\w" -]{0,300}\{/gm;

/** Where there are faults, the body lacks the blocks that have them. */
export function parseFile(text: string): { body: Body; faults: ParseError[] } {
  return new FileParser(text.endsWith('\n') ? text : `${text}\n`, true).file();
}

class FileParser extends ExpressionParser {
  private readonly faults: ParseError[] = [];

  file(): { body: Body; faults: ParseError[] } {
    const body: Body = { attributes: [], blocks: [], at: 0 };
    this.takeHere('\ufeff');
    while (!this.isAtEnd && this.faults.length < MOST_FAULTS) {
      try {
        this.bracketed(() => this.fill(body, ''), true);
      } catch (error) {
        if (!(error instanceof ParseError)) throw error;
        this.faults.push(error);
        NEXT_BLOCK.lastIndex = this.at + 1;
        [this.at, this.depth, this.bound] = [NEXT_BLOCK.exec(this.source)?.index ?? this.source.length, 0, []];
      }
    }
    return { body, faults: this.faults };
  }

  private fill(body: Body, close: '}' | ''): void {
    const names = new Set<string>();
    for (let next = this.peek(true); next !== close; next = this.peek(true)) {
      const { at } = this;
      if (next === '') throw this.fault('this block has no closing brace', body.at);
      const name = this.match(NAME);
      if (!name) throw this.expected('an argument or a block');
      if (this.take('=')) {
        if (names.has(name) && this.faults.length < MOST_FAULTS)
          this.faults.push(this.fault(`${name} is set twice`, at));
        names.add(name);
        body.attributes.push(this.attribute(name, at));
      } else body.blocks.push(this.block(name, at));
      if (!this.take('\n')) throw this.expected('the end of the line');
    }
  }

  private attribute(name: string, at: number): Attribute {
    return { name, value: this.shallow(this.expression()), at, end: this.at };
  }

  private block(type: string, at: number): Block {
    const labels: string[] = [];
    while (!this.take('{')) labels.push(this.label(labels.length === 0 ? '"=" or "{"' : '"{"'));
    const body: Body = { attributes: [], blocks: [], at: this.at - 1 };
    if (++this.depth > LIMITS.nesting)
      throw this.fault(`blocks are over the limit of ${LIMITS.nesting} levels of nesting`);
    if (this.take('\n')) this.fill(body, '}');
    else if (this.peek() !== '}') {
      // A block on one line holds a single argument.
      const start = this.at;
      const name = this.name();
      this.expect('=');
      body.attributes.push(this.attribute(name, start));
    }
    this.expect('}');
    this.depth--;
    return { type, labels, body, at, end: this.at };
  }

  private label(otherwise: string): string {
    const { at } = this;
    if (!this.takeHere('"')) {
      const name = this.match(NAME);
      if (!name) throw this.expected(otherwise);
      return name;
    }
    const text = textOf(this.text('quoted'));
    if (text === undefined || /(?<!\$)\$\{/.test(this.source.slice(at, this.at)))
      throw this.fault("a block's label has to be plain text", at);
    return text;
  }
}
