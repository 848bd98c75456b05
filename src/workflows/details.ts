// Gives Temporal's web UI the "current details" of a workflow.
import { setCurrentDetails } from '@temporalio/workflow';

/** Each workflow has its own copy of this module. */
let describe: (() => string[]) | undefined;

/** They are worked out when they are asked for. After each event, that would cost the square of the number of blocks. */
export function describeWith(paragraphs: () => string[]): void {
  describe = paragraphs;
}

export function refreshDetails(): void {
  if (describe) setCurrentDetails(describe().filter(Boolean).join('\n\n'));
}
