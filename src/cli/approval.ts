import type { Wait } from '../model/protocol.js';
import { UsageError } from './exit.js';
import type { OperationOptions } from './options.js';
import { progressView } from './render/progress.js';
import { canAsk, confirm, note } from './terminal.js';

/** Comes first, so that a script fails before anything has been read. */
export function checkCanAsk({ yes }: OperationOptions, verb: string): void {
  if (!yes && !canAsk())
    throw new UsageError(`There is no terminal to ask in. To ${verb} without being asked, add --yes.`);
}

export async function approves(question: string): Promise<boolean> {
  const isApproved = await confirm(question);
  if (!isApproved) note('Nothing was submitted.');
  return isApproved;
}

/** Shows what a read is waiting for while it does. */
export function showingWaits<T>(read: (options: { onWait(wait: Wait): void }) => Promise<T>): Promise<T> {
  const view = progressView();
  return read({ onWait: (wait) => view.show({ operation: 'apply', phase: 'planning', wait, blocks: [] }) }).finally(
    view.close,
  );
}
