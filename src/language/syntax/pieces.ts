// From the pieces of a text, as they stand in a row, to one expression.
import { callOf, type Expression, type ForExpression, literal, textOf } from './ast.js';
import { ParseError } from './cursor.js';

export type Loop = Pick<ForExpression, 'keyName' | 'valueName' | 'collection'>;

/** What stands in one `${…}` or `%{…}`. */
export type Insert =
  { is: 'value' | 'if'; expression: Expression } | ({ is: 'for' } & Loop) | { is: 'else' | 'endif' | 'endfor' };

/** Outside quotes, a text piece ends with its line, and so does the reach of a `~`. */
export type Piece =
  | { is: 'text'; text: string }
  | { is: 'insert'; insert: Insert; at: number; trimsBefore: boolean; trimsAfter: boolean };

/** Directives become conditionals and `for` expressions, so that nothing else has to know of them. */
export function assemble(pieces: Piece[], unindents: boolean): Expression {
  const [first] = pieces;
  if (pieces.length === 1 && first?.is === 'text' && !unindents) return literal(first.text);
  trim(pieces);
  if (unindents) unindent(pieces);
  const queue = pieces.values();

  const until = (opening: number, ...ends: string[]): { parts: Expression[]; end?: string } => {
    const parts: Expression[] = [];
    for (const next of queue) {
      if (next.is === 'text') {
        parts.push(literal(next.text));
        continue;
      }
      const { insert: piece, at } = next;
      if (piece.is === 'value') parts.push(piece.expression);
      else if (piece.is === 'if') {
        const ifTrue = until(at, 'else', 'endif');
        const ifFalse = textFrom(ifTrue.end === 'else' ? until(at, 'endif').parts : []);
        parts.push({ is: 'conditional', condition: piece.expression, ifTrue: textFrom(ifTrue.parts), ifFalse });
      } else if (piece.is === 'for') {
        const { keyName, valueName, collection } = piece;
        const value = textFrom(until(at, 'endfor').parts);
        parts.push(callOf('join', literal(''), { is: 'for', keyName, valueName, collection, value }));
      } else if (ends.includes(piece.is)) return { parts, end: piece.is };
      else throw new ParseError(`%{ ${piece.is} } ends nothing`, at);
    }
    if (ends.length > 0) throw new ParseError(`%{ ${ends.at(-1)} } is missing`, opening);
    return { parts };
  };

  const { parts } = until(0);
  // A string that is one expression and nothing else keeps that expression's type.
  return parts.length === 1 && parts[0] ? parts[0] : textFrom(parts);
}

/** The parts in a row, as an expression that always gives text. */
function textFrom(parts: Expression[]): Expression {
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
