// The expressions of a stack file. Stacks that were applied with release 0.1.0 have to plan no change, so these give
// what that release gave: values have no types beyond JSON's, numbers have 64 bits, and quoting changes little.
import { mapValues, pick } from 'es-toolkit';
import { fail } from '../faults.js';
import type { Builtin } from '../functions/builtin.js';
import { FUNCTIONS } from '../functions/index.js';
import type { BinaryOperator } from '../syntax/ast.js';
import { ANY } from '../values/types.js';
import {
  type Bare,
  isWhollyKnown,
  Mapping,
  objectOf,
  Sequence,
  tupleOf,
  Unknown,
  type Value,
} from '../values/value.js';
import type { Dialect } from './scope.js';
import { STACK_COLLECTION_FUNCTIONS } from './stack/collections.js';
import { STACK_FORMAT_FUNCTIONS } from './stack/format.js';
import { asFloat, convertLoosely, fromFloat, sameValue, withoutNoise } from './stack/loose.js';
import { STACK_NETWORK_FUNCTIONS } from './stack/network.js';
import { STACK_SCALAR_FUNCTIONS } from './stack/scalars.js';

const ON_FLOATS: Partial<Record<BinaryOperator, (a: number, b: number) => number | boolean>> = {
  '<': (a, b) => a < b,
  '<=': (a, b) => a <= b,
  '>': (a, b) => a > b,
  '>=': (a, b) => a >= b,
  '+': (a, b) => withoutNoise(a + b),
  '-': (a, b) => withoutNoise(a - b),
  '*': (a, b) => withoutNoise(a * b),
  '/': (a, b) => a / b,
  '%': (a, b) => withoutNoise(a % b),
};

function operate(operator: BinaryOperator, left: Bare, right: Bare): Value {
  if (!isWhollyKnown(left) || !isWhollyKnown(right)) return new Unknown();
  const work = ON_FLOATS[operator];
  if (!work) return sameValue(left, right) === (operator === '==');
  const [a, b] = [asFloat(left), asFloat(right)];
  const result = work(a, b);
  if (typeof result === 'boolean') return result;
  return Number.isFinite(result) ? fromFloat(result) : fail(`${a} ${operator} ${b} is not a number`);
}

/** Terraform's function, to which every list or set is a tuple and every map an object, so that it converts no item. */
function untyped(shared: Builtin): Builtin {
  const loosened = (value: Value): Value => {
    if (value instanceof Sequence && value.is !== 'tuple') return tupleOf(value.items);
    return value instanceof Mapping && value.is === 'map' ? objectOf(value.entries) : value;
  };
  return { ...shared, returns: ANY, call: (args, surroundings) => shared.call(args.map(loosened), surroundings) };
}

const REARRANGING = ['concat', 'flatten', 'lookup', 'one', 'reverse', 'slice', 'zipmap'];

export const STACK: Dialect = {
  functions: {
    ...FUNCTIONS,
    ...mapValues(pick(FUNCTIONS, REARRANGING), untyped),
    ...STACK_COLLECTION_FUNCTIONS,
    ...STACK_FORMAT_FUNCTIONS,
    ...STACK_NETWORK_FUNCTIONS,
    ...STACK_SCALAR_FUNCTIONS,
  },
  convert: convertLoosely,
  operate,
  normalise: (text) => text,
  unifiesBranches: false,
  indexesSets: true,
};
