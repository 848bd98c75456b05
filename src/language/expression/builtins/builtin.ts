import { ExpressionError } from '../syntax.js';
import type { Value, ValueMap } from '../value.js';

export type ReadFile = (path: string) => string;

export interface Surroundings {
  readFile: ReadFile;
  /** Evaluates a text in Terraform's template language. */
  render(text: string, values: ValueMap): Value;
}

export interface Builtin {
  arity: [least: number, most?: number];
  /**
   * By default it is called only when its arguments are wholly known, and is otherwise unknown.
   * - `partly known`: a list or a map may hold unknown values, though no argument is itself unknown.
   * - `anything`: it is always called.
   * - `attempts`: it gets only the first argument that has no fault, if there is one.
   */
  takes?: 'partly known' | 'anything' | 'attempts';
  /** Its first argument is the path of a file, which is submitted with the stack. */
  readsFile?: boolean;
  call(args: Value[], surroundings: Surroundings): Value;
}

export type Builtins = Record<string, Builtin>;

export function fail(message: string): never {
  throw new ExpressionError(message);
}
