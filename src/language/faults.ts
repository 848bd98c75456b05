/** A fault in a user's expression, as opposed to one in Holdfast. */
export class ExpressionError extends Error {
  override name = 'ExpressionError';

  /** The reference or the function at fault, by which its line is found in an expression of several. */
  near?: string;
}

/** Terraform would have given a value here. So `try` does not catch it, or the fallback would pass for the result. */
export class UnsupportedError extends ExpressionError {}

/** It also ends the search for other faults, which would go on with the very work that the limit is there to stop. */
export class LimitError extends UnsupportedError {}

export function fail(message: string): never {
  throw new ExpressionError(message);
}

/** For a fault that `try`, `can` and a branch that is not taken pass over. */
export function isCatchable(error: unknown): error is ExpressionError {
  return error instanceof ExpressionError && !(error instanceof UnsupportedError);
}
