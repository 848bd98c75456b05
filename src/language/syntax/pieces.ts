// From the pieces of a text, as they stand in a row, to one expression.
import { ExpressionError } from '../faults.js';
import { callOf, type Expression, type ForExpression, literal, textOf } from './ast.js';

export type Loop = Pick<ForExpression, 'keyName' | 'valueName' | 'collection'>;

/** What stands in one `${…}` or `%{…}`. */
export type Insert =
  { is: 'value' | 'if'; expression: Expression } | ({ is: 'for' } & Loop) | { is: 'else' | 'endif' | 'endfor' };

/** Outside quotes, a text piece ends with its line, and so does the reach of a `~`. */
export type Piece = { is: 'text'; text: string } | (Insert & { trimsBefore: boolean; trimsAfter: boolean });

/** Directives become conditionals and `for` expressions, so that nothing else has to know of them. */
export function assemble(pieces: Piece[], unindents: boolean): Expression {
  trim(pieces);
  if (unindents) unindent(pieces);
  const queue = pieces.values();

  const until = (...ends: string[]): { parts: Expression[]; end?: string } => {
    const parts: Expression[] = [];
    for (const piece of queue) {
      if (piece.is === 'text') parts.push(literal(piece.text));
      else if (piece.is === 'value') parts.push(piece.expression);
      else if (piece.is === 'if') {
        const first = until('else', 'endif');
        const ifFalse = textFrom(first.end === 'else' ? until('endif').parts : []);
        parts.push({ is: 'conditional', condition: piece.expression, ifTrue: textFrom(first.parts), ifFalse });
      } else if (piece.is === 'for') {
        const { keyName, valueName, collection } = piece;
        const value = textFrom(until('endfor').parts);
        parts.push(callOf('join', literal(''), { is: 'for', keyName, valueName, collection, value }));
      } else if (ends.includes(piece.is)) return { parts, end: piece.is };
      else throw new ExpressionError(`%{ ${piece.is} } ends nothing`);
    }
    if (ends.length > 0) throw new ExpressionError(`%{ ${ends.at(-1)} } is missing`);
    return { parts };
  };

  const { parts } = until();
  // A string that is one expression and nothing else keeps that expression's type.
  return parts.length === 1 && parts[0] ? parts[0] : textFrom(parts);
}

/** The parts in a row, as an expression that always gives text. */
export function textFrom(parts: Expression[]): Expression {
  const merged: Expression[] = [];
  for (const part of parts.flatMap((outer) => (outer.is === 'template' ? outer.parts : [outer]))) {
    const [before, text] = [textOf(merged.at(-1)), textOf(part)];
    if (before !== undefined && text !== undefined) merged[merged.length - 1] = literal(before + text);
    else if (text !== '') merged.push(part);
  }
  const [only = literal('')] = merged;
  return merged.length <= 1 && textOf(only) !== undefined ? only : { is: 'template', parts: merged };
}

function trim(pieces: Piece[]): void {
  for (const [at, piece] of pieces.entries()) {
    if (piece.is === 'text') continue;
    const [before, after] = [pieces[at - 1], pieces[at + 1]];
    if (piece.trimsBefore && before?.is === 'text') before.text = before.text.trimEnd();
    if (piece.trimsAfter && after?.is === 'text') after.text = after.text.trimStart();
  }
}

/** For `<<-`: takes the indentation that all lines share from each. Blank lines have no say, and stay as they are. */
function unindent(pieces: Piece[]): void {
  const starts = pieces.filter((piece, at) => {
    const before = pieces[at - 1];
    const startsLine = !before || (before.is === 'text' && before.text.endsWith('\n'));
    return startsLine && !(piece.is === 'text' && /^\s*\n$/.test(piece.text));
  });
  const indents = starts.map((piece) => (piece.is === 'text' ? piece.text.length - piece.text.trimStart().length : 0));
  const shared = indents.reduce((least, indent) => Math.min(least, indent), Infinity);
  for (const piece of starts) if (piece.is === 'text') piece.text = piece.text.slice(shared);
}
