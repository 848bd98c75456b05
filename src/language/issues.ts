import { withoutKeys } from '../model/address.js';
import { HoldfastError } from '../model/error.js';
import type { Issue, Path } from '../model/issue.js';

export type { Issue, Path };

/** Each takes a search for its line and for the nearest name, and nobody reads more. */
export const MOST_ISSUES = 100;

/** Bad input. Nothing was submitted. */
export class StackError extends HoldfastError {
  override name = 'StackError';

  readonly issues: Issue[];

  constructor(found: Issue[]) {
    const more = found.length > MOST_ISSUES ? [{ path: [], message: 'there are more faults than these' }] : [];
    const issues: Issue[] = [...found.slice(0, MOST_ISSUES), ...more];
    super(
      issues
        .map((issue) => formatIssue(issue) + (issue.source ? `\n    ${issue.line} | ${issue.source}` : ''))
        .join('\n'),
    );
    this.issues = issues;
  }

  static at(path: Path, message: string): StackError {
    return new StackError([{ path, message }]);
  }
}

/** It ends the search for other faults, which would go on with the very work that the limit is there to stop. */
export class FinalStackError extends StackError {}

export function formatIssue({ path, message, file, line }: Issue): string {
  const position = [file, line].filter((part) => part !== undefined).join(':');
  const start = String(path[0]).startsWith('module.') ? 1 : 0;
  const steps =
    ['resources', 'constraints', 'overrides'].includes(String(path[start])) && path.length > start + 1
      ? path.toSpliced(start, 1)
      : path;
  const place = steps.map((step, at) => (typeof step === 'number' ? `[${step}]` : at > 0 ? `.${step}` : step)).join('');
  return [position, place, message].filter((part) => part !== '').join(': ');
}

/** Gathers the faults of independent checks, so that a user sees them all at once. */
export class Issues {
  private readonly found = new Map<string, Issue>();

  constructor(earlier: readonly Issue[] = []) {
    for (const issue of earlier) this.add(issue.path, issue.message, issue);
  }

  get all(): Issue[] {
    return [...this.found.values()];
  }

  add(path: Path, message: string, { near, isUnsupported }: Partial<Issue> = {}): void {
    // The members of a block, and the copies of a module, tend to fail alike: the first speaks for them all.
    const place = JSON.stringify([withoutKeys(String(path[0])), path.slice(1)]);
    if (this.found.has(place)) return;
    this.found.set(place, { path, message, ...(near && { near }), ...(isUnsupported && { isUnsupported }) });
    if (this.found.size > MOST_ISSUES) throw new FinalStackError(this.all);
  }

  attempt<T>(check: () => T): T | undefined {
    try {
      return check();
    } catch (error) {
      if (!(error instanceof StackError) || error instanceof FinalStackError) throw error;
      for (const { path, message, ...more } of error.issues) this.add(path, message, more);
      return undefined;
    }
  }

  /** For work whose faults do not count, or not yet. */
  overlook<T>(work: () => T): T | undefined {
    return new Issues().attempt(work);
  }

  throwIfAny(): void {
    if (this.found.size > 0) throw new StackError(this.all);
  }
}
