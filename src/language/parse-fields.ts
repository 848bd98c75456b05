import type { z } from 'zod';
import { own } from '../model/json.js';
import { type Path, StackError } from './issues.js';
import { isKnown, isMap, type Plain, UNKNOWN } from './plain.js';

/** @throws StackError */
export function parseField<T>(schema: z.ZodType<T>, value: unknown, path: Path): T {
  const result = schema.safeParse(value ?? undefined);
  if (result.success) return result.data;
  throw toStackError(result.error.issues, path);
}

/**
 * Like `parseField`, for a value that may be partly unknown. The result is then unknown as a whole, and the known
 * parts are still checked.
 */
export function parsePartlyKnown<T>(schema: z.ZodType<T>, value: Plain | undefined, path: Path): T | typeof UNKNOWN {
  if (isKnown(value)) return parseField(schema, value, path);
  const issues = (schema.safeParse(value).error?.issues ?? []).filter(
    (issue) => (issue.code === 'custom' && issue.params?.unknownKey) || !restsOnUnknown(value, issue),
  );
  if (issues.length > 0) throw toStackError(issues, path);
  return UNKNOWN;
}

function restsOnUnknown(root: Plain | undefined, issue: z.core.$ZodIssue): boolean {
  let value = root;
  for (const step of issue.path) {
    // A single map stands for a list of one, and so has no index of its own.
    if (Array.isArray(value)) value = value[Number(step)];
    else if (isMap(value) && typeof step === 'string') value = own(value, step);
  }
  return issue.code === 'invalid_type' ? value === UNKNOWN : !isKnown(value);
}

function toStackError(issues: readonly z.core.$ZodIssue[], path: Path): StackError {
  const steps = (issue: z.core.$ZodIssue): Path => issue.path.filter((step) => typeof step !== 'symbol');
  return new StackError(issues.map((issue) => ({ path: [...path, ...steps(issue)], message: issue.message })));
}
