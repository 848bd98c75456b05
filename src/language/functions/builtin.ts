// What a function of the language is, and how one is declared.
import { fail } from '../faults.js';
import { mismatch } from '../values/convert.js';
import { isNumber, type Num } from '../values/numbers.js';
import { ANY, BOOL, NUMBER, STRING, type Type } from '../values/types.js';
import { type Bare, Mapping, Sequence, unmarked, type Value } from '../values/value.js';

/**
 * Answers a question about the files beside a configuration. Only the client has them: it keeps each answer in the
 * submission, and a worker finds it there.
 *
 * @param about What is asked of the path, such as `sha256`. Unset, it is the file's text.
 * @throws ExpressionError
 */
export type Disk = (path: string, about?: string) => string;

/** All that a function can reach besides its arguments. */
export interface Surroundings {
  disk: Disk;
  /** When the operation was planned, in milliseconds. Undefined where there is none yet, as in `validate`. */
  now(): number | undefined;
  /** Bytes that differ for each call, and are the same whenever one operation makes that call. Undefined as for `now`. */
  random(length: number): Uint8Array | undefined;
  /** Evaluates a text in Terraform's template language. */
  render(text: string, values: ReadonlyMap<string, Value>): Value;
  /** For work that is out of proportion to the size of the arguments. A step is about 50 ns. */
  spend(steps: number): void;
}

export interface Parameter<T = unknown> {
  /** The argument is converted to this first. */
  type: Type;
  allowsNull?: boolean;
  /**
   * By default a function is called only once this argument is wholly known, and its result is unknown until then.
   * With `parts`, a collection can hold unknown values. With `all`, the argument itself can be one.
   */
  unknown?: 'parts' | 'all';
  /** Even with `all`, the function is not called while the argument's very type is unknown. */
  needsType?: boolean;
  /**
   * By default every mark in the argument passes to the whole result. With `parts`, only its own do, and its parts keep
   * theirs. With `all`, the function deals with them.
   */
  marked?: 'parts' | 'all';
  read(argument: Value): T;
}

export interface Builtin {
  parameters: readonly Parameter[];
  /** Takes any number of further arguments. */
  rest?: Parameter;
  /** The type of a result that is not known yet. */
  returns: Type | ((args: readonly Value[]) => Type);
  /** Unless this is set, an unknown result is sure not to be null. */
  mayGiveNull?: boolean;
  /** Its first argument is a path on the client's disk. */
  readsDisk?: boolean;
  /** It reads the clock or chance. */
  isImpure?: boolean;
  call(args: readonly Value[], surroundings: Surroundings): Value;
}

export type Builtins = Readonly<Record<string, Builtin>>;

type Read<P extends readonly Parameter[]> = { [At in keyof P]: P[At] extends Parameter<infer T> ? T : never };

/** Declares a function whose body gets each argument as its parameter reads it, and the further ones in a list. */
export function builtin<const P extends readonly Parameter[], R = never>(
  signature: Omit<Builtin, 'call' | 'parameters' | 'rest'> & { parameters: P; rest?: Parameter<R> },
  body: (args: Read<P>, rest: R[], surroundings: Surroundings) => Value,
): Builtin {
  const { parameters, rest } = signature;
  const isWhole = (read: readonly unknown[]): read is Read<P> => read.length === parameters.length;
  return {
    ...signature,
    call(args, surroundings) {
      const read = args.slice(0, parameters.length).map((argument, at) => parameters[at]?.read(argument));
      const further = rest ? args.slice(parameters.length).map((argument) => rest.read(argument)) : [];
      return isWhole(read) ? body(read, further, surroundings) : fail('it needs more arguments');
    },
  };
}

function reading<T extends Bare>(
  type: Type,
  fits: (value: Bare) => value is T,
  wanted: Type | string = type,
): Parameter<T> {
  return {
    type,
    read(argument) {
      const bare = unmarked(argument);
      return fits(bare) ? bare : mismatch(wanted, argument);
    },
  };
}

export const text: Parameter<string> = reading(STRING, (value) => typeof value === 'string');
export const bool: Parameter<boolean> = reading(BOOL, (value) => typeof value === 'boolean');
export const number: Parameter<Num> = reading(NUMBER, isNumber);
export const anything: Parameter<Value> = { type: ANY, read: (argument) => argument };

export const integer: Parameter<number> = {
  type: NUMBER,
  read(argument) {
    const given = number.read(argument);
    return given.isInteger() && given.abs().lt('9223372036854775808')
      ? given.toNumber()
      : mismatch('a whole number', argument);
  },
};

/** A list, a set or a tuple, once it has been converted to `type`. */
export function sequence(type: Type = ANY): Parameter<Sequence> {
  return reading(type, (value) => value instanceof Sequence, 'a list');
}

/** A map or an object, likewise. */
export function mapping(type: Type = ANY): Parameter<Mapping> {
  return reading(type, (value) => value instanceof Mapping, 'a map');
}
