// A stack's variables have no types, so what a Terraform type does to a value is done here, once.

import { setFrom } from '../../language/expression/builtins/sets.js';
import { evaluate } from '../../language/expression/evaluate.js';
import { parseTerraformTemplate } from '../../language/expression/parse.js';
import { type Expression, ExpressionError, textOf } from '../../language/expression/syntax.js';
import { asBoolean, asNumber, asText, describeValue, isKnown } from '../../language/expression/value.js';
import { scopeOf } from '../../language/scope.js';
import { isObject, type Json, mapValues, own } from '../../model/json.js';
import { bareText } from './configuration.js';

const KEYWORDS = ['string', 'number', 'bool', 'any', 'list', 'map', 'set'];

/** @throws ExpressionError */
export function parseType(written: Json | undefined): Expression {
  return parseTerraformTemplate(`\${${bareText(written ?? 'any')}\n}`, KEYWORDS);
}

/** Such as `string` or `list`. */
export function nameOfType(type: Expression | undefined): string {
  return type?.is === 'bound' || type?.is === 'call' ? type.name : 'any';
}

/** @throws ExpressionError */
export function conform(value: Json, type: Expression | undefined): Json {
  const [inner, fallback] = type?.is === 'call' ? type.args : [];
  const name = nameOfType(type);
  if (name === 'optional')
    return conform(value ?? (fallback ? known(evaluate(fallback, scopeOf({}, {}))) : null), inner);
  if (value === null || name === 'any') return value;
  if (name === 'string') return asText(value);
  if (name === 'number') return asNumber(value);
  if (name === 'bool') return asBoolean(value);

  if (name === 'map' || name === 'object') {
    if (!isObject(value)) throw new ExpressionError(`expected a map, found ${describeValue(value)}`);
    if (inner?.is !== 'object') return mapValues(value, (item) => conform(item ?? null, inner));
    return Object.fromEntries(
      inner.entries.map(([key, field]) => {
        const item = own(value, textOf(key) ?? '');
        if (item === undefined && nameOfType(field) !== 'optional')
          throw new ExpressionError(`it lacks "${textOf(key)}"`);
        return [textOf(key), conform(item ?? null, field)];
      }),
    );
  }
  if (!Array.isArray(value)) throw new ExpressionError(`expected a list, found ${describeValue(value)}`);
  const items = value.map((item, at) => conform(item, inner?.is === 'list' ? inner.items[at] : inner));
  return name === 'set' ? known([...setFrom(items)]) : items;
}

function known(value: Parameters<typeof isKnown>[0]): Json {
  return isKnown(value) ? (value ?? null) : null;
}
