import { log, metricMeter } from '@temporalio/activity';
import type { Catalog } from '../kinds/catalog.js';
import { ProblemError } from '../kinds/errors.js';
import { StackError } from '../language/issues.js';
import { counter } from '../model/monitoring.js';
import type { Problem } from '../model/problem.js';
import { redacted } from '../model/sensitive.js';

export function problemOf(error: unknown): Problem {
  if (error instanceof ProblemError) return error.problem;
  if (error instanceof StackError) return { kind: 'invalid', code: 'InvalidStack', message: error.message };
  log.error('An activity failed unexpectedly', { error });
  return { kind: 'invalid', code: 'InternalFault', message: error instanceof Error ? error.message : String(error) };
}

export function reportIdentityProblem(region: string, { code, message: reason }: Problem): void {
  counter(metricMeter, 'identity_errors').add(1, { code, region });
  log.warn('The worker cannot act in this account and region', { region, code, reason });
}

/** Adds the names that `search` finds to a problem's message. They are a courtesy, so a failure to get them is not one. */
export async function naming(
  problem: Problem,
  lead: string,
  search: () => Promise<string[] | undefined>,
): Promise<Problem> {
  const names = (await search().catch(() => undefined)) ?? [];
  const shown = names.length > 5 ? [...names.slice(0, 5), `${names.length - 5} more`] : names;
  return names.length > 0 ? { ...problem, message: `${problem.message} (${lead} ${shown.join(', ')})` } : problem;
}

/**
 * A fault in an expression quotes the text around it, and a failure's message is neither encrypted nor kept from
 * the logs. So the worker says where a secret argument is at fault, and only `validate` says how.
 */
export function withoutSecrets<T>(error: T, { kinds }: Catalog): T | StackError {
  if (!(error instanceof StackError)) return error;
  const secrets = new Set<string | number>(kinds.flatMap(({ secret = [] }) => secret));
  const message = 'is not valid; "holdfast validate" can say why, as a worker does not quote it';
  return new StackError(
    error.issues.map((issue) => (issue.path.some((step) => secrets.has(step)) ? { ...issue, message } : issue)),
  );
}

/** A service's refusal can quote what it was sent. */
export function redactedError(error: unknown, secrets: readonly string[]): unknown {
  if (!(error instanceof ProblemError)) return error;
  const { kind, code, message, ...more } = error.problem;
  return new ProblemError(kind, code, redacted(message, secrets), more);
}
