import { formatIssue, type Issue, type Path } from '../../stack/issues.js';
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

/** What a conversion has to say, each thing once however many passes it takes. */
export class Findings {
  /** Leaving these out changes the result. */
  readonly faults = new Map<string, Issue>();
  /** These have no meaning in a stack, or are worth knowing. */
  readonly notices = new Map<string, Issue>();

  fault(place: Place, message: string): void {
    this.addFault(issueAt(place.block, place.path, message));
  }

  addFault(issue: Issue): void {
    this.faults.set(formatIssue(issue), issue);
  }

  notice(place: Place, message: string): void {
    this.addNotice(issueAt(place.block, place.path, message));
  }

  addNotice(issue: Issue): void {
    this.notices.set(formatIssue(issue), issue);
  }
}

export function inFileOrder(issues: Iterable<Issue>): Issue[] {
  return [...issues].sort((a, b) => (a.file ?? '').localeCompare(b.file ?? '') || (a.line ?? 0) - (b.line ?? 0));
}
