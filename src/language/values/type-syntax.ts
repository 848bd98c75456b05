// Types as they are written in a variable's `type`.
import { fail } from '../faults.js';
import { type Expression, textOf } from '../syntax/ast.js';
import { convert } from './convert.js';
import { ANY, BOOL, NUMBER, objectType, STRING, type Type, tupleType } from './types.js';
import type { Value } from './value.js';

const NAMED = new Map<string, Type>([
  ['string', STRING],
  ['number', NUMBER],
  ['bool', BOOL],
  ['any', ANY],
]);

/**
 * @param constant Evaluates the default of an optional attribute.
 * @param isVariable Only a variable's whole type can be a bare `list` or `map`.
 * @throws ExpressionError
 */
export function typeFrom(written: Expression, constant: (expression: Expression) => Value, isVariable = true): Type {
  if (isVariable && written.is === 'bound' && (written.name === 'list' || written.name === 'map'))
    return { is: written.name, element: ANY };
  const named = written.is === 'bound' && NAMED.get(written.name);
  if (named) return named;
  const [inner, extra] = written.is === 'call' ? written.args : [];
  if (written.is === 'call' && inner && !extra) {
    const { name } = written;
    if (name === 'list' || name === 'set' || name === 'map')
      return { is: name, element: typeFrom(inner, constant, false) };
    if (name === 'tuple' && inner.is === 'list')
      return tupleType(inner.items.map((item) => typeFrom(item, constant, false)));
    if (name === 'object' && inner.is === 'object') return objectFrom(inner.entries, constant);
  }
  return fail('expected a type, such as string, list(number) or object({ name = string })');
}

function objectFrom(entries: [Expression, Expression][], constant: (expression: Expression) => Value): Type {
  const optional = new Map<string, Value | undefined>();
  const attributes = entries.map(([key, written]): [string, Type] => {
    const name = textOf(key) ?? fail("an object type's attributes need plain names");
    if (written.is !== 'call' || written.name !== 'optional') return [name, typeFrom(written, constant, false)];
    const [inner, fallback, extra] = written.args;
    const type =
      inner && !extra ? typeFrom(inner, constant, false) : fail('optional takes a type, and perhaps a default');
    optional.set(name, fallback && convert(constant(fallback), type));
    return [name, type];
  });
  return { ...objectType(attributes), optional };
}
