import { formatCidr, parseCidr } from '../../model/cidr.js';
import { ExpressionError } from './syntax.js';
import { asList, asText, asWholeNumber, isMap, type Value } from './value.js';

export type ReadFile = (path: string) => string;

interface Builtin {
  arity: number;
  /** No argument is itself unknown, though a list may hold unknown items. */
  call(args: Value[], readFile: ReadFile): Value;
}

export const FUNCTIONS: Record<string, Builtin> = {
  cidrsubnet: {
    arity: 3,
    call: ([prefix, bits, number]) => cidrsubnet(asText(prefix), asWholeNumber(bits), asWholeNumber(number)),
  },
  element: { arity: 2, call: ([list, index]) => element(asList(list), asWholeNumber(index)) },
  file: { arity: 1, call: ([path], readFile) => readFile(asText(path)) },
  length: { arity: 1, call: ([value]) => length(value) },
  tolist: { arity: 1, call: ([list]) => asList(list) },
};

function cidrsubnet(prefix: string, bits: number, number: number): string {
  const range = parseCidr(prefix);
  if (!range) throw new ExpressionError(`cidrsubnet: "${prefix}" is not a CIDR block`);
  const length = range.length + bits;
  if (length > range.width) throw new ExpressionError(`cidrsubnet: ${prefix} has no room for ${bits} more bits`);
  if (number >= 2 ** bits) throw new ExpressionError(`cidrsubnet: ${bits} bits cannot number a subnet ${number}`);
  return formatCidr({ ...range, length, first: range.first + (BigInt(number) << BigInt(range.width - length)) });
}

function element(list: Value[], index: number): Value {
  const item = list[index % list.length];
  if (item === undefined) throw new ExpressionError('element: the list is empty');
  return item;
}

function length(value: Value | undefined): number {
  if (typeof value === 'string') return [...value].length;
  return isMap(value) ? Object.keys(value).length : asList(value).length;
}
