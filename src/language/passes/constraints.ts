import type { Constraint } from '../../model/source.js';
import { constantOf } from '../evaluator/constant.js';
import type { Dialect } from '../evaluator/scope.js';
import { fail } from '../faults.js';
import { parseExpression } from '../syntax/parse.js';
import { fromWritten } from '../values/plain.js';
import { typeFrom } from '../values/type-syntax.js';
import { ANY, type Type } from '../values/types.js';
import { Mark, marksOf, Null, Unknown, unmarked, type Value, withMarks } from '../values/value.js';

/** @throws ExpressionError */
export function constrained(given: Value, { type, ifNull, sensitive, ephemeral }: Constraint, dialect: Dialect): Value {
  const bare = unmarked(given);
  let value = given;
  if (ifNull !== undefined && bare instanceof Null)
    value = ifNull === null ? fail('cannot be null') : fromWritten(ifNull);
  if (ifNull !== undefined && bare instanceof Unknown)
    value = withMarks(new Unknown(bare.type, true, bare.prefix), marksOf(given));
  // Marked first, so that a fault does not quote it.
  return dialect.convert(
    withMarks(value, (sensitive ? Mark.sensitive : 0) | (ephemeral ? Mark.ephemeral : 0)),
    typeIn(type),
  );
}

function typeIn(text: string | undefined): Type {
  return text === undefined ? ANY : typeFrom(parseExpression(text), constantOf);
}
