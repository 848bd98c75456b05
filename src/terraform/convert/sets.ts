// A stack's variable holds lists where its Terraform type has sets, so each is made a set again where it is read.
import {
  type Accessor,
  accessed,
  callOf,
  childrenOf,
  type Expression,
  literal,
  textOf,
} from '../../language/expression/syntax.js';
import { nameOfType } from '../read/types.js';

const KEY: Expression = { is: 'bound', name: 'key' };
const ITEM: Expression = { is: 'bound', name: 'item' };

/** Reads `path` of a variable of this type. */
export function accessedWithSets(variable: Expression, type: Expression | undefined, path: Accessor[]): Expression {
  let reached = type;
  let followed = 0;
  for (const step of path) {
    const next = typeAt(reached, step);
    if (!next) break;
    reached = next;
    followed++;
  }
  if (!reached || !holdsSet(reached)) return accessed(variable, path);
  // Where the type cannot tell what a step gives, the rest of the path reads a value that has all its sets.
  return accessed(withSets(accessed(variable, path.slice(0, followed)), reached), path.slice(followed));
}

/** The type's name, and what stands in its brackets. */
function partsOf(type: Expression | undefined): [name: string, inner: Expression | undefined] {
  const inner = type?.is === 'call' ? type.args[0] : undefined;
  return nameOfType(type) === 'optional' ? partsOf(inner) : [nameOfType(type), inner];
}

function holdsSet(type: Expression): boolean {
  return nameOfType(type) === 'set' || childrenOf(type).some(holdsSet);
}

function typeAt(type: Expression | undefined, step: Accessor): Expression | undefined {
  const [name, inner] = partsOf(type);
  if (step.is === 'splat') return undefined;
  if (name === 'list' || name === 'map') return inner;
  const key = step.is === 'attribute' ? literal(step.name) : step.key;
  if (key.is !== 'literal') return undefined;
  if (inner?.is === 'object') return inner.entries.find(([field]) => textOf(field) === String(key.value))?.[1];
  return inner?.is === 'list' ? inner.items[Number(key.value)] : undefined;
}

function withSets(value: Expression, type: Expression): Expression {
  const [name, inner] = partsOf(type);
  if (!inner || !holdsSet(inner)) return name === 'set' ? callOf('toset', value) : value;
  const condition: Expression = { is: 'binary', operator: '==', left: value, right: literal(null) };
  return { is: 'conditional', condition, ifTrue: literal(null), ifFalse: rebuilt(value, name, inner) };
}

function rebuilt(value: Expression, name: string, inner: Expression): Expression {
  const at = (key: Expression): Expression => accessed(value, [{ is: 'index', key }]);
  if (inner.is === 'list') {
    return { is: 'list', items: inner.items.map((type, index) => withSets(at(literal(index)), type)) };
  }
  if (inner.is === 'object') {
    const entries = inner.entries
      .filter(([, type]) => holdsSet(type))
      .map(([key, type]): [Expression, Expression] => [key, withSets(at(key), type)]);
    return callOf('merge', value, { is: 'object', entries });
  }
  const loop: Expression = { is: 'for', valueName: 'item', collection: value, value: withSets(ITEM, inner) };
  if (name === 'map') return { ...loop, keyName: 'key', key: KEY };
  return name === 'set' ? callOf('toset', loop) : loop;
}
