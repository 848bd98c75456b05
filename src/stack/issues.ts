import { HoldfastError } from '../model/error.js';

export type Path = (string | number)[];

export type Issue = {
  /** Where in the document the fault is. */
  path: Path;
  message: string;
  /** Set where the document was read from a file. */
  file?: string;
  line?: number;
};

/** Bad input. Nothing was submitted. */
export class StackError extends HoldfastError {
  override name = 'StackError';

  constructor(readonly issues: Issue[]) {
    super(issues.map(formatIssue).join('\n'));
  }

  static at(path: Path, message: string): StackError {
    return new StackError([{ path, message }]);
  }
}

/** It ends the search for other faults, which would go on with the very work that the limit is there to stop. */
export class FinalStackError extends StackError {}

/** Each takes a search for its line and for the nearest name, and nobody reads more. */
const MOST_ISSUES = 100;

export function formatIssue({ path, message, file, line }: Issue): string {
  const position = [file, line].filter((part) => part !== undefined).join(':');
  const steps = path[0] === 'resources' && path.length > 1 ? path.slice(1) : path;
  const place = steps.map((step, at) => (typeof step === 'number' ? `[${step}]` : at > 0 ? `.${step}` : step)).join('');
  return [position, place, message].filter((part) => part !== '').join(': ');
}

/** Gathers the faults of independent checks, so that a user sees them all at once. */
export class Issues {
  private readonly found = new Map<string, Issue>();

  add(path: Path, message: string): void {
    // The members of a block tend to fail alike: the first speaks for them all.
    const key = JSON.stringify(path);
    if (this.found.has(key)) return;
    if (this.found.size === MOST_ISSUES)
      throw new FinalStackError([...this.found.values(), { path: [], message: 'there are more faults than these' }]);
    this.found.set(key, { path, message });
  }

  attempt<T>(check: () => T): T | undefined {
    try {
      return check();
    } catch (error) {
      if (!(error instanceof StackError) || error instanceof FinalStackError) throw error;
      for (const { path, message } of error.issues) this.add(path, message);
      return undefined;
    }
  }

  throwIfAny(): void {
    if (this.found.size > 0) throw new StackError([...this.found.values()]);
  }
}
