import { existsSync, writeFileSync } from 'node:fs';
import { showingWaits } from '../approval.js';
import { withClient } from '../connect.js';
import { Exit, UsageError } from '../exit.js';
import type { ClientOptions } from '../options.js';
import { note, printData, printJson } from '../terminal.js';

export async function exportStack(name: string, options: ClientOptions & { state?: string }): Promise<number> {
  const { state: file } = options;
  if (file !== undefined && existsSync(file)) throw new UsageError(`${file} already exists, and was left alone.`);
  const { state, ...exported } = await withClient(options, (holdfast) =>
    showingWaits((waits) => holdfast.export(name, { ...waits, withState: file !== undefined })),
  );
  if (file !== undefined && state !== undefined) writeState(file, state);
  note(...exported.notices.map((notice) => `Note: ${notice}`));
  if (options.json) printJson(exported);
  else printData(exported.text.trimEnd());
  return Exit.done;
}

function writeState(file: string, state: string): void {
  try {
    writeFileSync(file, state, { flag: 'wx', mode: 0o600, flush: true });
  } catch (error) {
    throw new UsageError(`The state could not be written: ${error instanceof Error ? error.message : error}`);
  }
  note(`Wrote ${file}, which only you can read. It holds the hosted resources' secrets in clear.`);
}
