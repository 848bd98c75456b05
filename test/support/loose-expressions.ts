// Generators of values and of expressions that heed no types, for property tests.
import fc from 'fast-check';
import type { Json } from '../../src/model/json.js';

export const texts: fc.Arbitrary<string> = fc.oneof(
  fc.constantFrom('a', 'b', '', '1', '2', ' 1 ', '010', '1.0', '1e999', 'true', 'yes', ' No', '__proto__', 'for'),
  fc.constantFrom('%s', '%v', '%5.2d', '%.2f', '%#v %q', '%-4.0s|', '%+05x', '%t', '/(a)|b/', '(?P<a>.)', '$1'),
  fc.constantFrom('10.0.0.0/16', '10.1.2.3/24', 'fd00::/56', 'YQ', 'YQ==', '{"a":1,"a":[1e21]}', '[0.1]'),
  fc.string({ unit: fc.constantFrom(...'ae1 $%{}~"\\\n\r\t#:,éßİǆ\u0301\ufeff\u0085\u0e33😀\u0007'), maxLength: 5 }),
);

const numbers = fc.oneof(
  { arbitrary: fc.integer({ min: -2, max: 4 }), weight: 3 },
  fc.constantFrom(0.1, 0.2, 0.5, 2.675, 10, 16, 48, 1e-7, 1e21, 2 ** 53),
);

const scalars: fc.Arbitrary<Json> = fc.oneof(texts, numbers, fc.oneof(numbers, fc.constantFrom(true, false, null)));

export const values: fc.Arbitrary<Json> = fc.letrec<{ values: Json }>((tie) => ({
  values: fc.oneof(
    { maxDepth: 2 },
    { arbitrary: scalars, weight: 2 },
    fc.array(scalars, { maxLength: 4 }),
    fc.array(tie('values'), { maxLength: 3 }),
    fc.dictionary(fc.oneof(fc.constant('a'), texts), tie('values'), { maxKeys: 3, noNullPrototype: true }),
  ),
})).values;

/** The least and the most arguments that each function takes. */
export type Arities = Record<string, [least: number, most: number]>;

const VARIABLES = ['var.a', 'var.b', 'var.c'];

/** Each function, given as many of the variables as it can take. */
export function plainCalls(arities: Arities): string[] {
  return Object.entries(arities).flatMap(([name, [least, most]]) =>
    [1, 2, 3]
      .filter((count) => count >= least && count <= most)
      .map((count) => `${name}(${VARIABLES.slice(0, count)})`),
  );
}

const FORMS = [
  ...'|| && == != < <= > >= + - * / %'.split(' ').map((operator) => `(_ ${operator} _)`),
  ...[
    '(-_)',
    '(!_)',
    '(_ ? _ : _)',
    '(_ == _ ? _ : _)',
    '[]',
    '[_]',
    '[_, _, _]',
    '{ a = _, (_) = _ }',
    '"${_}"',
    '"a${_}${_}"',
  ],
  ...['(_)[_]', '(_)[0]', '(_).a', '(_)[*]', '(_)[*].a', 'try(_, _)', 'toset([_, _])', 'max(_...)', 'concat(_...)'],
  ...['[for item in _ : _]', '[for key, item in _ : [key, item] if _]', '{ for item in _ : item => _ }'],
  ...['{ for key, item in _ : item => key... }', '"%{ for item in _ }${item}%{ endfor }"', '"%{ if _ }${_}%{ endif }"'],
];

/** They refer to `var.a`, `var.b` and `var.c`. */
export function expressionsOver(arities: Arities): fc.Arbitrary<string> {
  const literals = fc.oneof(
    fc.constantFrom('null', 'true', 'false', '0', '1', '2', '3', '0.1', '1.50', '1e21', '12345678901234567890'),
    fc.constantFrom('"a"', '""', '"1"', '"yes"', '"e\\u0301"', '"%s"'),
  );
  const leaves = fc.oneof({ arbitrary: fc.constantFrom(...VARIABLES), weight: 2 }, literals);
  const calls = plainCalls(arities).map((call) => call.replace(/var\.\w/g, '_'));
  const filled = (parts: fc.Arbitrary<string>): fc.Arbitrary<string> =>
    fc
      .tuple(fc.oneof(fc.constantFrom(...FORMS), fc.constantFrom(...calls)), fc.tuple(parts, parts, parts, parts))
      .map(([form, given]) => {
        const left = [...given];
        return form.replaceAll('_', () => `${left.shift()} `);
      });
  const shallow = fc.oneof(leaves, filled(leaves));
  return fc.noBias(fc.oneof(filled(shallow), filled(fc.oneof(leaves, filled(shallow)))));
}
