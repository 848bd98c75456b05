import { formatIssue, type Issue, MOST_ISSUES, type Path } from '../../language/issues.js';
import { issueAt, type SourceBlock } from '../read/configuration.js';

/** Where in the configuration something is being converted. */
export interface Place {
  block: SourceBlock;
  path: Path;
  /** The iterators of the `dynamic` blocks around it. */
  iterators?: string[];
}

export function inside(place: Place, ...steps: Path): Place {
  return { ...place, path: [...place.path, ...steps] };
}

/** A line takes a search of the file, so the findings past these name only their file and address. */
const MOST_WITH_LINES = 500;

/** What a conversion has to say, each thing once however many passes it takes. */
export class Findings {
  /** Leaving these out changes the result. */
  readonly faults = new Map<string, Issue>();
  /** These are there to keep something, so not even a partial conversion leaves them out. */
  readonly refusals = new Map<string, Issue>();
  /** These have no meaning in a stack, or are worth knowing. */
  readonly notices = new Map<string, Issue>();

  constructor(private readonly isPartial: boolean) {}

  /** The conversion will be refused with more issues than are shown, so another is not worth working out. */
  get isFull(): boolean {
    return this.refusals.size + (this.isPartial ? 0 : this.faults.size) > MOST_ISSUES;
  }

  refuse(place: Place, message: string): void {
    if (this.isFull) return;
    const issue = this.issueAt(place, message);
    this.refusals.set(formatIssue(issue), issue);
  }

  fault(place: Place, message: string): void {
    if (this.isFull) return;
    this.addFault(this.issueAt(place, message));
  }

  addFault(issue: Issue): void {
    this.faults.set(formatIssue(issue), issue);
  }

  notice(place: Place, message: string): void {
    this.addNotice(this.issueAt(place, message));
  }

  addNotice(issue: Issue): void {
    this.notices.set(formatIssue(issue), issue);
  }

  private issueAt({ block, path }: Place, message: string): Issue {
    if (this.faults.size + this.notices.size < MOST_WITH_LINES) return issueAt(block, path, message);
    return { path: [block.address, ...path], message, file: block.source.file };
  }
}

export function inFileOrder(issues: Iterable<Issue>): Issue[] {
  const lineOf = ({ line = Number.MAX_SAFE_INTEGER }: Issue): number => line;
  return [...issues].sort((a, b) => (a.file ?? '').localeCompare(b.file ?? '') || lineOf(a) - lineOf(b));
}
