// Generators of values and expressions, for property tests.
import fc from 'fast-check';
import { FUNCTIONS } from '../../src/language/expression/functions.js';
import { ExpressionError, PRECEDENCE } from '../../src/language/expression/syntax.js';

export const texts = fc.oneof(
  fc.constantFrom('a', 'b', '1', 'true', '__proto__', 'for', '%s', '%5.2d', '/(a)/', '10.0.0.0/16', '1e999'),
  fc.string({ unit: fc.constantFrom(...'a1 $%{}~"\\\n\r\t#:é😀\u0007'), maxLength: 5 }),
);

const scalars = fc.oneof(texts, fc.integer({ min: -2, max: 4 }), fc.constantFrom(0.5, 1e21, true, false, null));

export const { values } = fc.letrec((tie) => ({
  values: fc.oneof(
    { maxDepth: 2 },
    scalars,
    fc.array(tie('values'), { maxLength: 3 }),
    fc.dictionary(texts, tie('values'), { maxKeys: 3, noNullPrototype: true }),
  ),
}));

const node = (is, fields) => fc.record({ is: fc.constant(is), ...fields }, { noNullPrototype: true });
const some = (item, minLength = 0, maxLength = 3) => fc.array(item, { minLength, maxLength });
const item = { is: 'bound', name: 'item' };

/** They refer to `var.a`, `var.b` and `var.c`. */
export const { expressions } = fc.letrec((tie) => {
  const inner = tie('expressions');
  const variable = node('reference', { name: fc.constantFrom('var.a', 'var.b', 'var.c') });
  const leaf = fc.oneof(variable, variable, node('literal', { value: scalars }));
  const step = fc.oneof(
    node('splat', {}),
    node('attribute', { name: fc.constant('a') }),
    node('index', { key: inner }),
  );
  const calls = Object.entries(FUNCTIONS).map(([name, { arity }]) =>
    node('call', { name: fc.constant(name), args: some(inner, arity[0], Math.min(3, arity[1] ?? arity[0])) }),
  );
  const inLoop = fc.oneof(fc.constant(item), inner);
  return {
    expressions: fc.oneof(
      { maxDepth: 3, depthIdentifier: 'expression' },
      { arbitrary: leaf, weight: 3 },
      { arbitrary: fc.oneof(...calls), weight: 5 },
      node('list', { items: some(inner) }),
      node('object', { entries: some(fc.tuple(leaf, inner)) }),
      node('template', { parts: some(leaf, 2) }),
      node('access', { target: inner, path: some(step, 1, 2) }),
      node('unary', { operator: fc.constantFrom('-', '!'), operand: inner }),
      node('binary', { operator: fc.constantFrom(...PRECEDENCE.flat()), left: inner, right: inner }),
      node('conditional', { condition: inner, ifTrue: inner, ifFalse: inner }),
      node('for', {
        valueName: fc.constant('item'),
        collection: inner,
        key: fc.option(inLoop, { nil: undefined, freq: 2 }),
        value: inLoop,
        condition: fc.option(inLoop, { nil: undefined, freq: 2 }),
      }),
    ),
  };
});

/** Any error but a fault in the expression is a crash, and is thrown on. */
export function outcomeOf(evaluate) {
  try {
    return { value: evaluate() };
  } catch (error) {
    if (error instanceof ExpressionError) return { fault: true };
    throw error;
  }
}
