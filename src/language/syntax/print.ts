// From an expression back to text, which both Terraform and the stack file's parser read as the same expression.

import type { Json } from '../../model/json.js';
import { type Accessor, type Expression, type ForExpression, literal, PRECEDENCE, textOf } from './ast.js';

/** Brackets whose contents are wider than this are broken into lines. */
const WIDTH = 80;

/** Nobody reads a longer expression, and indentation could multiply its size. */
const MOST_TO_LAY_OUT = 4000;

/** Deeper lists and maps go inside `${…}`, which has more room for nesting than a document has. */
const PLAIN_LEVELS = 16;

const Tightness = { conditional: -1, unary: PRECEDENCE.length, term: PRECEDENCE.length + 1 };
const ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t', '"': '\\"', '\\': '\\\\' };

export function printExpression(expression: Expression): string {
  return print(expression, WIDTH);
}

export function printValue(value: Json): string {
  return printExpression(literal(value));
}

/** As a value of a stack file: YAML's own lists and maps as far as they go, and `${…}` for the rest. */
export function toStackValue(expression: Expression): Json {
  return stackValueOf(expression, PLAIN_LEVELS);
}

function stackValueOf(expression: Expression, levels: number): Json {
  const inner = (child: Expression): Json => stackValueOf(child, levels - 1);
  const number = exactNumber(expression);
  if (number !== undefined) return number;
  if (expression.is === 'literal' && typeof expression.value !== 'string') return expression.value;
  if (expression.is === 'literal' || expression.is === 'template') {
    const parts = expression.is === 'literal' ? [expression] : expression.parts;
    return interpolated(parts, (text) => text.replaceAll('${', () => '$${'));
  }
  if (expression.is === 'list' && levels > 0) return expression.items.map(inner);
  if (expression.is === 'object' && levels > 0) {
    const keys = expression.entries.flatMap(([key]) => textOf(key) ?? []).filter(isPlainKey);
    if (new Set(keys).size === expression.entries.length)
      return Object.fromEntries(expression.entries.map(([key, value]) => [textOf(key), inner(value)]));
  }
  const line = print(expression, Infinity);
  return `\${${line.length > WIDTH && line.length < MOST_TO_LAY_OUT ? printExpression(expression) : line}}`;
}

function isPlainKey(key: string): boolean {
  return !key.includes('${') && key !== '<<' && key !== '__proto__' && key === key.normalize('NFC');
}

function exactNumber(expression: Expression): number | undefined {
  const isNegated = expression.is === 'unary' && expression.operator === '-';
  const size = isNegated ? expression.operand : expression;
  if (size.is !== 'number') return undefined;
  const text = isNegated ? `-${size.digits}` : size.digits;
  return String(Number(text)) === text && Math.abs(Number(text)) <= Number.MAX_SAFE_INTEGER ? Number(text) : undefined;
}

function print(expression: Expression, width: number): string {
  const inner = (child: Expression): string => print(child, width);
  const operand = (child: Expression, least: number): string =>
    tightnessOf(child) < least ? `(${inner(child)})` : inner(child);
  switch (expression.is) {
    case 'literal': {
      const { value } = expression;
      return typeof value === 'string' ? `"${quoted(value)}"` : String(value);
    }
    case 'number':
      return expression.digits;
    case 'template':
      return `"${interpolated(expression.parts, quoted)}"`;
    case 'reference':
    case 'bound':
      return expression.name;
    case 'list': {
      // There, a name `for` would start a loop.
      const items = expression.items
        .map(inner)
        .map((text, at) => (at === 0 && /^for\b/.test(text) ? `(${text})` : text));
      return bracketed('[', items, ']', width);
    }
    case 'object': {
      const entries = expression.entries.map(([key, value]): [string, string] => [keyOf(key, width), inner(value)]);
      const line = entries.length === 0 ? '{}' : `{ ${entries.map((entry) => entry.join(' = ')).join(', ')} }`;
      return fits(line, width) ? line : `{\n${indented(assignments(entries))}\n}`;
    }
    case 'access': {
      const { target, path } = expression;
      // Without the brackets, a splat would take in the steps that follow.
      const isOpen = target.is === 'access' && target.path.some((step) => step.is === 'splat');
      const start =
        isOpen || target.is === 'literal' || target.is === 'number'
          ? `(${inner(target)})`
          : operand(target, Tightness.term);
      return start + path.map(printStep).join('');
    }
    case 'call': {
      const { name, args, spreads } = expression;
      const texts = args.map(inner);
      const close = spreads ? '...)' : ')';
      return texts.length === 1 || spreads
        ? `${name}(${texts.join(', ')}${close}`
        : bracketed(`${name}(`, texts, ')', width);
    }
    case 'for':
      return printFor(expression, width);
    case 'unary':
      return expression.operator + operand(expression.operand, Tightness.unary);
    case 'binary': {
      const level = tightnessOf(expression);
      return `${operand(expression.left, level)} ${expression.operator} ${operand(expression.right, level + 1)}`;
    }
    case 'conditional':
      return `${operand(expression.condition, 0)} ? ${operand(expression.ifTrue, 0)} : ${inner(expression.ifFalse)}`;
  }
}

function tightnessOf(expression: Expression): number {
  if (expression.is === 'binary') return PRECEDENCE.findIndex((level) => level.includes(expression.operator));
  if (expression.is === 'conditional' || expression.is === 'unary') return Tightness[expression.is];
  return Tightness.term;
}

function printStep(step: Accessor): string {
  return step.is === 'attribute' ? `.${step.name}` : step.is === 'splat' ? '[*]' : `[${print(step.key, Infinity)}]`;
}

function printFor(loop: ForExpression, width: number): string {
  const names = loop.keyName ? `${loop.keyName}, ${loop.valueName}` : loop.valueName;
  const head = `for ${names} in ${print(loop.collection, width)} :`;
  const key = loop.key ? `${print(loop.key, width)} => ` : '';
  const condition = loop.condition ? ` if ${print(loop.condition, width)}` : '';
  const body = `${key}${print(loop.value, width)}${loop.groups ? ' ...' : ''}${condition}`;
  const line = loop.key ? `{ ${head} ${body} }` : `[${head} ${body}]`;
  if (fits(line, width) || body.startsWith('{\n')) return line;
  return `${loop.key ? '{' : '['}\n${indented(`${head}\n${body}`)}\n${loop.key ? '}' : ']'}`;
}

function keyOf(key: Expression, width: number): string {
  const text = textOf(key);
  if (text !== undefined && /^[A-Za-z_][\w-]*$/.test(text) && !['for', 'null'].includes(text)) return text;
  return text !== undefined || key.is === 'template' ? print(key, width) : `(${print(key, width)})`;
}

function bracketed(open: string, items: string[], close: string, width: number): string {
  const line = open + items.join(', ') + close;
  return fits(line, width) ? line : `${open}\n${indented(items.join(',\n'))},\n${close}`;
}

function fits(line: string, width: number): boolean {
  return width === Infinity || (line.length <= width && !line.includes('\n'));
}

/** A line each, with the equals signs lined up except across a value of several lines. */
export function assignments(entries: [name: string, value: string][]): string {
  const runs: (typeof entries)[] = [[]];
  for (const entry of entries) {
    if (entry[1].includes('\n')) runs.push([entry], []);
    else runs.at(-1)?.push(entry);
  }
  const lines = runs.flatMap((run) => {
    const width = run.reduce((most, [name]) => Math.max(most, name.length), 0);
    return run.map(([name, value]) => `${name.padEnd(width)} = ${value}`);
  });
  return lines.join('\n');
}

export function indented(text: string): string {
  return text.replace(/^(?=.)/gm, '  ');
}

function quoted(text: string): string {
  const coded = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return text
    .replace(/["\\\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu, (character) => ESCAPES[character] ?? coded(character))
    .replace(/([$%])\{/g, '$1$1{');
}

function interpolated(parts: Expression[], escapeText: (text: string) => string): string {
  let [result, plain] = ['', ''];
  for (const part of parts) {
    const text = textOf(part);
    if (text !== undefined) plain += text;
    else {
      // A dollar sign just before `${` would escape it.
      const before = escapeText(plain).replace(/(?<!\$)\$+$/, (signs) => `\${"${signs}"}`);
      [result, plain] = [`${result}${before}\${${print(part, Infinity)}}`, ''];
    }
  }
  // By itself, an expression would keep its own type.
  const said = parts.filter((part) => textOf(part) !== '');
  return result + (said.length === 1 && textOf(said[0]) === undefined ? '${""}' : escapeText(plain));
}
