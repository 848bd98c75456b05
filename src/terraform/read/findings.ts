import { type Issue, MOST_ISSUES, type Path, StackError } from '../../language/issues.js';
import type { Place } from './blocks.js';

/** Its line is looked up last, once it is known which lines hold secrets. */
type Finding = Issue & { place?: Place };

/** What reading has to say. */
export class Findings {
  private readonly found: { faults: Finding[]; notices: Finding[] } = { faults: [], notices: [] };

  get faults(): Issue[] {
    return inFileOrder(this.found.faults.map(placed));
  }

  get notices(): Issue[] {
    return inFileOrder(this.found.notices.map(placed));
  }

  fault(place: Place | undefined, path: Path, message: string): void {
    this.add({ place, path, message });
  }

  /** Terraform would take it. A partial conversion can leave it out. */
  unsupported(place: Place, path: Path, message: string): void {
    this.add({ place, path, message, isUnsupported: true });
  }

  notice(place: Place | undefined, path: Path, message: string): void {
    this.note({ place, path, message });
  }

  note(notice: Finding): void {
    if (this.found.notices.length < MOST_NOTICES) this.found.notices.push(notice);
  }

  add(fault: Finding): void {
    // More than a refusal shows are kept, as a partial conversion needs them all.
    if (this.found.faults.length < MOST_FAULTS) this.found.faults.push(fault);
    else throw new StackError(this.faults);
  }

  /** Keeps the issues of a StackError, so that the faults of other files are found too. */
  attempt<T>(work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      if (!(error instanceof StackError) || this.found.faults.length >= MOST_FAULTS) throw error;
      for (const issue of error.issues) this.add(issue);
      return undefined;
    }
  }
}

const MOST_FAULTS = 25 * MOST_ISSUES;
const MOST_NOTICES = 5 * MOST_ISSUES;

function placed({ place, ...issue }: Finding): Issue {
  return { ...issue, ...place?.source.position(place.at) };
}

export function inFileOrder(issues: Issue[]): Issue[] {
  const lineOf = ({ line = Number.MAX_SAFE_INTEGER }: Issue): number => line;
  return issues.toSorted((a, b) => (a.file ?? '').localeCompare(b.file ?? '') || lineOf(a) - lineOf(b));
}
